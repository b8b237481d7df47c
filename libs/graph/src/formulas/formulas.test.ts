import { ExactNumber, printJson } from '@penstock/json';
import { chain, interpret } from '@penstock/test-harness';
import { checkDefinition } from '../definition/check';
import { variablesReadBy } from '../definition/variables';

const setting = (formula) =>
  chain({ id: 'n', type: 'transform', config: { set: [{ target: 'out', formula }] } });
const asking = (conditions) => chain({ id: 'n', type: 'if', config: { conditions } });

const DATA = {
  items: [
    { sku: 'A', price: 2, tags: ['x'] },
    { sku: 'B', price: '3.50', tags: [] },
  ],
  rates: { SP: 18, 5: 'five' },
  nothing: null,
  word: 'many',
  dollars: '$1',
  at: '2027-03-14T06:30:00.5Z',
};
const variables = { MAX: '100', 'CUT-OFF': '17:00' };

test.each([
  ['7 % -3', 1],
  ['-7.5 % 2', -1.5],
  ['1 / 3', new ExactNumber('0.3333333333333333333333333333333333')],
  ['1 / 1024 / 1024', 9.5367431640625e-7],
  [
    '[round(2.5), round(-2.5), round(1.005, 2), round(1250, -2), round(-0.4)]',
    [3, -3, 1.01, 1300, 0],
  ],
  ["[floor(-1.5), ceil(-0.5), abs('-2.50'), number(' 007.50 ')]", [-2, 0, 2.5, 7.5]],
  ['[min(items.map(i, i.price)), max(1, 9, [4]), count(items), items.length]', [2, 9, 2, 2]],
  ["distinct([1, '1', 1.0, 'a', 'A', [1], ['1'], null, null])", [1, 'a', 'A', [1], null]],
  ['items.map(i, items.filter(j, j.price <= i.price).length)', [1, 2]],
  ["items.exists(i, 'x' in i.tags) && !items.all(i, i.tags.length > 0)", true],
  ['items.map(word, word.sku)', ['A', 'B']],
  ['[items[1 - 1].sku, rates[2 + 3], rates["SP"]]', ['A', 'five', 18]],
  ['coalesce(rates[missing], items[-1], items[9].sku, nothing, 4)', 4],
  [
    '[exists(nothing), exists(missing.deeper), exists(rates.constructor), exists(0)]',
    [false, false, false, true],
  ],
  ['nothing', null],
  ["missing > 5 ? 'yes' : 'no'", 'no'],
  ['word > 5 || true', true],
  [
    "[$vars.MAX * 2, $vars['CUT-OFF'] > '16:59', coalesce($vars.UNSET, 3), exists($vars.UNSET)]",
    [200, true, 3, false],
  ],
  ['[$run.id, $now]', ['run-1', '2027-03-01T12:00:00.000Z']],
  [
    "[substring('a😀bc', 1, 3), substring('Sa\\u0303o', 1, 2), substring('abc', 9), padStart('😀', 4, 'ab')]",
    ['😀b', 'ã', '', 'aba😀'],
  ],
  [
    "[split('a😀', ''), split('', ','), upper('straße'), text(0.0000001), text([1])]",
    [['a', '😀'], [''], 'STRASSE', '0.0000001', '[1]'],
  ],
  [
    "[matches('a12', '^a\\d+$'), matches('a12', '^a\\\\d+$'), word.startsWith('ma'), endsWith(word, 'ma')]",
    [true, true, true, false],
  ],
  [
    "[replace('ab', '(a)(b)', '$2$1$3'), replace('ab', '(a)', dollars), replace('a😀', '', '-')]",
    ['ba$3', '$1b', '-a-😀-'],
  ],
  ["'it\\'s' == \"it's\"", true],
  [
    "[time(at, 'America/New_York'), time(addDuration(at, 'PT1H'), 'America/New_York')]",
    ['01:30:00', '03:30:00'],
  ],
  [
    "[addDuration(at, '-P1M'), addDuration('2027-01-01T22:00:00-03:00', 'PT2H')]",
    ['2027-02-14T06:30:00.5Z', '2027-01-02T03:00:00Z'],
  ],
  [
    "[addDays('2028-02-28', 1), addMonths('2028-03-31', -1), weekday('1969-12-28')]",
    ['2028-02-29', '2028-02-29', 7],
  ],
  [
    "[-1, 0, 1].map(n, addBusinessDays('2027-01-02', n, ['2027-01-01']))",
    ['2026-12-31', '2027-01-02', '2027-01-04'],
  ],
])('%s', async (formula, value) => {
  const run = await interpret(setting(formula), DATA, { variables });
  expect([run.reasons, printJson(run.output.out)]).toEqual([[], printJson(value)]);
});

test.each([
  ['sum(items.map(i, i.weight * 2))', 'missing_value', 'items[0]: i.weight is missing'],
  ['items.map(i, i.weight)', 'missing_value', 'items[0]: i.weight is missing'],
  ['nothing * 2 > 5 ? 1 : 0', 'missing_value', 'nothing is missing'],
  ['missing.all(i, true)', 'missing_value', 'missing is missing'],
  ['$vars.UNSET', 'missing_value', '$vars.UNSET is missing'],
  ['lower(items[0].price)', 'invalid_value', 'items[0].price is 2, not text'],
  ['sum(items.map(i, i.sku))', 'invalid_value', 'items.map(i, i.sku)[0] is "A", not a number'],
  ['count(word)', 'invalid_value', 'word is "many", not a list'],
  ['word ? 1 : 0', 'invalid_value', 'word is "many", not true or false'],
  ['5 % 0', 'invalid_value', 'Cannot divide 5 by zero'],
  ['items[0.5]', 'invalid_value', '0.5 is 0.5, not a whole number'],
  ["date('2027-01-05', 'UTC')", 'invalid_value', 'not an instant'],
  ['date(at, word)', 'invalid_value', 'Unknown time zone "many"'],
  ['weekday($now)', 'invalid_value', 'with date($now, zone)'],
  ["addBusinessDays('2027-01-04', 1, ['4/1/2027'])", 'invalid_value', 'not a date'],
  ["addDays('9999-12-31', 1)", 'invalid_value', 'outside the years'],
  ['items.filter(i, i.sku > 1)', 'undecidable', 'items[0]: i.sku is "A", not a number or a date'],
  ["padStart('', 1e9, 'x')", 'size_limit', 'larger than the limit'],
])('%s fails as %s', async (formula, errorClass, reason) => {
  expect(await interpret(setting(formula), DATA)).toMatchObject({
    errorClass,
    reasons: [expect.stringContaining(reason)],
  });
});

