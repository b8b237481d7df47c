import { DurableRunService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner({ env: { PENSTOCK_MAX_ACTIVE_RUNS: '20' } });
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const stagesOf = async ({ id }) => {
  const text = `select coalesce(stage, 'ended') as stage, count(*)::int from executor.runs where pipeline_id = $1 group by 1`;
  return Object.fromEntries(
    (await stack.sql(text, [id])).map(({ stage, count }) => [stage, count]),
  );
};

const expectStages = (graph, stages) =>
  eventually(async () => expect(await stagesOf(graph)).toEqual(stages));

/** Events that are handed back with another are accepted together, and in their order. */
const publishAll = (type, payloads) =>
  tenant.rest('POST /api/events', {
    type: 'Batch',
    payload: {},
    emittedEvents: payloads.map((payload) => ({ eventType: type, payload })),
  });

test("while one organization has 2,000 runs queued, another's starts next", async () => {
  const route = partner.heldRoute();
  const busy = await tenant.listen(chain(nodes.request(route.url, { timeoutMs: 30_000 })));
  for (const size of [1000, 1000, 20]) {
    await publishAll(
      busy.type,
      Array.from({ length: size }, () => ({})),
    );
  }
  await expectStages(busy, { eager: 20, ready: 2000 });

  const other = await Tenant.create(stack);
  expect((await other.runDurably(chain(nodes.set('a', 1)))).status).toBe('SUCCEEDED');
  expect(await stagesOf(busy)).toEqual({ eager: 20, ready: 2000 });

  await tenant.rest(`DELETE /api/pipelines/${busy.id}`);
  await expectStages(busy, {});
});

test("runs that wait do not use up their organization's share", async () => {
  const graph = await tenant.listen(chain(nodes.wait(3_600_000)));
  await publishAll(
    graph.type,
    Array.from({ length: 50 }, () => ({})),
  );
  await expectStages(graph, { resting: 50 });
});

test('runs that wake together are held to twice the share, and hold up no other organization', async () => {
  const route = partner.heldRoute();
  const graph = await tenant.listen(
    chain(nodes.wait(3000), nodes.request(route.url, { timeoutMs: 30_000 })),
  );
  await publishAll(
    graph.type,
    Array.from({ length: 60 }, () => ({})),
  );
  await eventually(() => expect(route.received.length).toBeGreaterThanOrEqual(40));
  const other = await Tenant.create(stack);
  expect((await other.runDurably(chain(nodes.wait(3500)))).status).toBe('SUCCEEDED');
  expect(route.received).toHaveLength(40);
  route.release();
  await expectStages(graph, { ended: 60 });
});

test('with a limit of 1, the runs of a key go one by one in their order, on any replica', async () => {
  const replica = await stack.addRunner();
  const route = partner.route();
  const post = (edge) => nodes.post(route.url, { key: '{{key}}', turn: `{{turn}} ${edge}` }, edge);
  const graph = await tenant.listen(chain(post('in'), nodes.wait(5), post('out')), {
    concurrency: { limit: 1, keyFrom: 'key' },
  });
  const turns = [...Array(8).keys()];
  // A number and its digits are the same key.
  await publishAll(
    graph.type,
    turns.flatMap((turn) => ['a', 'b', turn % 2 ? 7 : '7'].map((key) => ({ key, turn }))),
  );
  await expectStages(graph, { ended: 24 });

  const sent = route.received.map(({ body }) => JSON.parse(body));
  for (const key of ['a', 'b', '7']) {
    expect(sent.filter((each) => String(each.key) === key).map(({ turn }) => turn)).toEqual(
      turns.flatMap((turn) => [`${turn} in`, `${turn} out`]),
    );
  }
  expect(await stack.sql('select from executor.lanes where pipeline_id = $1', [graph.id])).toEqual(
    [],
  );
  await replica.child.close();
});

test('a waiting run keeps its slot, any end frees it, and a new limit reaches the held runs', async () => {
  const graph = await tenant.listen(chain(nodes.wait(3_600_000)), { concurrency: { limit: 2 } });
  const ids = [];
  for (let count = 0; count < 7; count++) ids.push(await tenant.publish(graph.type));
  await expectStages(graph, { resting: 2, held: 5 });
  expect(await tenant.reaches(ids[2], 'QUEUED')).toMatchObject({
    startedAt: null,
    input: {},
    steps: [],
  });

  await tenant.client(DurableRunService).killRun({ id: ids[0] });
  await tenant.reaches(ids[2], 'RUNNING');
  await expectStages(graph, { ended: 1, resting: 2, held: 4 });

  const patch = (concurrency) => tenant.rest(`PATCH /api/pipelines/${graph.id}`, { concurrency });
  expect((await patch({ limit: 3 })).body).toMatchObject({ concurrency: { limit: 3 }, version: 1 });
  await expectStages(graph, { ended: 1, resting: 3, held: 3 });
  expect((await patch(null)).body.concurrency).toBeNull();
  await expectStages(graph, { ended: 1, resting: 6 });
  expect(
    (await patch({ limit: 0, keyFrom: 'a..b' })).body.violations.map(({ path }) => path),
  ).toEqual(['concurrency.limit', 'concurrency.keyFrom']);
});
