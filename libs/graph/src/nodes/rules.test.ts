import { chain, interpret, nodes } from '@penstock/test-harness';

const rulesOf = (...rules) => ({ id: 'rules', type: 'rules', config: { rules } });
const positive = { code: 'POSITIVE', conditions: { formula: 'total > 0' } };
const eachPositive = {
  code: 'LINE',
  each: { items: 'items', as: 'item' },
  conditions: { formula: 'item > 0' },
  message: 'Line {{$index}}',
};
const codesOf = async (node, input) =>
  (await interpret(chain(node), input)).violations.map(({ code }) => code);

test('a rule is skipped only when its when is false', async () => {
  const node = rulesOf({ ...positive, when: { formula: 'weight > 5' } });
  expect(await codesOf(node, { weight: 1, total: 0 })).toEqual([]);
  expect(await codesOf(node, { weight: 'heavy', total: 1 })).toEqual(['POSITIVE']);
  expect(await codesOf(node, { weight: 9, total: 'much' })).toEqual(['POSITIVE']);
});

test('a list that is not there violates its rule, and the other rules are still tried', async () => {
  expect(
    (await interpret(chain(rulesOf(eachPositive, positive)), { total: 0 })).violations,
  ).toEqual([
    { code: 'LINE', field: 'items', message: 'items is missing', severity: 'error' },
    {
      code: 'POSITIVE',
      field: null,
      message: 'total must be more than 0, but it is 0',
      severity: 'error',
    },
  ]);
});

test('the step says how each rule fared', async () => {
  const node = rulesOf(positive, { ...positive, when: { formula: 'false' } }, eachPositive);
  expect((await interpret(chain(node), { total: 1, items: [1, 0] })).steps[0].output.rules).toEqual(
    [
      { code: 'POSITIVE', result: 'passed' },
      { code: 'POSITIVE', result: 'skipped' },
      {
        code: 'LINE',
        result: 'violated',
        violated: [
          {
            index: 1,
            decidedBy: [{ field: 'item', op: 'gt', value: 0, actual: 0, result: false }],
          },
        ],
      },
    ],
  );
});

test('every line of a long order can be a violation', async () => {
  const run = await interpret(chain(rulesOf(eachPositive)), { items: Array(150_000).fill(0) });
  expect([run.errorClass, run.violations.length, run.reasons.at(-1)]).toEqual([
    'rejected',
    150_000,
    'Line 149999',
  ]);
  expect(run.steps[0].error).toMatch(/Line 9; and 149990 more$/);
});

test('a run that succeeds has its warnings, and not the errors that it has handled', async () => {
  const node = {
    ...rulesOf(positive, { ...positive, code: 'HINT', severity: 'warning' }),
    onError: 'continue',
  };
  expect(await codesOf(node, { total: 0 })).toEqual(['HINT']);
});

test('warnings stay when a later step fails, and come out of loops', async () => {
  const warn = rulesOf({ code: 'HINT', severity: 'warning', conditions: { formula: 'item > 0' } });
  const check = {
    ...nodes.atLeast(5),
    config: { ...nodes.atLeast(5).config, code: 'MIN', field: 'total' },
  };
  const run = await interpret(chain(nodes.forEach(chain(warn)), check), {
    items: [0, 1, 0],
    total: 1,
  });
  expect(run.violations.map(({ code, field }) => [code, field])).toEqual([
    ['HINT', null],
    ['HINT', null],
    ['MIN', 'total'],
  ]);
  expect(run.reasons).toEqual(['Too small']);
});

test('a when excuses a list that is absent, unless it is about the elements or the list is malformed', async () => {
  const optional = rulesOf({ ...eachPositive, when: { field: 'items', op: 'exists' } });
  const physical = rulesOf({
    ...eachPositive,
    when: { field: 'item.kind', op: 'eq', value: 'physical' },
  });
  expect([
    await codesOf(optional, {}),
    await codesOf(optional, { items: { 0: 0 } }),
    await codesOf(physical, {}),
  ]).toEqual([[], ['LINE'], ['LINE']]);
});

test("a rule's structured conditions count toward the run's work, and its warnings toward the record", async () => {
  const limits = { maxSteps: 50, maxRecordBytes: 400_000 };
  const when = { field: 'items', op: 'some', where: { field: '$element', op: 'lt', value: 0 } };
  const nested = await interpret(
    chain(rulesOf({ ...eachPositive, when })),
    { items: Array(1000).fill(1) },
    { limits },
  );
  const warn = rulesOf({ ...positive, severity: 'warning', message: '{{name}}' });
  const loud = await interpret(
    chain(nodes.forEach(chain(warn))),
    { items: Array(20).fill(1), name: 'x'.repeat(10_000) },
    { limits },
  );
  expect([nested.errorClass, loud.errorClass]).toEqual(['step_budget', 'record_budget']);
});