test.each([
  ['1 +', 'At column 4: Expected a value after "+".'],
  ['2 * lowr(a)', 'At column 5: Unknown function "lowr". Did you mean "lower"?'],
  [
    "date(a, 'America/Sao Paolo')",
    'At column 9: Unknown time zone "America/Sao Paolo". Did you mean "America/Sao_Paulo"?',
  ],
  ['addDays(d)', 'At column 1: addDays takes 2 arguments, and has 1.'],
  ['a = 1', 'At column 3: A formula cannot assign. To compare, write ==.'],
  ['a &&\n  max(1 2)', 'At line 2, column 9: Expected a comma or ")", but found "2".'],
  ['1,5', 'At column 2: Expected an operator'],
  ['(a', 'At column 3: Expected ")", but the formula ends.'],
  ['', 'At column 1: Expected a value'],
  ['tier == “VIP”', 'At column 9: A formula cannot have "“"'],
  ['a === 1', 'At column 3: A formula has no operator "===". Write ==.'],
  ['0 < a < 9', 'cannot be chained'],
  ['a.map(1, 2)', 'Write list.map(x, …)'],
  ["matches(a, '(')", 'At column 12: This is not an RE2 pattern'],
  ["addDuration(a, '2h')", 'not an ISO 8601 duration'],
  ['vars.MAX', 'Write $vars.MAX'],
  ['$var.MAX', 'Did you mean "$vars"?'],
  ['$vars[name]', 'Name the variable'],
  ['$vars.OPEN == true', 'A variable is text'],
  ['1e999', 'not a number of up to 300 digits'],
  ['('.repeat(4000), 'nested too deeply'],
  ['a?'.repeat(2400) + '1' + ':1'.repeat(2400), 'nested too deeply'],
  ['1+'.repeat(4000) + '1', 'nested too deeply'],
])('a save refuses formula %#', (formula, message) => {
  expect(checkDefinition(setting(formula)).violations).toEqual([
    { path: 'nodes[0].config.set[0].formula', message: expect.stringContaining(message) },
  ]);
});

test('in a condition, an unusable operand is unknown, and the step names it', async () => {
  const { steps, errorClass } = await interpret(asking({ formula: '!(weight * 2 > 5)' }), DATA);
  expect([errorClass, steps[0].logs]).toEqual(['undecidable', ['weight is missing']]);
});

test('a variable that is not set fails a condition, as it does a structured one', async () => {
  expect((await interpret(asking({ formula: '1 > $vars.MAX || true' }))).errorClass).toBe(
    'missing_value',
  );
});

test('a condition says which comparison decided it', async () => {
  const { steps } = await interpret(
    asking({ formula: 'true && items.all(i, i.price * 2 < 5)' }),
    DATA,
  );
  expect(steps[0].output.decidedBy).toEqual([
    { field: 'items[1]: i.price * 2', op: 'lt', value: 5, actual: 7, result: false },
  ]);
});

test('inside a where, paths start at the element', async () => {
  const where = { formula: "tags.exists(t, t == 'x') && price < $root.rates.SP" };
  expect(
    (await interpret(asking({ field: 'items', op: 'some', where }), DATA)).steps[0].branch,
  ).toBe('then');
});

test("a durable run is told of a formula's variables", () => {
  expect(
    variablesReadBy(setting("$vars.A + ($vars)['B-2'] + number('$vars.C')")).toSorted(),
  ).toEqual(['A', 'B-2']);
});

describe('work', () => {
  const items = Array.from({ length: 50_000 }, (_, index) => ({
    price: index + 0.99,
    quantity: 3,
  }));
  const long = 'x'.repeat(1_000_000);

  test('one pass over a long list is one step', async () => {
    const run = await interpret(
      setting('sum(items.map(i, round(i.price / i.quantity, 2))) > sum(items.map(i, 1))'),
      { items },
    );
    expect([run.output.out, run.steps.length]).toEqual([true, 1]);
  });

  test.each([
    'count(items.map(a, count(items.map(b, 1))))',
    'items.all(a, items.all(b, true))',
    'count(items.map(a, items))',
    'items.all(a, items == items)',
    'items.all(a, max(spoilt) > 0)',
    'count(items.map(a, long.length))',
    'items.all(a, lower(long) != "")',
    'items.all(a, !matches(long, "y"))',
    'items.all(a, count(distinct(items)) > 0)',
    "items.all(a, addBusinessDays('2027-01-01', 1000000) != '')",
  ])('%s runs out of it, whatever its onError', async (formula) => {
    const definition = { nodes: [{ ...setting(formula).nodes[0], onError: 'continue' }] };
    expect(
      (await interpret(definition, { items, long, spoilt: [...Array(20_000).fill(1), 'x'] }))
        .errorClass,
    ).toBe('step_budget');
  });
});
