import { GateService, NOT_DURABLE, Verdict } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const MIB = 1024 * 1024;
const nested = (depth) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;

test('a run has every member, and history gives back the same', async () => {
  const status = { id: 'note', type: 'set-status', config: { statusTag: 'ok', name: 'Checked' } };
  const emit = { id: 'emit', type: 'emit-event', config: { eventType: 'Checked' } };
  const { id, key, trigger } = await tenant.save(
    chain({ id: 'start', type: 'start' }, status, emit),
  );
  const subject = { type: 'order', id: 1042, keys: { externalCode: 'X-1', invoice: null } };
  const answer = await tenant.gate(trigger, { total: 1 }, { subject, correlationId: 'cart-7' });

  const step = {
    status: 'SUCCEEDED',
    branch: 'success',
    error: null,
    logs: [],
    durationMs: expect.any(Number),
  };
  const instant = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(answer.status).toBe(200);
  expect(answer.body).toEqual({
    id: expect.any(String),
    pipelineId: id,
    pipelineKey: key,
    version: 1,
    status: 'SUCCEEDED',
    input: { total: 1 },
    output: { total: 1 },
    reasons: [],
    violations: [],
    errorClass: null,
    statusEntries: [{ statusTag: 'ok', name: 'Checked' }],
    emittedEvents: [{ eventType: 'Checked', payload: {} }],
    steps: [
      { ...step, nodeId: 'start', type: 'start', output: null },
      { ...step, nodeId: 'note', type: 'set-status', output: { statusTag: 'ok', name: 'Checked' } },
      {
        ...step,
        nodeId: 'emit',
        type: 'emit-event',
        output: { eventType: 'Checked', payload: {} },
      },
    ],
    subject: { type: 'order', id: '1042', keys: { externalCode: 'X-1' } },
    correlationId: 'cart-7',
    ...NOT_DURABLE,
    traceId: expect.stringMatching(/^[\da-f]{32}$/),
    startedAt: instant,
    finishedAt: instant,
    kind: 'GATE',
    trigger,
    startedBy: `key:${tenant.keyId}`,
  });
  expect((await tenant.recorded(answer.body.id)).text).toBe(answer.text);
});

test('with no enabled graph it is skipped, unless one is required', async () => {
  expect(await tenant.gate('nothing', { a: 1 })).toMatchObject({
    status: 200,
    text: '{"status":"SKIPPED","output":{"a":1}}',
  });
  expect((await tenant.gate('nothing', {}, { requirePipeline: true })).status).toBe(404);
});

test('over RPC a failed run is a verdict, and no error', async () => {
  const broken = {
    id: 'broken',
    type: 'transform',
    config: { set: [{ target: 'a', template: '{{name}}' }] },
  };
  const { trigger } = await tenant.save(chain(nodes.atLeast(50), broken));
  const ask = (inputJson, more) =>
    tenant.client(GateService).runGate({ trigger, inputJson, ...more });

  expect(await ask('{"total":1}')).toMatchObject({
    verdict: Verdict.REJECTED,
    run: { reasons: ['Too small'], steps: [] },
  });
  expect(await ask('{"total":50}')).toMatchObject({
    verdict: Verdict.ERRORED,
    run: { errorClass: 'missing_value' },
  });
  expect(await ask('{"total":50,"name":"x"}', { withSteps: true })).toMatchObject({
    verdict: Verdict.ALLOWED,
    run: {
      outputJson: '{"total":50,"name":"x","a":"x"}',
      steps: [{ nodeId: 'minimum' }, { nodeId: 'broken' }],
    },
  });
  expect(await ask('{"a":1}', { trigger: 'nothing' })).toMatchObject({
    verdict: Verdict.SKIPPED,
    run: { outputJson: '{"a":1}' },
  });
});

test('each kind of change comes into force at a gate that has cached the old state', async () => {
  const trigger = 'Any name/with ü?';
  const expectSoon = (expected) =>
    eventually(async () =>
      expect((await tenant.gate(trigger, { total: 55 })).body).toMatchObject(expected),
    );
  await expectSoon({ status: 'SKIPPED' });

  const { id } = await tenant.save(chain(nodes.atLeast(50)), { trigger });
  await expectSoon({ status: 'SUCCEEDED', version: 1 });
  for (const [change, expected] of [
    [{ definition: chain(nodes.atLeast(60)) }, { status: 'FAILED', version: 2 }],
    [{ enabled: false }, { status: 'SKIPPED' }],
    [{ enabled: true, key: 'renamed' }, { pipelineKey: 'renamed' }],
    [{ trigger: 'elsewhere' }, { status: 'SKIPPED' }],
    [{ trigger }, { status: 'FAILED' }],
  ]) {
    await tenant.rest(`PATCH /api/pipelines/${id}`, change);
    await expectSoon(expected);
  }
  await tenant.rest(`DELETE /api/pipelines/${id}`);
  await expectSoon({ status: 'SKIPPED' });
});

test.each([
  ['no body', '', 400, 'The body is empty'],
  ['broken JSON', '{"input": {"a": 1,}}', 400, 'line 1, column 19'],
  ['Latin-1', Buffer.from('{"input":{"a":"ã"}}', 'latin1'), 400, 'not UTF-8'],
  ['a list as the body', '[]', 400, 'must be an object'],
  ['no input', '{}', 400, 'input: The input must be a JSON object'],
  ['a list as the input', '{"input":[]}', 400, 'must be a JSON object'],
  [
    'a misspelt member',
    '{"input":{},"requirePipline":true}',
    400,
    'Did you mean "requirePipeline"?',
  ],
  [
    'a subject with no id',
    '{"input":{},"subject":{"type":"order"}}',
    400,
    'subject.id: This is required',
  ],
  ['NUL in a label', '{"input":{},"correlationId":"\\u0000"}', 400, 'control character'],
  ['129 levels', `{"input":${nested(129)}}`, 400, 'limit of 128 levels'],
  ['a million levels', '['.repeat(MIB), 400, 'limit of 128 levels'],
  ['5 MiB', `{"input":{"a":"${'x'.repeat(5 * MIB)}"}}`, 413, 'limit of 4 MiB'],
])('%s is refused over REST with its cause', async (_, body, status, cause) => {
  const answer = await tenant.rest('POST /api/triggers/nothing', body);
  expect(answer).toMatchObject({ status, body: { message: expect.stringContaining(cause) } });
});

test.each([
  ['broken JSON', '{', 'is not valid JSON'],
  ['129 levels', nested(129), 'limit of 128 levels'],
  ['5 MiB', `{"a":"${'x'.repeat(5 * MIB)}"}`, 'limit of 4 MiB'],
  ['20 MiB', `{"a":"${'x'.repeat(20 * MIB)}"}`, 'limit of 4 MiB'],
])('%s is refused over RPC with its cause', async (_, inputJson, cause) => {
  await expect(
    tenant.client(GateService).runGate({ trigger: 'nothing', inputJson }),
  ).rejects.toThrow(cause);
});

test('128 levels, and a byte order mark, are taken', async () => {
  const { trigger } = await tenant.save(chain(nodes.set('b', 1)));
  const { body } = await tenant.rest(
    `POST /api/triggers/${trigger}`,
    `\ufeff{"input":${nested(128)}}`,
  );
  expect((await tenant.recorded(body.id)).text).toContain(nested(128));
});
