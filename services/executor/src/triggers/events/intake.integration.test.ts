import { Code } from '@connectrpc/connect';
import {
  DurableRunService,
  EventService,
  OrganizationService,
  RunStatus,
  SubjectService,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  chain,
  eventually,
  nodes,
  payloadText,
  SEEDED,
  Tenant,
  usePartner,
} from '@penstock/test-harness';
import fc from 'fast-check';

const { stack, partner } = usePartner();
const NOTHING = chain({ id: 'start', type: 'start' });
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const runsOf = async ({ id }) =>
  (await stack.sql('select count(*)::int from executor.runs where pipeline_id = $1', [id]))[0]
    .count;

const historyOf = async (id) => (await tenant.rest(`GET /api/subjects/order/${id}`)).body;

test('an event type gives its trigger, unless it has an alias', async () => {
  for (const trigger of [
    'order.post',
    'event.OrderConfirmed',
    'event.Paid',
    'event.erp.paid',
    'mine',
  ]) {
    await tenant.save(NOTHING, { trigger });
  }
  const triggerOf = async (type) => (await tenant.ended(await tenant.publish(type))).trigger;
  expect(await triggerOf('OrderConfirmed')).toBe('order.post');
  expect(await triggerOf('Paid')).toBe('event.Paid');
  expect(await triggerOf('erp.paid')).toBe('event.erp.paid');

  await tenant
    .client(OrganizationService)
    .updateOrganization({ organization: { eventAliases: { Paid: 'mine' } } });
  await eventually(async () => expect(await triggerOf('Paid')).toBe('mine'));
  expect(await triggerOf('OrderConfirmed')).toBe('order.post');
  expect((await tenant.rest('POST /api/events', { type: 'constructor', payload: {} })).status).toBe(
    202,
  );
});

test('an id starts one run however often it is sent, and equal bodies without one are separate', async () => {
  const graph = await tenant.listen(NOTHING);
  const send = (more, headers) =>
    tenant.rest('POST /api/events', { type: graph.type, payload: {}, ...more }, headers);
  const answers = await Promise.all(Array.from({ length: 10 }, () => send({ id: 'once' })));
  answers.push(await send({}, { 'idempotency-key': 'once' }));
  expect(new Set(answers.map(({ status, text }) => `${status} ${text}`))).toEqual(
    new Set(['202 {"id":"once"}']),
  );
  expect(await runsOf(graph)).toBe(1);

  await Promise.all([send(), send()]);
  expect(await runsOf(graph)).toBe(3);

  const other = await Tenant.create(stack);
  const theirs = await other.listen(NOTHING);
  await other.publish(theirs.type, {}, { id: 'once' });
  expect(await runsOf(theirs)).toBe(1);
});

test('the gate writes nothing, and one call stores all that it returned, once', async () => {
  const audit = await tenant.listen(NOTHING);
  await tenant.save(
    chain(
      nodes.status('Checked', { immediate: true }),
      nodes.emit(audit.type, { payloadFrom: 'tags' }),
    ),
    {
      trigger: 'order.pre',
    },
  );
  await tenant.save(
    chain(nodes.status('Posted'), nodes.set('event', null), {
      id: 'copy',
      type: 'transform',
      config: { set: [{ target: 'event', from: '$event' }] },
    }),
    { trigger: 'order.post' },
  );
  const subject = { type: 'order', id: 7, keys: { externalCode: 'E-7' } };
  const { statusEntries, emittedEvents } = (
    await tenant.gate('order.pre', { tags: ['a'] }, { subject })
  ).body;
  expect((await tenant.rest('GET /api/subjects/order/7')).status).toBe(404);
  expect(await runsOf(audit)).toBe(0);

  const more = { id: 'confirmed-7', subject, statusEntries, emittedEvents, correlationId: 'cart' };
  await tenant.publish('OrderConfirmed', {}, more);
  const run = await tenant.ended(await tenant.publish('OrderConfirmed', {}, more));
  expect(run).toMatchObject({
    kind: 'DURABLE',
    eventId: 'confirmed-7',
    correlationId: 'cart',
    startedBy: `key:${tenant.keyId}`,
    output: { event: { id: 'confirmed-7', type: 'OrderConfirmed', headers: {} } },
  });
  expect(await historyOf(7)).toEqual({
    type: 'order',
    id: '7',
    keys: { externalCode: 'E-7' },
    statusHistory: [
      { statusTag: 'info', name: 'Checked', runId: null, at: expect.any(String) },
      { statusTag: 'info', name: 'Posted', runId: run.id, at: run.finishedAt },
    ],
  });
  await eventually(async () =>
    expect(await tenant.executions(audit.key)).toMatchObject([
      { status: 'SUCCEEDED', input: { body: ['a'] }, subject: { id: '7' }, correlationId: 'cart' },
    ]),
  );
  expect(await runsOf(audit)).toBe(1);
});

test('a run that fails publishes no event and leaves only its immediate statuses', async () => {
  const next = await tenant.listen(NOTHING);
  const line = [
    nodes.status('Now', { immediate: true }),
    nodes.status('Later'),
    nodes.emit(next.type),
    nodes.atLeast(1),
  ];
  const { type } = await tenant.listen(chain(...line));
  const publish = async (id, total) =>
    tenant.ended(await tenant.publish(type, { total }, { subject: { type: 'order', id } }));
  const names = async (id) => (await historyOf(id)).statusHistory.map(({ name }) => name);

  expect(await publish('bad', 0)).toMatchObject({
    status: 'FAILED',
    errorClass: 'rejected',
    deadLetter: null,
  });
  expect([await names('bad'), await runsOf(next)]).toEqual([['Now'], 0]);
  const good = await publish('good', 1);
  expect([await names('good'), await runsOf(next)]).toEqual([['Now', 'Later'], 1]);
  await eventually(async () =>
    expect(await tenant.executions(next.key)).toMatchObject([
      { rootId: good.id, depth: 1, startedBy: `run:${good.id}`, traceId: good.traceId },
    ]),
  );
});

