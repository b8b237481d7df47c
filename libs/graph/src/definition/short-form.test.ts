import { chain, nodes } from '@penstock/test-harness';
import { checkDefinition } from './check';
import { sameMeaning } from './meaning';
import { longForm, shortForm } from './short-form';

const [a, b] = [nodes.set('a', 1, 'a'), nodes.set('b', 1, 'b')];
const short = { steps: [nodes.forEach({ steps: [a, b] }), nodes.parallel([{ steps: [a] }])] };
const long = chain(nodes.forEach(chain(a, b)), nodes.parallel([chain(a)]));

test('steps are nodes in a line, at any depth', () => {
  expect([longForm(short), shortForm(long), sameMeaning(short, long)]).toEqual([long, short, true]);
});

test('a graph that branches, or lists its nodes in another order, keeps its edges', () => {
  for (const edges of [[{ from: 'b', to: 'a' }], [{ from: 'a', to: 'b', branch: 'success' }]]) {
    expect(shortForm({ nodes: [a, b], edges })).toEqual({ nodes: [a, b], edges });
  }
});

test.each([
  [
    { steps: [nodes.forEach({ steps: [a, { id: 'x', type: 'nope' }] })] },
    'steps[0].config.definition.steps[1].type',
  ],
  [{ steps: [a, a] }, 'steps[1].id'],
  [{ steps: [a, { id: 's', type: 'start' }] }, 'steps[1].type'],
  [{ steps: [{ ...a, onError: 'branch' }] }, 'steps[0].onError'],
  [{ steps: [a], edges: [] }, 'steps'],
  [{ steps: [] }, 'steps'],
])('a fault has the path that its author wrote: %#', (definition, path) => {
  expect(checkDefinition(definition).violations).toMatchObject([{ path }]);
});

test('an if among steps guards nothing, which a save says', () => {
  const ask = { id: 'ask', type: 'if', config: { conditions: { formula: 'true' } } };
  expect(checkDefinition({ steps: [ask, a] }).warnings).toEqual([
    expect.stringContaining('whichever way'),
  ]);
});
