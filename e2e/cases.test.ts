import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, printJson } from '@penstock/json';
import { chain, nodes, payloadText, ROOT, SEEDED, Tenant, useStack } from '@penstock/test-harness';
import fc from 'fast-check';

const stack = useStack();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const casesIn = (name) =>
  readFileSync(join(ROOT, 'e2e/cases', name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => parseJson(line));

test.each(casesIn('predicates.jsonl'))(
  'predicate: $name',
  async ({ when, data, expect: truth }) => {
    const run = await tenant.run(
      chain({ id: 'ask', type: 'if', config: { conditions: when } }),
      data,
    );
    expect(run.steps[0].branch).toBe({ true: 'then', false: 'else', unknown: 'unknown' }[truth]);
  },
);

test.each(casesIn('graphs.jsonl'))(
  'graph: $name',
  async ({ definition, input, expect: expected }) => {
    const { trigger } = await tenant.save(definition);
    const { status, body: run } = await tenant.gate(trigger, input);
    const idsOf = (steps) => steps.map(({ nodeId }) => nodeId);
    const seen = {
      ...run,
      path: idsOf(run.steps),
      failedSteps: idsOf(run.steps.filter((step) => step.status === 'FAILED')),
    };

    expect(status).toBe(expected.status === 'SUCCEEDED' ? 200 : 422);
    for (const [member, value] of Object.entries(expected)) expect(seen[member]).toEqual(value);
    expect((await tenant.recorded(run.id)).body).toEqual(run);
  },
);

const formulaCases = casesIn('formulas.jsonl').map(({ name, formula, data, ...answer }) => {
  const definition = chain({
    id: 'n',
    type: 'transform',
    config: { set: [{ target: 'out', formula }] },
  });
  if (answer.refused) return { name, definition, violationAt: 'formula' };
  const { value: out, errorClass } = answer;
  return {
    name,
    definition,
    input: data,
    expect: errorClass ? { errorClass } : { output: { ...data, out } },
  };
});
const ruleCases = [...formulaCases, ...casesIn('rules.jsonl')];

test.each(ruleCases.filter(({ input }) => input))(
  'as a gate and durably: $name',
  async ({ definition, input, expect: expected }) => {
    const { key, trigger } = await tenant.save(definition);
    const runs = [
      (await tenant.gate(trigger, input)).body,
      await tenant.ended(await tenant.start(key, input)),
    ];
    for (const [member, value] of Object.entries(expected)) {
      expect(runs.map((run) => run[member])).toEqual([value, value]);
    }
  },
);

const refusedCases = [
  ...casesIn('refused.jsonl'),
  ...ruleCases.filter(({ violationAt }) => violationAt),
];

test.each(refusedCases)('refused: $name', async ({ definition, violationAt }) => {
  const { status, body } = await tenant.rest('POST /api/pipelines', {
    key: 'refused',
    trigger: 't',
    definition,
  });
  expect(status).toBe(400);
  expect(body.violations.map(({ path }) => path)).toContainEqual(
    expect.stringContaining(violationAt),
  );
});

test('any payload comes out as it went in, in the reply and in history', async () => {
  const copy = {
    id: 'copy',
    type: 'transform',
    config: { set: [{ target: 'copy', from: 'payload' }] },
  };
  const emit = { id: 'emit', type: 'emit-event', config: { eventType: 'E', payloadFrom: 'copy' } };
  const note = {
    id: 'note \ud800',
    type: 'set-status',
    config: { statusTag: 'info', name: '\udc00 {{copy}}' },
  };
  const { trigger } = await tenant.save(chain(copy, emit, note));

  const roundTrip = async (payload) => {
    const reply = await tenant.rest(
      `POST /api/triggers/${trigger}`,
      `{"input":{"payload":${payload}}}`,
    );
    expect(reply.text).toContain(`"output":{"payload":${payload},"copy":${payload}}`);
    expect((await tenant.recorded(reply.body.id)).text).toBe(reply.text);
  };
  await Promise.all(fc.sample(payloadText, { ...SEEDED, numRuns: 100 }).map(roundTrip));
});

test('any payload survives as a value in a definition', async () => {
  for (const payload of fc.sample(payloadText, { ...SEEDED, numRuns: 20 })) {
    const { id, trigger } = await tenant.save(chain(nodes.set('value', parseJson(payload))));
    expect((await tenant.rest(`GET /api/pipelines/${id}`)).text).toContain(payload);
    expect(printJson((await tenant.gate(trigger, {})).body.output.value)).toBe(payload);
  }
});

test('a 3 MB order passes and is kept', async () => {
  const items = Array.from({ length: 31_000 }, (_, index) => ({
    sku: `SKU-${index}`,
    qty: 1,
    note: 'x'.repeat(62),
  }));
  const stocked = { field: 'items', op: 'every', where: { field: 'qty', op: 'gt', value: 0 } };
  const check = { id: 'check', type: 'validate', config: { conditions: stocked } };
  const { id, trigger } = await tenant.save(chain(check, nodes.set('checked', true)));
  expect(JSON.stringify(items).length).toBeGreaterThan(3_000_000);

  const reply = await tenant.gate(trigger, { items });
  expect(reply).toMatchObject({ status: 200, body: { output: { checked: true } } });
  expect((await tenant.recorded(reply.body.id)).text === reply.text).toBe(true);
  const { executions } = (await tenant.rest(`GET /api/pipelines/${id}/executions`)).body;
  expect(executions[0].input.items).toHaveLength(items.length);
});
