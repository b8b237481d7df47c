import { printJson } from '@penstock/json';
import { chain, interpret } from '@penstock/test-harness';

const transform = (config, input, options) =>
  interpret(chain({ id: 't', type: 'transform', config }), input, options);

const valueOf = async (source, input, options) => {
  const run = await transform({ set: [{ target: 'result', ...source }] }, input, options);
  return run.status === 'FAILED' ? `${run.errorClass}: ${run.reasons[0]}` : run.output.result;
};

test.each([
  ['a.b', { a: null }, { a: { b: 1 } }],
  ['a[1].b', { a: [0, { c: 2 }] }, { a: [0, { c: 2, b: 1 }] }],
  ['a.1', { a: [0] }, { a: [0, 1] }],
  ['a[0].b', {}, { a: [{ b: 1 }] }],
  ['codes.404', {}, { codes: { 404: 1 } }],
  ['["x.y"]', {}, { 'x.y': 1 }],
  ['toString.x', {}, { toString: { x: 1 } }],
])('sets %s in %j', async (target, input, output) => {
  expect((await transform({ set: [{ target, value: 1 }] }, input)).output).toEqual(output);
});

test.each([
  ['a.b', { a: false }, 'Cannot set a.b: a is false, not an object'],
  ['a.5', { a: [] }, 'Cannot set a.5: a is a list of 0'],
  ['a.length', { a: [] }, 'Cannot set a.length: a is a list of 0'],
])('cannot set %s in %j', async (target, input, reason) => {
  expect((await transform({ set: [{ target, value: 1 }] }, input)).reasons).toEqual([reason]);
});

test('unsets after it sets, and passes over what is not there', async () => {
  const config = {
    set: [{ target: 'kept', from: 'a.b' }],
    unset: ['a.b', 'list.0', 'no.such', 'kept.x'],
  };
  const run = await transform(config, { a: { b: 1, c: 2 }, list: [1, 2] });
  expect(run.output).toEqual({ a: { c: 2 }, list: [2], kept: 1 });
  expect(run.steps[0].output).toEqual({ kept: 1 });
});

test('indexes to unset all refer to the list as it was', async () => {
  const list = [0, 1, { a: 2, b: 2 }, 3, 4, 5, 6, 7, 8, 9, 10];
  const run = await transform(
    { unset: ['list.0', 'list[0]', 'list.1', 'list.2.a', 'list.9', 'list.10'] },
    { list },
  );
  expect(run.output.list).toEqual([{ b: 2 }, 3, 4, 5, 6, 7, 8]);
});

test('a missing from is logged, and a null one is copied', async () => {
  const set = [
    { target: 'a', from: 'nothing' },
    { target: 'b', from: 'empty' },
  ];
  const run = await transform({ set }, { a: 1, b: 1, empty: null });
  expect(run.output).toEqual({ b: null, empty: null });
  expect(run.steps[0].logs).toEqual(['nothing is missing, so a was removed']);
});

test('a member named __proto__ survives a write beside it', async () => {
  const run = await transform(
    { set: [{ target: 'b', value: 1 }], unset: ['a'] },
    '{"__proto__":{"x":1},"a":0}',
  );
  expect(printJson(run.output)).toBe('{"__proto__":{"x":1},"b":1}');
});

test.each([
  ['{{ a.b }} and {{list}}', '1 and [true]'],
  ['{{name.length}}', '4'],
  ['{{$run.id}} at {{$now}}', 'run-1 at 2027-03-01T12:00:00.000Z'],
  ['{{vars.REGION}}, {{["vars"].REGION}}', 'south, data'],
  ['{{vars.constructor}}', 'missing_value: vars.constructor is missing'],
  ['{{empty}}', 'missing_value: empty is missing'],
])('the template %s', async (template, expected) => {
  const input = {
    a: { b: 1 },
    list: [true],
    name: 'Sa\u0303o😀',
    empty: null,
    vars: { REGION: 'data' },
  };
  expect(await valueOf({ template }, input, { variables: { REGION: 'south' } })).toBe(expected);
});

