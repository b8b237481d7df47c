import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack({ env: { PENSTOCK_MAX_CHAIN_DEPTH: '4' } });
const FAILS = chain({ id: 'no', type: 'fail', config: { message: 'No' } });
const ASKS = { id: 'ask', type: 'approval', config: { title: 'May we?', expiresInMs: 1 } };

const endedRuns = (tenant, { key }, count) =>
  eventually(async () => {
    const runs = await tenant.executions(key);
    expect(runs.filter(({ finishedAt }) => finishedAt)).toHaveLength(count);
    return runs;
  });

test("a graph is woken by other runs' events from when it is saved, and never by its own", async () => {
  const [tenant, other] = [await Tenant.create(stack), await Tenant.create(stack)];
  await tenant.runDurably(FAILS);
  const alert = await tenant.save(FAILS, { trigger: 'pipeline:run.failed' });
  await other.runDurably(FAILS);
  const tested = await tenant.save(FAILS);
  await tenant.rest(`POST /api/pipelines/${tested.id}/test`, { input: {} });

  const durable = await tenant.runDurably(FAILS);
  await endedRuns(tenant, alert, 1);
  const gate = await tenant.run(FAILS);
  expect(await endedRuns(tenant, alert, 2)).toMatchObject(
    [durable, gate].map(({ id, traceId }) => ({
      input: { runId: id, run: { status: 'FAILED', reasons: ['No'] } },
      rootId: id,
      depth: 1,
      traceId,
    })),
  );
});

test.each([
  ['pipeline:run.completed', ({ key }) => nodes.child(key), nodes.set('a', 1)],
  ['hitl:requested', () => ASKS, ASKS],
  ['hitl:responded', () => ASKS, ASKS],
])('on %s, it is not woken by its own child or request', async (trigger, ownNode, othersNode) => {
  const tenant = await Tenant.create(stack);
  const other = await tenant.save(chain(othersNode));
  const listener = await tenant.save(chain(ownNode(other)), { trigger });
  const causes = [];
  for (const count of [1, 2, 3]) {
    causes.push({ input: { runId: await tenant.start(other.key) }, depth: 1 });
    expect(await endedRuns(tenant, listener, count)).toMatchObject(causes);
  }
});

test("an event may take its id from a gate's run that has woken a listener", async () => {
  const tenant = await Tenant.create(stack);
  const listener = await tenant.save(chain(nodes.set('a', 1)), { trigger: 'pipeline:run.failed' });
  const { type, key } = await tenant.listen(chain(nodes.set('a', 1)));
  const { id } = await tenant.run(FAILS);
  await endedRuns(tenant, listener, 1);
  expect((await tenant.ended(await tenant.publish(type, {}, { id }))).pipelineKey).toBe(key);
});

test('two graphs that wake each other are stopped, and the refusal wakes nobody', async () => {
  const tenant = await Tenant.create(stack);
  const onFailure = await tenant.save(chain(nodes.set('a', 1)), { trigger: 'pipeline:run.failed' });
  const onSuccess = await tenant.save(FAILS, { trigger: 'pipeline:run.completed' });
  await tenant.runDurably(FAILS);
  expect((await endedRuns(tenant, onFailure, 3)).at(-1)).toMatchObject({
    errorClass: 'chain_limit',
    depth: 5,
  });
  await endedRuns(tenant, onSuccess, 2);
});

test('an event that happens while NATS is down wakes its listener once NATS is back', async () => {
  const tenant = await Tenant.create(stack);
  const listener = await tenant.save(chain(nodes.set('a', 1)), { trigger: 'pipeline:step.failed' });
  const { key } = await tenant.save(FAILS);
  await stack.kill(['nats']);
  const id = await tenant.start(key);
  await eventually(async () =>
    expect(await stack.sql('select status from executor.runs where id = $1', [id])).toEqual([
      { status: 'FAILED' },
    ]),
  );
  await stack.revive('nats');
  expect(await endedRuns(tenant, listener, 1)).toMatchObject([
    { input: { runId: id, steps: [{ nodeId: 'no' }] } },
  ]);
});
