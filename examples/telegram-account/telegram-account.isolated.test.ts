import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, Office, ROOT, usePeople } from '@penstock/test-harness';
import { useMtproto } from '@penstock/test-harness/mtproto';

const telegram = useMtproto();
telegram.env.PENSTOCK_SPAMBOT_CHECK_INTERVAL = '2s';
const world = usePeople({ env: telegram.env });

test('customers are told once @SpamBot has lifted the limit, and the shop hears of the delay', async () => {
  const office = await (await Office.create(world)).connect();
  const { tenant } = office;
  const folder = world.stack.features({});
  cpSync(join(ROOT, 'examples/telegram-account/features'), folder, { recursive: true });
  await world.stack.addWorker(tenant, folder).serving();
  await tenant.command('channel status slack:CSHOP');

  const account = telegram.addAccount({ password: 'two words' });
  const signedIn = await tenant.command(
    `channel sign-in shop --phone ${account.phone} --api-id ${telegram.apiId} --url ${telegram.url}`,
    { stdin: `${telegram.apiHash}\n${account.code}\n${account.password}\n` },
  );
  expect(signedIn).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`sends as @${account.self.options.username}`),
  });

  const [first, second] = ['first', 'second'].map((username) => account.addChat({ username }));
  const tell = async (username, order) =>
    (await tenant.ended(await tenant.start('order-ready', { username, order }))).output;
  const limit = async () => JSON.parse((await tenant.command('channel limit shop --json')).stdout);
  account.spamReport = 'Unfortunately, your account is now limited.';
  expect(await tell('@first', '1')).toEqual({ status: 'ok' });
  await eventually(async () => expect((await limit()).status).toBe('limited'));

  const instant = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(await tell('@second', '2')).toEqual({
    status: 'limited',
    reason: 'PEER_FLOOD',
    since: instant,
    lastCheck: instant,
    nextCheckAt: instant,
  });
  await eventually(() =>
    expect(world.slack.in('CSHOP')).toMatchObject([
      { text: expect.stringContaining('@second has not been told') },
    ]),
  );
  expect([first.texts, second.texts]).toEqual([[], []]);

  account.spamReport = undefined;
  await office.drained();
  expect([first.texts, second.texts, await limit()]).toEqual([
    ['Your order 1 is ready to collect.'],
    ['Your order 2 is ready to collect.'],
    { status: 'ok' },
  ]);
});
