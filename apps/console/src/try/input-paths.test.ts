import { chain, nodes } from '@penstock/test-harness';
import { inputPathsOf } from './input-paths';

const transform = (...set) => ({ id: 'transform', type: 'transform', config: { set } });
const validate = (conditions) => ({ id: 'validate', type: 'validate', config: { conditions } });
const reversed = (graph) => ({ ...graph, nodes: graph.nodes.toReversed() });

test.each([
  ['is read, and then overwritten', chain(nodes.atLeast(1), nodes.set('total', 0)), ['total']],
  ['is written first', reversed(chain(nodes.set('total', 0), nodes.atLeast(1))), []],
  [
    'is read by the assignment that overwrites it',
    chain(
      transform(
        { target: 'a', from: 'a' },
        { target: 'b', value: 1 },
        { target: 'c', from: 'b.x' },
      ),
    ),
    ['a'],
  ],
  [
    'is in a body, where only placeholders count',
    chain(nodes.post('{{vars.ERP}}/{{id}}', { from: 'shop@example.com', value: '{{ sum }}' })),
    ['id', 'sum'],
  ],
  [
    'is read in a loop, of its element or not',
    chain(nodes.forEach(chain(nodes.post('https://erp.example', ['{{item.sku}}', '{{shop}}'])))),
    ['items[0]', 'items[0].sku', 'shop'],
  ],
  [
    'is read in a map, of its element or not',
    chain(
      transform({
        target: 'lines',
        map: { items: 'rows', as: 'row', fields: { a: { from: 'row[0]' }, b: { from: 'rate' } } },
      }),
    ),
    ['rows[0]', 'rows[0][0]', 'rate'],
  ],
  [
    'is of a list whose elements are judged',
    chain(validate({ field: 'rows', op: 'some', where: { field: 'sku', op: 'exists' } })),
    ['rows[0]', 'rows[0].sku'],
  ],
  [
    'is of a list within a list, or leaves the element again',
    chain(
      validate({
        field: 'rows',
        op: 'every',
        where: {
          field: 'tags',
          op: 'some',
          where: { field: '$element', op: 'eq', valueFrom: '$root.tag' },
        },
      }),
    ),
    ['rows[0]', 'rows[0].tags[0]', 'tag'],
  ],
  [
    'is of the elements that a formula has filtered',
    chain(validate({ formula: 'rows.filter(r, r.taxed).map(r, r.net).all(n, n.x > 0)' })),
    ['rows', 'rows[0].taxed', 'rows[0].net'],
  ],
  [
    'is a variable, or starts at $root',
    chain(validate({ field: '$root.vars.MAX', op: 'lte', valueFrom: '$vars.MAX' })),
    ['["vars"].MAX'],
  ],
  ['is half typed', chain(validate({ field: 'order.', op: 'eq', valueFrom: '$now' })), []],
])('the input that a test asks for, where a path %s', (_, graph, paths) => {
  expect(inputPathsOf(graph)).toEqual(paths);
});

test('formulas, rules and tables ask for what they read, and not for their outputs', () => {
  const rules = [
    {
      code: 'A',
      field: 'label',
      each: { items: 'items', as: 'item' },
      conditions: { formula: 'item.price * rate[0] > freight' },
    },
  ];
  const table = {
    inputs: [{ name: 'kg', type: 'number', formula: 'sum(parcels.map(p, p.kg)) + $vars.TARE' }],
    outputs: [{ name: 'from', type: 'text', target: 'freight' }],
    rows: [{ from: 'north' }],
  };
  const definition = chain(
    { id: 't', type: 'decision-table', config: table },
    { id: 'r', type: 'rules', config: { rules } },
  );
  expect(inputPathsOf(definition)).toEqual([
    'parcels',
    'parcels[0].kg',
    'items[0]',
    'items[0].price',
    'rate[0]',
  ]);
});
