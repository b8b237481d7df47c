import { chain, interpret, nodes } from '@penstock/test-harness';

const start = { id: 'start', type: 'start' };
const copy = (target, from, id = 'copy') => ({
  id,
  type: 'transform',
  config: { set: [{ target, from }] },
});
const endless = (node) => ({
  nodes: [start, node],
  edges: [
    { from: 'start', to: node.id },
    { from: node.id, to: node.id },
  ],
});

test('a run takes 1,000 steps, and fails in place of the next', async () => {
  const line = (length) =>
    chain(...Array.from({ length }, (_, index) => nodes.set('n', index, `n${index}`)));
  expect((await interpret(line(1000))).status).toBe('SUCCEEDED');

  const run = await interpret(endless({ ...nodes.set('a', 1), onError: 'continue' }));
  expect(run).toMatchObject({
    errorClass: 'step_budget',
    reasons: [expect.stringContaining('1000 steps')],
  });
  expect(run.steps).toHaveLength(1000);
});

test('data that doubles in a cycle meets the size limit', async () => {
  const set = [
    { target: 'a.left', from: 'a' },
    { target: 'a.right', from: 'a' },
  ];
  const run = await interpret(endless({ id: 'double', type: 'transform', config: { set } }), {
    a: {},
  });
  expect(run).toMatchObject({
    errorClass: 'size_limit',
    reasons: [expect.stringContaining('4 MiB')],
  });
});

test('data that deepens in a cycle meets the depth limit', async () => {
  const run = await interpret(endless(copy('a.a', 'a')), { a: {} });
  expect(run.reasons).toEqual([expect.stringContaining('128 levels')]);
});

test('overwriting a large value does not count it twice', async () => {
  const graph = chain(copy('b', 'a', 'first'), copy('b', 'a', 'second'), copy('b', 'a', 'third'));
  const run = await interpret(graph, { a: 'x'.repeat(400) }, { limits: { maxPayloadBytes: 1000 } });
  expect(run.status).toBe('SUCCEEDED');
});

test('no onError handles the record limit', async () => {
  const graph = endless({ ...copy('b', 'a'), onError: 'continue' });
  const run = await interpret(graph, { a: 'x'.repeat(400) }, { limits: { maxRecordBytes: 1000 } });
  expect(run).toMatchObject({
    errorClass: 'record_budget',
    path: ['start', 'copy', 'copy', 'copy'],
  });
  expect(run.steps.at(-1)).toMatchObject({ status: 'FAILED', output: null });
});

test('$error holds a handled failure, and fail passes its class on', async () => {
  const graph = {
    nodes: [
      { ...nodes.atLeast(50), onError: 'branch' },
      {
        id: 'stop',
        type: 'fail',
        onError: 'continue',
        config: { message: '{{$error.class}}: {{$error.message}}' },
      },
    ],
    edges: [{ from: 'minimum', to: 'stop', branch: 'error' }],
  };
  const run = await interpret(graph, { total: 1 });
  expect(run).toMatchObject({
    reasons: ['Too small', 'rejected: Too small'],
    errorClass: 'rejected',
  });
  expect(run.steps.map(({ branch }) => branch)).toEqual(['error', null]);
  expect(run.output).toEqual({ total: 1 });
});

test('an unknown case before any match stops a switch, even with an edge that has no branch', async () => {
  const cases = [
    { label: 'big', when: { field: 'total', op: 'gt', value: 500 } },
    { label: 'any', when: { field: 'total', op: 'exists' } },
  ];
  const graph = chain({ id: 'route', type: 'switch', config: { cases } }, nodes.set('paid', true));
  const run = await interpret(graph, { total: '1.234,56' });
  expect(run).toMatchObject({
    errorClass: 'undecidable',
    reasons: [expect.stringContaining('"1.234,56"')],
  });
  expect(run.steps).toMatchObject([{ status: 'SUCCEEDED', branch: 'unknown', error: null }]);
});

test('an id may be any string', async () => {
  const ids = ['__proto__', 'constructor', 'a b/\0', '0'];
  const run = await interpret(chain(...ids.map((id) => nodes.set('last', id, id))));
  expect(run.path).toEqual(ids);
});