test.each([
  [{ payload: {} }, 'type'],
  [{ type: 'A ', payload: {} }, 'type'],
  [{ type: 'A' }, 'payload'],
  [{ type: 'A', payload: [] }, 'payload'],
  [{ type: 'A', payload: {}, id: 'a\0' }, 'id'],
  [{ type: 'A', payload: {}, subjekt: {} }, 'subjekt'],
  [{ type: 'A', payload: {}, statusEntries: [{ statusTag: 'a', name: 'b' }] }, 'subject'],
  [
    { type: 'A', payload: {}, subject: { type: 'order', id: 'x' }, emittedEvents: [{}] },
    'emittedEvents[0].eventType',
  ],
])('%j is refused at %s, and nothing of it is stored', async (body, path) => {
  expect(await tenant.rest('POST /api/events', body)).toMatchObject({
    status: 400,
    body: { violations: [{ path }] },
  });
  expect((await tenant.rest('GET /api/subjects/order/x')).status).toBe(404);
});

test('a payload comes out as it went in: at the partner, from a child, and in history', async () => {
  const route = partner.route();
  const echo = await tenant.save(NOTHING);
  const { type } = await tenant.listen(
    chain(nodes.child(echo.key), nodes.post(route.url, '{{fromChild.sent}}')),
  );
  const property = fc.asyncProperty(payloadText, async (text) => {
    const { id } = await tenant
      .client(EventService)
      .publishEvent({ type, payloadJson: `{"sent":${String(text)}}` });
    const run = await tenant.ended(await tenant.runOfEvent(id));
    expect([
      route.received.at(-1).body,
      printJson(run.input.sent),
      printJson(run.output.sent),
    ]).toEqual([text, text, text]);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 15 });
});

test('a status keeps a NUL and a lone surrogate', async () => {
  const subject = { type: 'order', id: 'odd/ü' };
  await tenant.runDurably(chain(nodes.status('{{text}}')), { text: 'a\0\ud800' }, { subject });
  expect((await historyOf(encodeURIComponent(subject.id))).statusHistory[0].name).toBe('a\0\ud800');
  expect(
    (await tenant.client(SubjectService).getSubject(subject)).statusHistory[0].entry.name,
  ).toBe('a\0\ufffd');
});

describe('StartRun and WaitRun', () => {
  const runs = () => tenant.client(DurableRunService);
  const byKey = (value, more) =>
    runs().waitRun({ run: { case: 'idempotencyKey', value }, ...more });

  test('a key gives its first run, also once the pipeline is disabled', async () => {
    const graph = await tenant.save(chain(nodes.set('done', true)));
    const start = (idempotencyKey, inputJson) =>
      runs().startRun({ pipeline: graph.key, idempotencyKey, inputJson });
    const started = await Promise.all([1, 2, 3, 4].map(() => start('k', '{"n":1}')));
    const { id } = started[0].run;
    expect(started.map(({ run }) => run.id)).toEqual([id, id, id, id]);
    expect((await byKey('k')).run).toMatchObject({
      id,
      status: RunStatus.SUCCEEDED,
      outputJson: '{"n":1,"done":true}',
    });

    await tenant.rest(`PATCH /api/pipelines/${graph.id}`, { enabled: false });
    await eventually(() =>
      expect(start(undefined, '{}')).rejects.toMatchObject({ code: Code.FailedPrecondition }),
    );
    expect((await start('k', '{"n":2}')).run.id).toBe(id);
  });

  test('a key belongs to its pipeline', async () => {
    const graphs = [await tenant.save(NOTHING), await tenant.save(NOTHING)];
    for (const { key } of graphs) await runs().startRun({ pipeline: key, idempotencyKey: 'k' });
    await expect(byKey('k')).rejects.toThrow('several pipelines');
    expect((await byKey('k', { pipeline: graphs[1].key })).run.pipelineId).toBe(graphs[1].id);
    await expect(byKey('other')).rejects.toMatchObject({ code: Code.NotFound });
  });

  test('a wait ends with the run, its timeout or its deadline, on any replica', async () => {
    const route = partner.heldRoute();
    const runId = await tenant.start((await tenant.save(chain(nodes.post(route.url)))).key);
    await tenant.reaches(runId, 'RUNNING');
    const run = { case: 'runId', value: runId };
    expect((await runs().waitRun({ run, timeout: { nanos: 5e7 } })).run.status).toBe(
      RunStatus.RUNNING,
    );
    await expect(runs().waitRun({ run }, { timeoutMs: 100 })).rejects.toMatchObject({
      code: Code.DeadlineExceeded,
    });

    const replica = await stack.addRunner();
    const waiting = fetch(`${replica.url}/${DurableRunService.typeName}/WaitRun`, {
      method: 'POST',
      headers: { authorization: `Bearer ${tenant.apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify({ runId }),
    });
    route.release();
    expect(await (await waiting).text()).toContain('RUN_STATUS_SUCCEEDED');
    await replica.child.close();
  });

  test.each([
    [{ pipeline: 'none' }, Code.NotFound],
    [{ pipeline: 'graph', inputJson: '[]' }, Code.InvalidArgument],
    [{ pipeline: 'graph', handler: 'other' }, Code.InvalidArgument],
  ])('%j is refused', async (request, code) => {
    await tenant.save(NOTHING, { key: 'graph' });
    await expect(runs().startRun(request)).rejects.toMatchObject({ code });
  });
});