describe('compute', () => {
  const input =
    '{"id":9007199254740993,"price":" 19.90 ","list":[3,"1.5",2],"none":[],"word":"1,5","huge":1e999}';
  const from = (path) => ({ from: path });

  test.each([
    ['subtract', [0.3, 0.1, 0.1], '0.1'],
    ['multiply', [from('price'), 3], '59.7'],
    ['add', [from('id'), 2], '9007199254740995'],
    ['multiply', [from('id'), from('id')], '81129638414606699710187514626049'],
    ['add', [{ value: 1 }, '2'], '3'],
    ['divide', [1, 8], '0.125'],
    ['divide', [2, 3], '0.6666666666666666666666666666666667'],
    ['round', [2.5], '3'],
    ['round', [-2.5], '-3'],
    ['round', [-0.2], '0'],
    ['round', [1.005, 2], '1.01'],
    ['round', [1250, -2], '1300'],
    ['round', [{ op: 'divide', args: [10, 3] }, 2], '3.33'],
    ['min', [from('list'), 9], '1.5'],
    ['max', [[1, from('price')]], '19.9'],
    ['sum', [from('list')], '6.5'],
    ['sum', [from('none')], '0'],
    ['count', [from('list')], '3'],
  ])('%s of %j is %s', async (op, args, expected) => {
    expect(printJson(await valueOf({ compute: { op, args } }, input))).toBe(expected);
  });

  test.each([
    ['add', [from('word'), 1], 'invalid_value: word is "1,5", not a number'],
    ['add', [from('list'), 1], 'invalid_value: list is [3,"1.5",2], not a number'],
    ['count', [from('nothing')], 'missing_value: nothing is missing'],
    ['divide', [1, 0], 'invalid_value: Cannot divide 1 by zero'],
    ['round', [1, 0.5], 'invalid_value: Cannot round to 0.5 places'],
    ['max', [from('none')], 'invalid_value: An empty list has no max'],
    [
      'add',
      [from('huge'), 1],
      'invalid_value: huge has more than the 300 digits that compute allows',
    ],
  ])('%s of %j fails', async (op, args, expected) => {
    expect(await valueOf({ compute: { op, args } }, input)).toBe(expected);
  });
});

describe('map', () => {
  const map = {
    items: 'items',
    as: 'item',
    where: { field: 'item.qty', op: 'gt', value: 0 },
    fields: {
      code: { template: '{{prefix}}-{{item.sku}}' },
      note: { from: 'item.note' },
      total: { compute: { op: 'multiply', args: [{ from: 'item.qty' }, 0.1] } },
    },
  };

  test('reshapes the elements that pass its where', async () => {
    const items = [
      { sku: 'A', qty: 3, note: 'n' },
      { sku: 'B', qty: 0 },
      { sku: 'C', qty: '1' },
    ];
    expect(await valueOf({ map }, { prefix: 'X', item: 'hidden', items })).toStrictEqual([
      { code: 'X-A', note: 'n', total: 0.3 },
      { code: 'X-C', total: 0.1 },
    ]);
  });

  test('can ask each element about a long list', async () => {
    const items = Array.from({ length: 50_000 }, (_, index) => index + 1);
    const share = {
      op: 'divide',
      args: [
        { op: 'max', args: [{ from: 'items' }] },
        { op: 'count', args: [{ from: 'items' }] },
      ],
    };
    const where = { field: 'item', op: 'in', valueFrom: 'items' };
    const mapped = await valueOf(
      { map: { ...map, where, fields: { share: { compute: share } } } },
      { items },
    );
    expect([mapped.length, mapped.at(-1)]).toEqual([50_000, { share: 1 }]);
  });

  test('takes one step for a list longer than the step budget', async () => {
    const items = Array.from({ length: 5000 }, () => ({ sku: 'A', qty: 1 }));
    expect(await valueOf({ map }, { prefix: 'X', items })).toHaveLength(5000);
  });

  test.each([
    [
      { items: [{ qty: '1,5' }] },
      'undecidable: items[0]: item.qty is "1,5", not a number or a date',
    ],
    [{ items: [{ qty: 1 }] }, 'missing_value: items[0]: prefix is missing'],
    [{ items: 'A' }, 'invalid_value: items is "A", not a list'],
  ])('fails on %j', async (input, expected) => {
    expect(await valueOf({ map }, input)).toBe(expected);
  });
});
