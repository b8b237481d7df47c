import { chain, interpret, nodes } from '@penstock/test-harness';
import { checkDefinition } from '../definition/check';

const parallel = (...graphs) => chain(nodes.parallel(graphs));
const transform = (config) => chain({ id: 'change', type: 'transform', config });
const set = (target) => chain(nodes.set(target, 1));

test('each branch starts from the same data, and all that they set or remove is applied', async () => {
  const { output, steps } = await interpret(
    parallel(
      transform({ set: [{ target: 'a.x', value: 1 }], unset: ['old'] }),
      transform({ set: [{ target: 'a.y', formula: '[old, exists(a.x)]' }] }),
    ),
    { old: 5, a: { z: 0 } },
  );
  expect(output).toEqual({ a: { z: 0, x: 1, y: [5, false] } });
  expect(steps.map(({ within }) => within)).toEqual([
    undefined,
    { nodeId: 'all', index: 0 },
    { nodeId: 'all', index: 1 },
  ]);
});

test('the requests of all branches are under way together', async () => {
  let release;
  const both = new Promise((resolve) => (release = resolve));
  const answer = ({ url }) => {
    if (url.endsWith('/b')) release();
    return both.then(() => ({ status: 200, headers: {}, body: url.at(-1) }));
  };
  const ask = (name) => chain(nodes.request(`https://erp.example/${name}`, { saveAs: name }));
  const { output } = await interpret(parallel(ask('a'), ask('b')), {}, { answer });
  expect([output.a.body, output.b.body]).toEqual(['a', 'b']);
});

test('it fails as the first failed branch in the list did, once all have ended, and writes nothing', async () => {
  const answer = () =>
    new Promise((resolve) => setImmediate(resolve, { status: 500, headers: {}, body: null }));
  const slow = chain(nodes.request('https://erp.example/'));
  const run = await interpret(
    parallel(set('a'), slow, chain(nodes.status('x'), nodes.atLeast(5))),
    { total: 1 },
    { answer },
  );
  expect(run).toMatchObject({
    errorClass: 'http',
    reasons: ['GET https://erp.example/ answered 500', 'Too small'],
  });
  expect(run.output).toEqual({ total: 1 });
});

test.each([
  ['a path and one below it', set('r.b'), set('r'), true],
  ['two spellings of one path', set('r[0]'), set('["r"].0'), true],
  ['a reply and a value', chain(nodes.request('https://erp.example/')), set('reply.body'), true],
  [
    'the removal of an element, which moves the next',
    transform({ unset: ['r[0]'] }),
    set('r[1].a'),
    true,
  ],
  ['a write in a branch of a branch', parallel(set('a'), set('r')), set('r'), true],
  ['two elements of a list', set('r[0]'), set('r[1]'), false],
  ['names that start alike', set('rate'), set('r'), false],
  ['a write that stays inside a loop', chain(nodes.forEach(set('r'))), set('r'), false],
])('%s', (_, first, second, isRefused) => {
  const paths = checkDefinition(parallel(first, second)).violations.map(({ path }) => path);
  expect(paths).toEqual(isRefused ? ['nodes[0].config.branches[1]'] : []);
});

test('a gate cannot hide a node for durable runs in a branch', () => {
  expect(
    checkDefinition(parallel(set('a'), chain(nodes.wait(1))), { gate: true }).violations,
  ).toMatchObject([{ path: 'nodes[0].config.branches[1].definition.nodes[0].type' }]);
});
