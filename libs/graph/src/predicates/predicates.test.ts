import { parseJson } from '@penstock/json';
import { chain, interpret, random, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';

const { data, predicate } = random;
const node = (type, conditions, more = {}) => ({ id: 'n', type, config: { conditions, ...more } });

async function truthOf(conditions, input) {
  const { steps } = await interpret(chain(node('if', conditions)), input);
  return steps[0].output.result;
}

describe('laws', () => {
  const expectSame = async (left, right, input) => {
    expect(await truthOf(left, input)).toBe(await truthOf(right, input));
  };
  const parts = fc.array(predicate, { minLength: 1, maxLength: 3 });
  const negated = (list) => list.map((part) => ({ not: part }));

  test('not not p is p', () =>
    fc.assert(
      fc.asyncProperty(predicate, data, (p, input) => expectSame({ not: { not: p } }, p, input)),
      SEEDED,
    ));

  test("De Morgan's laws hold, with unknown too", () =>
    fc.assert(
      fc.asyncProperty(parts, data, async (list, input) => {
        await expectSame({ not: { all: list } }, { any: negated(list) }, input);
        await expectSame({ not: { any: list } }, { all: negated(list) }, input);
      }),
      SEEDED,
    ));

  test('the order of the parts does not matter', () =>
    fc.assert(
      fc.asyncProperty(parts, data, (list, input) =>
        expectSame({ all: list }, { all: list.toReversed() }, input),
      ),
      SEEDED,
    ));

  test('the generated cases reach all three truths', async () => {
    const cases = fc.sample(fc.tuple(predicate, data), SEEDED);
    const truths = await Promise.all(cases.map(([p, input]) => truthOf(p, input)));
    expect(new Set(truths)).toEqual(new Set([true, false, 'unknown']));
  });
});

test.each([
  ['"9007199254740993"', 'gt', '9007199254740992', true],
  ['0.30000000000000000001', 'gt', '0.3', true],
  ['1e400', 'gt', '1e399', true],
  ['"+5."', 'eq', '5', true],
  ['"-0"', 'eq', '0', true],
  ['"1e3"', 'gt', '1', 'unknown'],
  ['"0x10"', 'eq', '16', false],
  ['""', 'lt', '1', 'unknown'],
  ['[1]', 'gt', '0', 'unknown'],
  ['5', 'gt', '"2027-01-01"', 'unknown'],
  ['"2027-02-30"', 'gt', '"2027-01-01"', 'unknown'],
  ['"2027-13-01"', 'gt', '"2027-01-01"', 'unknown'],
  ['"2027-01-01T25:00"', 'gt', '"2027-01-01"', 'unknown'],
  ['"2028-02-29"', 'gt', '"2027-01-01"', true],
  ['"2027-01-01T00:00:00.000001"', 'gt', '"2027-01-01"', true],
  ['"2027-01-01 03:00:00+03"', 'lte', '"2027-01-01"', true],
  ['"2027-01-01T00:00-00:30"', 'gt', '"2027-01-01T00:29Z"', true],
  ['{"a":"1.0"}', 'eq', '{"a":1}', true],
  ['{"a":1}', 'eq', '{"b":1}', false],
  ['[]', 'eq', '{}', false],
  ['null', 'in', '[null]', true],
  ['"7"', 'in', '["007"]', false],
  ['7', 'in', '["007"]', true],
  ['123', 'contains', '"2"', false],
  ['["2"]', 'contains', '2', true],
  ['12345678901234567890', 'regex', '"^\\\\d{20}$"', true],
  ['true', 'regex', '"true"', false],
  ['"Sa\\u0303o"', 'regex', '"^S.o$"', true],
  ['" "', 'empty', 'false', false],
])('%s %s %s is %s', async (actual, op, value, truth) => {
  const conditions = { field: 'x', op, value: parseJson(value) };
  expect(await truthOf(conditions, `{"x":${actual}}`)).toBe(truth);
});

test.each([
  ['eq', 'STRASSE', 'Straße'],
  ['in', ['sp'], 'SP'],
  ['contains', 'PAULO', 'São Paulo'],
  ['regex', '^são', 'SÃO'],
])('%s heeds ignoreCase', async (op, value, x) => {
  expect(await truthOf({ field: 'x', op, value }, { x })).toBe(false);
  expect(await truthOf({ field: 'x', op, value, ignoreCase: true }, { x })).toBe(true);
});

test('some and every are false on anything but a list, and pass unknown on', async () => {
  const where = { field: '$element', op: 'gt', value: 1 };
  const truths = async (x) => [
    await truthOf({ field: 'x', op: 'some', where }, { x }),
    await truthOf({ field: 'x', op: 'every', where }, { x }),
  ];
  expect(await truths('text')).toEqual([false, false]);
  expect(await truths([2, 'n/a'])).toEqual([true, 'unknown']);
  expect(await truths([0, 'n/a'])).toEqual(['unknown', false]);
  expect(await truths([null])).toEqual([false, false]);
});

test('an absent valueFrom makes an ordering false', async () => {
  expect(await truthOf({ field: 'x', op: 'gt', valueFrom: 'y' }, { x: 'n/a' })).toBe(false);
});

test('inside a where, $root reaches the data', async () => {
  const where = { field: 'qty', op: 'gt', valueFrom: '$root.limit' };
  expect(
    await truthOf({ field: 'items', op: 'some', where }, { items: [{ qty: 9 }], limit: 5 }),
  ).toBe(true);
});

test('a text of a million combining marks is compared', async () => {
  const x = `a${'\u0301'.repeat(500_000)}${'\u0316'.repeat(500_000)}`;
  expect(await truthOf({ field: 'x', op: 'eq', value: 'a' }, { x })).toBe(false);
});

test('a list or a pattern that comes from the data and is malformed gives unknown', async () => {
  const input = { x: 'a', other: '(' };
  expect(await truthOf({ field: 'x', op: 'nin', valueFrom: 'other' }, input)).toBe('unknown');
  expect(await truthOf({ field: 'x', op: 'regex', valueFrom: 'other' }, input)).toBe('unknown');
});

describe('explanations', () => {
  const big = { field: 'total', op: 'gt', value: 500 };
  const vip = { field: 'tier', op: 'eq', value: 'VIP' };
  const stocked = { field: 'items', op: 'every', where: { field: 'qty', op: 'gt', value: 0 } };

  test('a step records only the conditions that decided it, with their values', async () => {
    const { steps } = await interpret(chain(node('if', { all: [vip, big] })), {
      tier: 'VIP',
      total: 3,
    });
    expect(steps[0].output).toEqual({
      result: false,
      decidedBy: [{ ...big, actual: 3, result: false }],
    });
  });

  test.each([
    [big, { total: 3 }, 'total must be more than 500, but it is 3'],
    [big, { total: '1.234,56' }, 'total is "1.234,56", not a number or a date'],
    [{ not: vip }, { tier: 'VIP' }, 'tier must not be "VIP", but it is "VIP"'],
    [{ field: 'taxId', op: 'exists' }, {}, 'taxId must exist, but it is missing'],
    [{ field: 'a', op: 'empty', value: false }, { a: '' }, 'a must not be empty, but it is ""'],
    [stocked, { items: [{ qty: 1 }, { qty: 0 }] }, 'items[1].qty must be more than 0, but it is 0'],
    [stocked, { items: [{ qty: 'two' }] }, 'items[0].qty is "two", not a number or a date'],
  ])('the default message for %j on %j', async (conditions, input, message) => {
    const { reasons } = await interpret(chain(node('validate', conditions)), input);
    expect(reasons).toEqual([message]);
  });

  test('a validate that ends unknown gives its own message, and logs why', async () => {
    const run = await interpret(chain(node('validate', big, { message: 'No' })), { total: 'x' });
    expect(run).toMatchObject({ reasons: ['No'], errorClass: 'rejected' });
    expect(run.steps[0].logs).toEqual(['total is "x", not a number or a date']);
  });

  test('a large value is shortened', async () => {
    const { steps } = await interpret(chain(node('if', vip)), { tier: Array(1000).fill(1) });
    expect(steps[0].output.decidedBy[0].actual).toBe('(a list of 1000)');
  });
});
