import { reservePort } from '@penstock/local-stack';
import {
  chain,
  eventually,
  Office,
  runCli,
  scenario,
  Tenant,
  usePeople,
} from '@penstock/test-harness';

const features = scenario(
  'asks',
  `run: async (ctx) => (await sdk.awaitApproval(ctx, { title: 'Code?' })).actionId`,
);
const world = usePeople({ split: true, features });
const { stack } = world;

async function addReplica(service, env = {}) {
  const port = await reservePort();
  const url = `http://127.0.0.1:${port}`;
  const child = stack.serve([service], { PENSTOCK_PORT: String(port), ...env });
  await child.ready(async () => (await fetch(`${url}/readyz`)).ok);
  return url;
}

test('an answer that was acknowledged just before kill -9 of everything reaches its run', async () => {
  const office = new Office(world, Tenant.demo(stack));
  const { tenant } = office;
  const graph = await tenant.save(
    chain({ id: 'ask', type: 'approval', config: { title: 'Graph?' } }),
  );
  const runIds = [await tenant.start('asks'), await tenant.start(graph.key)];
  const requests = await Promise.all(runIds.map((id) => office.pending(id)));

  // So the answers are nowhere but in Postgres.
  await stack.kill(['restate', 'nats']);
  for (const id of requests) await office.answer(id, { action: 'approve' });
  await stack.kill(
    Object.keys(stack.dev.pids).filter((name) => !['restate', 'nats'].includes(name)),
  );
  await stack.start();
  for (const id of runIds) expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
});

test('a reminder, an escalation and an expiry each happen once, across replicas and a kill', async () => {
  await addReplica('notifier', { PENSTOCK_HITL_URL: await addReplica('hitl') });
  const office = await (await Office.create(world)).connect();
  const [silent, voter, boss] = [
    await office.hire('Silent'),
    await office.hire('Voter'),
    await office.hire('Boss'),
  ];
  const times = {
    remindAfterMs: 8000,
    escalate: { afterMs: 10_000, to: [boss.email] },
    expiresInMs: 20_000,
  };
  const id = await office.open({ assignees: [silent.email, voter.email], quorum: 2, ...times });
  await voter.answer(id, { action: 'approve' });
  const subjectsOf = ({ email }) => world.mail.to(email).map(({ subject }) => subject);
  await eventually(() => expect(subjectsOf(silent)).toContain('May we?'));
  await office.drained();
  await stack.kill(['hitl', 'notifier']);

  await eventually(() =>
    expect([silent, voter, boss].map(subjectsOf)).toEqual([
      ['May we?', 'Reminder: May we?', 'Re: May we?'],
      ['May we?', 'Re: May we?'],
      ['May we?', 'Re: May we?'],
    ]),
  );
  const expired = { text: expect.stringContaining('Expired'), buttons: [] };
  await eventually(() =>
    expect(world.slack.in(silent.slackUserId)).toMatchObject([expired, expired]),
  );
});

test('while hitl and the notifier are away, runs wait and use up no attempt', async () => {
  const office = await Office.create(world);
  const { tenant } = office;
  const once = (type, config) => ({ id: type, type, config, retry: { maxAttempts: 1 } });
  const { key } = await tenant.save(
    chain(once('notify', { text: 'Hi', parseMode: 'plain' }), once('approval', { title: 'Go?' })),
  );
  const id = await tenant.start(key);
  await tenant.reaches(id, 'RUNNING');

  await stack.stop();
  await stack.start();
  const penstock = (...args) =>
    runCli(args, { env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey } });
  const request = await office.pending(id);
  expect(JSON.parse((await penstock('request', 'list', '--json')).stdout)).toMatchObject([
    { id: request, runId: id, title: 'Go?' },
  ]);
  const exits = [];
  for (const action of ['aprove', 'approve', 'deny']) {
    exits.push((await penstock('request', 'answer', request, '--action', action)).code);
  }
  expect(exits).toEqual([1, 0, 1]);
  expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
  const messages = (await office.deliveries()).filter(({ requestId }) => !requestId);
  expect(messages).toMatchObject([{ text: 'Hi' }]);
});
