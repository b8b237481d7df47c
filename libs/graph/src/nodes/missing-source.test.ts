import { chain, interpret } from '@penstock/test-harness';

const transform = (...set) => chain({ id: 'copy', type: 'transform', config: { set } });
const FREIGHT = { target: 'order.freight', from: 'row.freight' };
const ORDER = { order: { id: 1, freight: 0 } };

test.each([
  [{}, { status: 'SUCCEEDED', output: { order: { id: 1 } } }],
  [{ ifMissing: 'remove' }, { status: 'SUCCEEDED', output: { order: { id: 1 } } }],
  [{ ifMissing: 'keep' }, { status: 'SUCCEEDED', output: ORDER }],
  [{ ifMissing: 'fail' }, { status: 'FAILED', output: ORDER }],
])('a missing source with %j', async (choice, expected) => {
  const { status, output } = await interpret(transform({ ...FREIGHT, ...choice }), ORDER);
  expect({ status, output }).toEqual(expected);
});

test('the step says what it removed, and makes no parent', async () => {
  const run = await interpret(transform(FREIGHT), {});
  expect(run.output).toEqual({});
  expect(run.steps[0].logs).toEqual(['row.freight is missing, so order.freight was removed']);
});

test('later entries see the removal, and a failure takes it back', async () => {
  const again = { target: 'a', from: 'order.freight', ifMissing: 'fail' };
  const run = await interpret(transform({ target: 'order.id', value: 2 }, FREIGHT, again), ORDER);
  expect(run).toMatchObject({ errorClass: 'missing_value', reasons: ['order.freight is missing'] });
  expect(run.output).toEqual(ORDER);
});

test('null is a value, and is copied', async () => {
  const input = { ...ORDER, row: { freight: null } };
  const run = await interpret(transform({ ...FREIGHT, ifMissing: 'fail' }), input);
  expect(run.output.order).toEqual({ id: 1, freight: null });
});

test('a field of a map can insist on its source', async () => {
  const map = { items: 'rows', as: 'row', fields: { sku: { from: 'row.sku', ifMissing: 'fail' } } };
  const run = await interpret(transform({ target: 'lines', map }), { rows: [{ sku: 'A' }, {}] });
  expect(run.reasons).toEqual(['rows[1]: row.sku is missing']);
});

test('only a from takes an ifMissing', async () => {
  const graph = transform({ target: 'a', template: '{{b}}', ifMissing: 'keep' });
  await expect(interpret(graph)).rejects.toThrow('set[0].ifMissing');
});
