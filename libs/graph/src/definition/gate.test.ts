import { chain, nodes } from '@penstock/test-harness';
import { checkDefinition, compileGraph } from '..';

const start = { id: 'start', type: 'start' };
const notify = { id: 'say', type: 'notify', config: { text: 'Hi', parseMode: 'plain' } };
const approval = { id: 'ask', type: 'approval', config: { title: 'Well?' } };
const onFailure = {
  nodes: [{ ...nodes.atLeast(1), onError: 'branch' }, notify],
  edges: [{ from: 'minimum', to: 'say', branch: 'error' }],
};

test.each([
  ['in its line', chain(start, notify, approval), ['nodes[1].type', 'nodes[2].type']],
  ['on an error path', onFailure, ['nodes[1].type']],
  ['in a loop', chain(nodes.forEach(chain(notify))), ['nodes[0].config.definition.nodes[0].type']],
  ['that nothing leads to', { nodes: [start, notify] }, []],
  ['in a loop that nothing leads to', { nodes: [start, nodes.forEach(chain(notify))] }, []],
])('the save and the gate agree on a durable-only node %s', (_, definition, paths) => {
  const { violations } = checkDefinition(definition, { gate: true });
  expect(violations.map(({ path }) => path)).toEqual(paths);
  expect(compileGraph(definition).durableNode?.id).toBe(paths.length > 0 ? 'say' : undefined);
  expect(checkDefinition(definition).violations).toEqual([]);
});
