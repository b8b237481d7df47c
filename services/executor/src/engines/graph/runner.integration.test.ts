import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionService, SecretService, VariableService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

// `npm run test:replay` runs this file again, with a replay at every step.
const { stack, partner } = usePartner();
const quickly = (node, more) => ({ ...node, retry: { initialMs: 1, ...more } });
const order = (id, keys) => ({ subject: { type: 'order', id, keys } });
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

test('a passing failure is tried again under one key, and each attempt is recorded', async () => {
  const answers = [
    { status: 503 },
    { status: 408 },
    { status: 429 },
    new Promise(() => {}),
    { status: 201 },
  ];
  const route = partner.route((__, call) => answers[call - 1]);
  const run = await tenant.runDurably(
    chain(quickly(nodes.request(route.url, { timeoutMs: 1000 }))),
  );
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    reasons: [],
    lastFailure: null,
    output: { reply: { status: 201 } },
  });
  expect(run.steps[0].attempts.map(({ error }) => error?.split(' ').slice(-2).join(' '))).toEqual([
    'answered 503',
    'answered 408',
    'answered 429',
    '1000 ms',
    undefined,
  ]);
  expect(run.timeline.map(({ status }) => status)).toEqual([
    'QUEUED',
    'RUNNING',
    'RETRYING',
    'RUNNING',
    'SUCCEEDED',
  ]);
  expect(route.keys()).toEqual(Array(5).fill(expect.stringMatching(/^[\da-f-]{36}$/)));
  expect(new Set(route.keys()).size).toBe(1);
});

test('after the last attempt, onError applies; any other failure is not tried again', async () => {
  const [busy, missing] = [503, 404].map((status) => partner.route(() => ({ status })));
  const run = await tenant.runDurably(
    chain(
      { ...quickly(nodes.request(busy.url), { maxAttempts: 2 }), onError: 'continue' },
      quickly(nodes.post(missing.url)),
    ),
  );
  expect(run).toMatchObject({
    status: 'FAILED',
    errorClass: 'http',
    deadLetter: null,
    output: { reply: { status: 503 } },
  });
  expect([busy.received.length, missing.received.length]).toEqual([2, 1]);
  expect(run.steps[1].attempts).toMatchObject([{ error: `POST ${missing.url} answered 404` }]);
});

test('a run shows its last failure while it waits out Retry-After', async () => {
  const route = partner.route(() => ({ status: 429, headers: { 'retry-after': '3600' } }));
  const id = await tenant.start((await tenant.save(chain(quickly(nodes.post(route.url))))).key);
  const run = await tenant.reaches(id, 'RETRYING');
  expect(run).toMatchObject({
    lastFailure: `POST ${route.url} answered 429`,
    steps: [{ status: 'RETRYING' }],
  });
  await tenant.runDurably(chain(nodes.wait(100)));
  expect(route.received).toHaveLength(1);
});

test('a 409 is final at first, and is waited out once an earlier attempt may still be at work', async () => {
  const statuses = [504, 409, 200, 409];
  const route = partner.route(() => ({ status: statuses.shift() }));
  const post = () => tenant.runDurably(chain(quickly(nodes.post(route.url))));
  expect([(await post()).status, (await post()).status, statuses]).toEqual([
    'SUCCEEDED',
    'FAILED',
    [],
  ]);
});

test("the same request made twice has two keys, and an author's own key is kept", async () => {
  const route = partner.route();
  const own = nodes.request(route.url, { headers: { 'Idempotency-Key': 'mine' } });
  await tenant.runDurably(
    chain(nodes.post(route.url, {}, 'a'), nodes.post(route.url, {}, 'b'), own),
  );
  expect(new Set(route.keys()).size).toBe(3);
  expect(route.keys()[2]).toBe('mine');
});

test('a wait lasts until its instant, and one in the past does not wait', async () => {
  const past = { id: 'past', type: 'wait', config: { until: '2020-01-01' } };
  const { steps, finishedAt } = await tenant.runDurably(chain(nodes.wait(400), past));
  expect(Date.parse(steps[0].output.until)).toBeGreaterThanOrEqual(
    Date.parse(steps[0].startedAt) + 400,
  );
  expect(Date.parse(finishedAt)).toBeGreaterThanOrEqual(Date.parse(steps[0].output.until));
  expect(steps[1]).toMatchObject({
    status: 'SUCCEEDED',
    output: { until: '2020-01-01T00:00:00.000Z' },
  });
});

