import { join } from 'node:path';
import { DeadLetterService } from '@penstock/api';
import { chain, nodes, Office, scenario, Tenant, usePeople } from '@penstock/test-harness';

// What the last release left for a person to decide on: dead letters, and a proposal.

const world = usePeople({
  command: join(process.env.RELEASE_FOLDER ?? '', 'dist/penstock.js'),
  features: scenario(
    'lowering',
    `run: async (ctx, { files: [{ path, content }] }) =>
      ({ summary: 'Lower it', hypothesis: '', files: [{ path, content: content.replace('50', '40') }] })`,
  ),
});
let tenant, office, compensated, inOrder, round;

const replay = async (runIds) =>
  (await tenant.client(DeadLetterService).replayDeadLetters({ runIds })).replays;

beforeAll(async () => {
  tenant = Tenant.demo(world.stack);
  office = new Office(world, tenant);
  const [erp, bank] = [world.partner.route(), world.partner.route(() => ({ status: 400 }))];
  const [create, pay] = [nodes.post(erp.url, 'create', 'create'), nodes.post(bank.url, {}, 'pay')];
  const fail = { id: 'fail', type: 'fail', config: { message: 'Not paid' } };
  const handled = [create, { ...pay, onError: 'continue' }];
  const failed = async ({ type }) => (await tenant.ended(await tenant.publish(type))).id;
  compensated = await failed(
    await tenant.listen(chain(...handled, nodes.post(erp.url, 'cancel', 'cancel'), fail)),
  );

  const harmless = await tenant.listen(chain(...handled, fail));
  const [first, second] = [await failed(harmless), await failed(harmless)];
  const [{ runId: firstAgain }] = await replay([first]);
  await tenant.ended(firstAgain);
  inOrder = [firstAgain, second];

  const loop = { proposer: { pipeline: 'lowering' } };
  const { key } = await tenant.save({ ...chain(nodes.atLeast(50)), loop });
  round = await tenant.start('cycle', { entity: key });
  await office.pending(round);
  await world.stack.upgrade();
}, 300_000);

test('a dead letter that has cancelled its order is refused a plain replay', async () => {
  expect(await replay([compensated])).toMatchObject([
    { runId: '', refusal: expect.stringContaining('"pay" and then ran "cancel"') },
  ]);
});

test('those that did nothing after their failure are replayed, in the order of acceptance', async () => {
  expect(await replay(inOrder.toReversed())).toMatchObject(
    inOrder.map((deadLetterId) => ({ deadLetterId, refusal: '' })),
  );
});

test('a proposal that was waiting is saved once it is approved', async () => {
  await office.answer(await office.pending(round), { action: 'approve' });
  expect((await tenant.ended(round)).output).toMatchObject({ outcome: 'adopted', version: 2 });
});
