import { Code } from '@connectrpc/connect';
import { DeadLetterService, DurableRunService, RunService, WatchService } from '@penstock/api';
import { chain, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let owner;
let caller;
let graph;

beforeAll(async () => {
  owner = await Tenant.create(stack);
  caller = await owner.withKey({ role: 'caller' });
  graph = await owner.listen(chain(nodes.wait(1)));
});

test("a caller's key reads the runs that it and its events started, and no others", async () => {
  const gate = await owner.save(chain(nodes.atLeast(1)));
  const pretence = { startedBy: `key:${caller.keyId}` };
  const runsOf = async (tenant) => [
    (await tenant.gate(gate.trigger, pretence)).body.id,
    await tenant.start(graph.key, pretence),
    await tenant.publish(graph.type, pretence),
  ];
  const [own, others] = [await runsOf(caller), await runsOf(owner)];
  for (const id of [...own, ...others]) await owner.ended(id);

  const statusOf = async (id) => (await caller.rest(`GET /api/runs/${id}`)).status;
  expect(await Promise.all([...own, ...others].map(statusOf))).toEqual([
    200, 200, 200, 404, 404, 404,
  ]);
  const { runs } = await caller.client(RunService).listRuns({});
  expect(new Set(runs.map(({ id }) => id))).toEqual(new Set(own));

  const durable = caller.client(DurableRunService);
  const notFound = { code: Code.NotFound };
  await expect(durable.waitRun({ run: { case: 'runId', value: others[1] } })).rejects.toMatchObject(
    notFound,
  );
  await expect(durable.cancelRun({ id: others[1] })).rejects.toMatchObject(notFound);
  await expect(caller.client(DeadLetterService).listDeadLetters({})).rejects.toMatchObject({
    code: Code.PermissionDenied,
  });
});

test("repeating another key's start names the run, and shows nothing of it", async () => {
  const start = {
    pipeline: graph.key,
    inputJson: '{"card":1}',
    idempotencyKey: 'once',
    wait: { seconds: 20n },
  };
  const first = await owner.client(DurableRunService).startRun(start);
  const second = await caller.client(DurableRunService).startRun({ ...start, inputJson: '{}' });
  expect(first.run.outputJson).toContain('card');
  expect(second).toMatchObject({ existing: true, run: { id: first.run.id } });
  expect(second.run.outputJson).not.toContain('card');
});

test('its watch has the steps and changes of its own runs alone', async () => {
  const watch = caller.client(WatchService).watchEvents({})[Symbol.asyncIterator]();
  await watch.next();
  await owner.ended(await owner.start(graph.key));
  const id = await caller.start(graph.key);

  const seen = [];
  while (seen.at(-1)?.type !== 'pipeline:run.completed') {
    const { event } = (await watch.next()).value;
    if (event) seen.push({ type: event.type, runId: event.detail.value.runId });
  }
  expect(new Set(seen.map(({ runId }) => runId))).toEqual(new Set([id]));
  expect(seen.map(({ type }) => type)).toContain('pipeline:step.completed');
});

test('it replays its own dead letters, and no others', async () => {
  const { type } = await owner.listen(
    chain({ id: 'fail', type: 'fail', config: { message: 'No' } }),
  );
  const [own, other] = [await caller.publish(type), await owner.publish(type)];
  for (const id of [own, other]) await owner.ended(id);
  const { replayDeadLetters } = caller.client(DeadLetterService);
  await expect(replayDeadLetters({ filter: {} })).rejects.toMatchObject({
    code: Code.PermissionDenied,
  });
  await expect(replayDeadLetters({ runIds: [other] })).rejects.toMatchObject({
    code: Code.NotFound,
  });
  expect((await replayDeadLetters({ runIds: [own] })).replays[0].runId).not.toBe('');
});
