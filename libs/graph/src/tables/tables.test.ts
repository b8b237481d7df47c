import { ExactNumber } from '@penstock/json';
import { chain, interpret, nodes, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { checkDefinition } from '../definition/check';
import { describeTableChanges } from './changes';

const inputs = [
  { name: 'state', type: 'text', from: 'state' },
  { name: 'kg', type: 'number', from: 'kg' },
  { name: 'day', type: 'date', from: 'day' },
];
const outputs = [{ name: 'price', type: 'number', target: 'price' }];
const configOf = (rows, more) => ({
  inputs,
  outputs,
  rows: rows.map((row, index) => ({ price: index, ...row })),
  ...more,
});
const nodeOf = (rows, more) => ({ id: 't', type: 'decision-table', config: configOf(rows, more) });
const tableOf = (rows, more) => chain(nodeOf(rows, more));

test('a step names its row, and the values that it looked up', async () => {
  const { steps } = await interpret(
    tableOf([{ state: 'AM' }, { state: 'Sa\u0303o', kg: '> 9007199254740992' }]),
    {
      state: 'São',
      kg: '9007199254740993',
    },
  );
  expect(steps[0].output).toEqual({
    row: 2,
    inputs: { state: 'São', kg: '9007199254740993', day: null },
    outputs: { price: 1 },
  });
});

test.each([[{ state: 5 }], [{ kg: '' }], [{ day: '2027-03-01T10:00:00Z' }]])(
  '%j is unknown, even for "any"',
  async (input) => {
    expect((await interpret(tableOf([{}]), input)).errorClass).toBe('undecidable');
  },
);

test("only an edge that names it takes no match, and the caller's value is gone by then", async () => {
  const line = chain(nodeOf([{ state: 'SP' }]), nodes.set('seen', true));
  const input = { state: 'RJ', price: 0 };
  expect((await interpret(line, input)).reasons).toEqual([
    'No row of "t" matches: state is "RJ", kg is missing, day is missing',
  ]);
  const handled = { ...line, edges: [{ from: 't', to: 'set', branch: 'none' }] };
  expect((await interpret(handled, input)).output).toEqual({ state: 'RJ', seen: true });
});

test.each([
  [
    [{ kg: '[0..10]' }, { kg: 20 }, { state: 'SP', kg: '>= 10' }],
    'rows[2]',
    'row 1 (rows[0]) and row 3 (rows[2]) both match state "SP" and kg 10.',
  ],
  [[{ sate: 'SP' }], 'rows[0].sate', 'Did you mean "state"?'],
  [[{ state: 1310 }], 'rows[0].state', 'Put it in quotes'],
  [[{ state: [] }], 'rows[0].state', 'matches nothing'],
  [[{ kg: ['0..10'] }], 'rows[0].kg', 'in quotes and with its brackets'],
  [[{ kg: '[5..5)' }], 'rows[0].kg', 'is empty'],
  [[{ kg: '< 1,5' }], 'rows[0].kg', 'not a number'],
  [[{ day: '2027-02-30' }], 'rows[0].day', 'not a date'],
  [[{ price: 'free' }], 'rows[0].price', 'not a number'],
  [[], 'rows', 'at least one row'],
])('a save refuses %j', (rows, at, message) => {
  expect(checkDefinition(tableOf(rows)).violations).toEqual([
    { path: `nodes[0].config.${at}`, message: expect.stringContaining(message) },
  ]);
});

test.each([
  [[{ kg: '< 10' }, { kg: '> 10' }], 'no row matches kg 10.'],
  [
    [
      { state: ['SP', 'RJ'], kg: '[0..10)' },
      { state: 'SP', kg: '>= 10' },
      { state: 'RJ', kg: '>= 20' },
    ],
    'no row matches state "RJ" and kg [10..20).',
  ],
  [
    [{ day: '<= 2027-01-30' }, { day: '>= 2027-02-02' }],
    'no row matches day [2027-01-31..2027-02-01].',
  ],
  [
    [{ kg: '< 10' }, { kg: '>= 10' }, { kg: '[5..15]' }],
    'row 3 (rows[2]) does, so it can never be reached',
  ],
  [[{ day: '<= 2027-01-31' }, { day: '>= 2027-02-01' }], undefined],
  [[{ kg: 1 }, { kg: 5 }], undefined],
  [[{ kg: '< 10' }, { kg: '> 20' }, {}], undefined],
  [[{ kg: '< 10' }, { kg: '>= 10' }, {}], undefined],
])('the warning for %j', (rows, message) => {
  expect(checkDefinition(tableOf(rows, { hit: 'first' }))).toEqual({
    violations: [],
    warnings: [message ?? []].flat().map((each) => expect.stringContaining(each)),
  });
});

describe('against trying every row', () => {
  const bound = fc.integer({ min: 0, max: 8 });
  /** A cell, and the same as a function. */
  const kg = fc.oneof(
    bound.map((at) => [at, (value) => value === at]),
    bound.map((at) => [`<= ${at}`, (value) => value <= at]),
    bound.map((at) => [`> ${at}`, (value) => value > at]),
    fc
      .tuple(bound, bound)
      .map(([low, span]) => [
        `[${low}..${low + span + 1})`,
        (value) => value >= low && value < low + span + 1,
      ]),
  );
  const state = fc
    .constantFrom(...'abcdef'.split(''))
    .map((name) => [name, (value) => value === name]);
  const cell = (choice) => fc.option(fc.array(choice, { minLength: 1, maxLength: 3 }), { freq: 6 });
  const row = fc.record({ state: cell(state), kg: cell(kg) });
  const written = (each) => ({
    state: each.state?.map(([text]) => text) ?? null,
    kg: each.kg?.map(([text]) => text) ?? null,
  });
  const matches = (each, input) =>
    ['state', 'kg'].every(
      (name) =>
        !each[name] || (input[name] !== null && each[name].some(([, holds]) => holds(input[name]))),
    );
  const ALL = [null, ...'abcdefz'.split('')].flatMap((name) =>
    [null, ...Array.from({ length: 40 }, (_, half) => half / 2 - 1)].map((value) => ({
      state: name,
      kg: value,
    })),
  );

  test('the index finds the same rows', async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(row, { minLength: 1, maxLength: 100, size: 'max' }),
        async (rows) => {
          const loop = nodes.forEach(
            tableOf(rows.map(written), {
              hit: 'all',
              inputs: inputs.map((input) => ({ ...input, from: `item.${input.from}` })),
            }),
            {
              resultFrom: 'price',
              saveAs: 'found',
            },
          );
          loop.config.definition.nodes.push({
            id: 'end',
            type: 'emit-event',
            config: { eventType: 'None' },
          });
          loop.config.definition.edges.push({ from: 't', to: 'end', branch: 'none' });
          const { output } = await interpret(chain(loop), { items: ALL });
          expect(output.found).toEqual(
            ALL.map((input) => [...rows.keys()].filter((index) => matches(rows[index], input))),
          );
        },
      ),
      { ...SEEDED, numRuns: 40 },
    );
  });

  test('a save finds the same overlaps, and the same rows that are never reached', () => {
    const rowsIn = (lines) => lines.map((line) => Number(/rows\[(\d+)\]/.exec(line)[1]));
    fc.assert(
      fc.property(fc.array(row, { minLength: 2, maxLength: 8 }), (rows) => {
        const isTaken = (index) => (input) =>
          rows.slice(0, index).some((earlier) => matches(earlier, input));
        const where = (method) =>
          [...rows.keys()].filter((index) =>
            ALL.filter((input) => matches(rows[index], input))[method](isTaken(index)),
          );
        expect(
          rowsIn(checkDefinition(tableOf(rows.map(written))).violations.map(({ path }) => path)),
        ).toEqual(where('some'));
        const { warnings } = checkDefinition(tableOf(rows.map(written), { hit: 'first' }));
        expect(rowsIn(warnings.filter((line) => line.includes('never')))).toEqual(where('every'));
      }),
      { ...SEEDED, numRuns: 300 },
    );
  });
});

test('a diff shows the cells that changed, wherever their rows have moved', () => {
  const before = configOf([
    { state: 'AM', price: 80 },
    { state: ['SP', 'RJ'], kg: '< 10', price: 12 },
    { state: 'MG', price: 7 },
  ]);
  const after = configOf([
    { state: 'BA', price: 1 },
    { state: 'AM', price: 80 },
    { state: ['SP', 'RJ'], kg: '< 10', price: new ExactNumber('12.5') },
  ]);
  expect(describeTableChanges(before, after)).toEqual([
    '+row 1 (state BA): price 1',
    '-row 2 (state SP|RJ, kg < 10): price 12',
    '+row 3 (state SP|RJ, kg < 10): price 12.5',
    '-row 3 (state MG): price 7',
  ]);
  expect(describeTableChanges(before, { ...before, rows: before.rows.toReversed() })).toEqual([
    '~The rows are in another order.',
  ]);
});
