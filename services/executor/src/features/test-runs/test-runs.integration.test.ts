import { MetricsService, TestService } from '@penstock/api';
import { chain, nodes, startFakeServer, Tenant, useParts, useStack } from '@penstock/test-harness';

const stack = useStack();
const keep = useParts();
let tenant;
let partner;
let saved;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  partner = keep(await startFakeServer());
  saved = await tenant.save(chain(nodes.atLeast(50), nodes.request(partner.url)));
});

const attempt = (body, by = tenant) => by.rest(`POST /api/pipelines/${saved.id}/test`, body);

test('a test answers 200 whatever its outcome, and really sends requests', async () => {
  await tenant.rest(`PATCH /api/pipelines/${saved.id}`, { enabled: false });
  expect(await attempt({ input: { total: 1 } })).toMatchObject({
    status: 200,
    body: { status: 'FAILED', version: 1 },
  });
  expect((await attempt({ input: { total: 50 } })).body.output.reply.body).toEqual({ ok: true });
  expect(partner.received).toHaveLength(1);
});

test('a mock stands in for a request, and a misspelt one is refused', async () => {
  const mocked = (mocks) => attempt({ input: { total: 50 }, mocks });
  const reply = { status: 201, headers: { 'X-Id': '7' }, body: { id: 7 } };
  expect((await mocked({ call: reply })).body.output.reply).toEqual({
    ...reply,
    headers: { 'x-id': '7' },
  });
  expect((await mocked({ call: { status: 503 } })).body.errorClass).toBe('http');
  expect((await mocked({ cal: reply })).body.message).toContain('Did you mean "call"?');
  expect(partner.received).toEqual([]);
});

test('a draft is checked, needs pipeline:write, and saves nothing', async () => {
  const draft = { input: {}, definition: chain(nodes.set('draft', true)) };
  expect((await attempt(draft)).body).toMatchObject({
    output: { draft: true },
    version: null,
    pipelineKey: saved.key,
  });
  expect((await attempt({ input: {}, definition: { nodes: [] } })).status).toBe(400);

  const caller = await tenant.withKey({ role: 'caller' });
  expect((await attempt(draft, caller)).status).toBe(403);
  expect((await attempt({ input: {} }, caller)).body).toMatchObject({
    version: 1,
    reasons: ['Too small'],
  });
});

test('a draft needs no saved pipeline over RPC', async () => {
  const definitionJson = JSON.stringify(chain(nodes.set('a', 1)));
  const { run } = await tenant
    .client(TestService)
    .testPipeline({ definitionJson, inputJson: '{}' });
  expect((await tenant.recorded(run.id)).body).toMatchObject({
    kind: 'TEST',
    pipelineId: null,
    output: { a: 1 },
  });
});

test('its runs stay out of executions and metrics', async () => {
  await tenant.recorded((await attempt({ input: {} })).body.id);
  expect((await tenant.rest(`GET /api/pipelines/${saved.id}/executions`)).body.executions).toEqual(
    [],
  );
  const { runs } = await tenant.client(MetricsService).getPipelineMetrics({ pipeline: saved.id });
  expect(runs.count).toBe(0n);
});

test('a test reports what only a durable run carries out, and a gate refuses it', async () => {
  const owner = await Tenant.create(stack);
  const apply = {
    id: 'apply',
    type: 'apply-order-status',
    config: { statusTag: 'ok', name: 'Paid' },
  };
  const inner = chain(nodes.wait(3_600_000), apply, nodes.child('none'));
  const { id, trigger } = await owner.save(
    chain(nodes.forEach(inner, { resultFrom: 'fromChild', saveAs: 'all' })),
  );
  const input = { items: [1], externalCode: 'E' };

  const mocks = { child: { status: 200, body: { from: 'the mock' } } };
  const { body: run } = await owner.rest(`POST /api/pipelines/${id}/test`, { input, mocks });
  expect(run).toMatchObject({ status: 'SUCCEEDED', output: { all: [{ from: 'the mock' }] } });
  expect(run.steps.slice(1, 3)).toMatchObject([
    { output: { durationMs: 3_600_000 }, logs: ['A test does not carry this out'] },
    { output: { match: { value: 'E' }, entry: { name: 'Paid' } } },
  ]);

  expect(await owner.gate(trigger, input)).toMatchObject({
    status: 400,
    text: expect.stringContaining('only in durable runs'),
  });
  expect(await owner.executions(id)).toEqual([]);
});
