import { chain, interpret, nodes } from '@penstock/test-harness';

const each = (inner, config = {}, more = {}) => ({
  id: 'lines',
  type: 'for-each',
  config: { items: 'items', as: 'item', definition: chain(...inner), ...config },
  ...more,
});

const positive = {
  id: 'positive',
  type: 'validate',
  config: {
    conditions: { field: 'item', op: 'gt', value: 0 },
    message: '{{item}} is not positive',
  },
};

const note = {
  id: 'note',
  type: 'set-status',
  config: { statusTag: 'info', name: 'Saw {{item}}' },
};

test('each element runs on a view of its own, and results come in order', async () => {
  const add = {
    target: 'total',
    compute: { op: 'add', args: [{ from: 'total' }, { from: 'item' }] },
  };
  const inner = [{ id: 'add', type: 'transform', config: { set: [add] } }, note];
  const graph = chain(each(inner, { resultFrom: 'total', saveAs: 'totals' }));
  const run = await interpret(graph, { total: 10, items: [1, 2] });

  expect(run.output).toEqual({ total: 10, items: [1, 2], totals: [11, 12] });
  expect(run.statusEntries.map(({ name }) => name)).toEqual(['Saw 1', 'Saw 2']);
  expect(run.path).toEqual(['lines', 'add', 'note', 'add', 'note']);
  expect(run.steps[3].within).toEqual({ nodeId: 'lines', index: 1 });
});

test('an element that fails, fails the node with its reason and class', async () => {
  const run = await interpret(chain(each([positive])), { items: [1, -1, -2] });
  expect(run).toMatchObject({ errorClass: 'rejected', reasons: ['-1 is not positive'] });
  expect(run.path).toEqual(['lines', 'positive', 'positive']);
  expect(run.steps[0]).toMatchObject({ error: '-1 is not positive', logs: ['items[1] failed'] });
});

test('a for-each that fails changes nothing', async () => {
  const graph = chain(each([note, positive], { saveAs: 'results' }, { onError: 'continue' }));
  const run = await interpret(graph, { items: [1, -1] });
  expect(run).toMatchObject({ status: 'SUCCEEDED', statusEntries: [] });
  expect(run.output).toEqual({ items: [1, -1] });
});

test('inner steps count toward the budget, whatever onError says', async () => {
  const graph = chain(each([positive], { concurrency: 4 }, { onError: 'continue' }));
  const runOf = (length) => interpret(graph, { items: Array(length).fill(1) });
  expect((await runOf(999)).status).toBe('SUCCEEDED');
  expect(await runOf(2000)).toMatchObject({
    errorClass: 'step_budget',
    reasons: [expect.any(String)],
  });
});

test('concurrency bounds what is in flight, and does not change the order', async () => {
  const waiting = [];
  let most = 0;
  const answer = ({ url }) =>
    new Promise((resolve) => {
      most = Math.max(
        most,
        waiting.push(() => resolve({ status: 200, headers: {}, body: url.at(-1) })),
      );
      // The latest request is answered first.
      setImmediate(() => waiting.pop()());
    });
  const config = { concurrency: 3, resultFrom: 'reply.body', saveAs: 'results' };
  const graph = chain(each([nodes.request('https://erp.example/{{item}}')], config));
  const run = await interpret(graph, { items: [1, 2, 3, 4, 5] }, { answer });

  expect(most).toBe(3);
  expect(run.output.results).toEqual(['1', '2', '3', '4', '5']);
  expect(run.steps.slice(1).map(({ within }) => within.index)).toEqual([0, 1, 2, 3, 4]);
});