test('a run finishes on the version and the variables that it started with', async () => {
  const [held, after] = [partner.heldRoute(), partner.route()];
  const setVariable = (value) => tenant.client(VariableService).setVariable({ name: 'V', value });
  await setVariable('old');
  const graph = await tenant.save(
    chain(nodes.post(held.url, {}, 'first'), nodes.post(after.url, '{{vars.V}}')),
  );
  const id = await tenant.start(graph.key);
  await eventually(() => expect(held.received).toHaveLength(1));
  await eventually(async () =>
    expect((await tenant.reaches(id, 'RUNNING')).steps).toMatchObject([{ status: 'RUNNING' }]),
  );
  await setVariable('new');
  await tenant.rest(`PATCH /api/pipelines/${graph.id}`, { definition: chain(nodes.atLeast(1)) });
  held.release();
  expect(await tenant.ended(id)).toMatchObject({ status: 'SUCCEEDED', version: 1 });
  expect(after.received.map(({ body }) => body)).toEqual(['"old"']);
});

test('a for-each sends each request once, side by side, and keeps the order of its elements', async () => {
  let [underWay, most] = [0, 0];
  const route = partner.route(async ({ url }) => {
    const item = Number(url.split('/').at(-1));
    most = Math.max(most, ++underWay);
    await sleep((item * 37) % 50);
    underWay--;
    return { body: { twice: 2 * item } };
  });
  const inner = chain(
    nodes.request(`${route.url}/{{item}}`),
    nodes.wait(1),
    nodes.status('Sent {{item}}'),
  );
  const items = [...Array(24).keys()];
  const run = await tenant.runDurably(
    chain(
      nodes.forEach(inner, { concurrency: 4, resultFrom: 'reply.body.twice', saveAs: 'results' }),
    ),
    { items },
  );
  expect(run.output.results).toEqual(items.map((item) => 2 * item));
  expect(run.statusEntries.map(({ name }) => name)).toEqual(items.map((item) => `Sent ${item}`));
  expect(run.steps.map(({ within }) => within?.index)).toEqual([
    undefined,
    ...items.flatMap((item) => [item, item, item]),
  ]);
  expect([route.received.length, new Set(route.keys()).size]).toEqual([24, 24]);
  expect(most).toBeGreaterThan(1);
  expect(most).toBeLessThanOrEqual(4);
});

test('an element that has ended shows so while another still waits', async () => {
  const inner = chain({ id: 'wait', type: 'wait', config: { until: 'item' } });
  const { key } = await tenant.save(chain(nodes.forEach(inner, { concurrency: 2 })));
  const id = await tenant.start(key, { items: ['2020-01-01', '2999-01-01'] });
  await eventually(async () => {
    const { steps } = await tenant.reaches(id, 'RUNNING');
    expect(steps.map(({ status }) => status)).toEqual(['RUNNING', 'SUCCEEDED', 'RUNNING']);
  });
});

test("a child is a run of its own, whose output or failure is its parent's step's", async () => {
  const child = await tenant.save(chain(nodes.atLeast(5), nodes.status('By the child')));
  const parent = await tenant.save(chain(nodes.child(child.key, { inputFrom: 'part' })));
  const run = await tenant.ended(
    await tenant.start(parent.key, { part: { total: 5 } }, order('1')),
  );
  expect(run).toMatchObject({
    output: { fromChild: { total: 5 } },
    children: [{ pipelineKey: child.key, status: 'SUCCEEDED' }],
  });
  const { id: parentId, traceId, startedBy } = run;
  expect(await tenant.ended(run.children[0].id)).toMatchObject({
    parentId,
    rootId: parentId,
    depth: 1,
    traceId,
    startedBy,
  });
  expect((await tenant.rest('GET /api/subjects/order/1')).body.statusHistory).toHaveLength(1);

  expect(await tenant.ended(await tenant.start(parent.key, { part: { total: 4 } }))).toMatchObject({
    errorClass: 'rejected',
    reasons: ['Too small'],
    steps: [{ error: `The child "${child.key}" failed: Too small` }],
  });
  expect(await tenant.runDurably(chain(nodes.child('none')))).toMatchObject({
    errorClass: 'missing_value',
    reasons: ['There is no pipeline "none"'],
  });
});

