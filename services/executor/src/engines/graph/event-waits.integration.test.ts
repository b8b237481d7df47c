import { DeadLetterService, WebhookService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const paid = (config = {}, id = 'paid') => ({
  id,
  type: 'wait-for-event',
  config: { resource: 'order:{{id}}', types: ['Paid'], saveAs: id, ...config },
});
const announce = (type, payload = {}, more = {}) =>
  tenant.rest('POST /api/events', { type, payload, resources: ['order:1'], ...more });
const startWaiting = async (definition) => {
  const id = await tenant.start((await tenant.save(definition)).key, { id: 1 });
  await eventually(async () =>
    expect(await stack.sql('select from executor.watches where run_id = $1', [id])).not.toEqual([]),
  );
  return id;
};

test('it takes a webhook of its type about its resource, and nothing from before the run', async () => {
  await announce('Paid', { stale: true });
  const id = await startWaiting(chain(paid({ timeoutMs: 172_800_000 })));
  await announce('Shipped');
  await announce('Paid', { other: true }, { resources: ['order:2'] });
  const { webhook, secret } = await tenant.client(WebhookService).createWebhook({
    webhook: { key: 'bank', scheme: 'token', eventType: 'Paid', resources: ['order:{{order}}'] },
  });
  const { body } = await tenant.rest(
    `POST /api/hooks/${webhook.id}`,
    { order: 1 },
    { authorization: `Bearer ${secret}` },
  );
  expect((await tenant.ended(id)).output.paid).toEqual({
    eventId: body.id,
    type: 'Paid',
    payload: { order: 1 },
  });
});

test('an event that comes early is heard, and none is heard twice', async () => {
  const slow = partner.heldRoute();
  const waits = ['a', 'b'].map((id) => chain(paid({}, id)));
  const { type } = await tenant.listen(
    chain(nodes.post(slow.url), nodes.parallel(waits), paid({ types: undefined, timeoutMs: 300 })),
  );
  const id = await tenant.publish(type, { id: 1 }, { resources: ['order:1'] });
  await eventually(() => expect(slow.received).toHaveLength(1));
  for (const n of [1, 3]) await announce('Paid', { n }, { id: 'first' });
  await announce('Paid', { n: 2 });
  slow.release();
  const { output, errorClass, reasons } = await tenant.ended(id);
  expect(new Set([output.a.payload.n, output.b.payload.n])).toEqual(new Set([1, 2]));
  expect([errorClass, reasons]).toEqual(['timeout', ['No event about order:1 came in time']]);
});

test('two branches that wait together get an event each', async () => {
  const id = await startWaiting(
    chain(nodes.parallel(['a', 'b'].map((name) => chain(paid({ timeoutMs: 600_000 }, name))))),
  );
  await announce('Paid', { n: 1 });
  await tenant.until(id, ({ steps }) => steps.some(({ status }) => status === 'SUCCEEDED'));
  await announce('Paid', { n: 2 });
  const { output } = await tenant.ended(id);
  expect(output.a.payload.n + output.b.payload.n).toBe(3);
});

test('a timeout takes only an edge that names it', async () => {
  const definition = (branch) => ({
    nodes: [paid({ timeoutMs: 1 }), nodes.set('next', true)],
    edges: [{ from: 'paid', to: 'set', branch }],
  });
  expect((await tenant.runDurably(definition('timeout'), { id: 1 })).output).toEqual({
    id: 1,
    next: true,
  });
  expect(await tenant.runDurably(definition(undefined), { id: 1 })).toMatchObject({
    status: 'FAILED',
    errorClass: 'timeout',
  });
});

test('the replay of a run that timed out hears the event that came too late', async () => {
  const { type } = await tenant.listen(chain(paid({ timeoutMs: 1 })));
  const failed = await tenant.ended(await tenant.publish(type, { id: 1 }));
  await announce('Paid', { late: true });
  const { replays } = await tenant
    .client(DeadLetterService)
    .replayDeadLetters({ runIds: [failed.id] });
  expect((await tenant.ended(replays[0].runId)).output.paid.payload).toEqual({ late: true });
});

test("a test's mock stands for the event, or for a timeout", async () => {
  const { key } = await tenant.save(chain(paid()));
  const tryWith = async (mock) =>
    (
      await tenant.rest(`POST /api/pipelines/${key}/test`, {
        input: { id: 1 },
        mocks: { paid: mock },
      })
    ).body;
  expect((await tryWith({ body: { amount: 5 } })).output.paid.payload).toEqual({ amount: 5 });
  expect((await tryWith({ status: 408 })).errorClass).toBe('timeout');
});