test('a status that outruns its order waits for the key, is written once, and is published', async () => {
  const changed = await tenant.save(chain(nodes.set('seen', true)), {
    trigger: 'event.SubjectStatusChanged',
  });
  const config = { statusTag: 'ok', name: 'Invoiced', identifierFrom: 'invoice' };
  const apply = quickly(
    { id: 'apply', type: 'apply-order-status', config },
    { maxAttempts: 100, maxMs: 200 },
  );
  const { key } = await tenant.save(chain(apply));
  const early = await tenant.start(key, { externalCode: 1001, invoice: 'N-1' });
  expect((await tenant.reaches(early, 'RETRYING')).lastFailure).toBe(
    'No order has the externalCode "1001"',
  );

  const setKey = chain({
    id: 'key',
    type: 'set-subject-key',
    config: { key: 'externalCode', from: 'code' },
  });
  await tenant.runDurably(setKey, { code: '1001' }, order('a'));
  expect((await tenant.ended(early)).status).toBe('SUCCEEDED');
  expect((await tenant.rest('GET /api/subjects/order/a')).body.statusHistory).toMatchObject([
    { name: 'Invoiced', identifier: 'N-1', runId: early },
  ]);
  await eventually(async () =>
    expect(await tenant.executions(changed.key)).toMatchObject([
      {
        subject: { id: 'a' },
        rootId: early,
        input: { name: 'Invoiced', subject: { keys: { externalCode: '1001' } } },
      },
    ]),
  );

  await tenant.runDurably(setKey, { code: 1001 }, order('b'));
  const several = await tenant.ended(
    await tenant.start(key, { externalCode: '1001', invoice: 'N-2' }),
  );
  expect(several).toMatchObject({ errorClass: 'ambiguous_match', steps: [{ attempts: [{}] }] });
  expect((await tenant.runDurably(setKey, { code: 1 })).errorClass).toBe('missing_value');
});

test("another organization's order is no match", async () => {
  const other = await Tenant.create(stack);
  await other.rest('POST /api/events', {
    type: 'A',
    payload: {},
    ...order('theirs', { externalCode: 'X' }),
  });
  const apply = {
    id: 'apply',
    type: 'apply-order-status',
    config: { statusTag: 'ok', name: 'Mine' },
  };
  const run = await tenant.runDurably(chain(quickly(apply)), { externalCode: 'X' });
  expect([run.errorClass, run.steps[0].attempts.length]).toEqual(['no_match', 5]);
});

test('a secret is in no journal, ledger or history, even where the partner echoes it', async () => {
  const SECRET = 'hunter2-hunter2';
  const route = partner.route(({ headers }) => ({ body: { echo: headers.authorization } }));
  await tenant
    .client(SecretService)
    .setSecret({ name: 'token', value: SECRET, hosts: [partner.host] });
  const auth = { secret: 'token', scheme: { case: 'bearer', value: {} } };
  await tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'erp', baseUrl: route.url, auth } });
  const { key } = await tenant.save(
    chain(nodes.request('/{{secrets.token}}', { connection: 'erp' }), nodes.wait(3_600_000)),
  );
  const id = await tenant.start(key);
  const run = await eventually(async () => {
    const live = await tenant.reaches(id, 'RUNNING');
    expect(live.steps).toHaveLength(2);
    return live;
  });

  const [row] = await stack.sql('select * from executor.runs where id = $1', [id]);
  const query = `select raw from sys_journal where id = '${row.invocation_id}'`;
  const journal = JSON.parse(await stack.restate('POST', '/query', { query }))
    .rows.map(({ raw }) => Buffer.from(raw, 'hex'))
    .join();
  expect(route.received[0].headers.authorization).toBe(`Bearer ${SECRET}`);
  expect(journal).toContain('Bearer [redacted]');
  expect(journal + JSON.stringify([row, run])).not.toContain(SECRET);
});

test('a run whose steps and events are larger than NATS or Restate take is kept whole', async () => {
  const next = await tenant.listen(chain(nodes.set('text', null)));
  const emits = [0, 1, 2].map((index) =>
    nodes.emit(next.type, { payloadFrom: '$root' }, `emit-${index}`),
  );
  const text = 'x'.repeat(3_000_000);
  const { key } = await tenant.save(chain(...emits));
  const id = await tenant.start(key, { text });
  await eventually(async () => {
    const { input, steps, emittedEvents } = await tenant.ended(id);
    const sizes = [
      input,
      ...steps.map(({ output }) => output.payload),
      emittedEvents[2].payload,
    ].map((each) => each.text.length);
    expect(sizes).toEqual(Array(5).fill(text.length));
  });
  expect((await tenant.executions(key))[0].steps[0].output).toEqual({
    $omitted: { bytes: expect.any(Number) },
  });
  expect(
    await stack.sql('select from executor.runs where pipeline_id = $1', [next.id]),
  ).toHaveLength(3);
});
