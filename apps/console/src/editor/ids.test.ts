import { everyNode } from '@penstock/graph';
import { chain, nodes } from '@penstock/test-harness';
import { addNode, editAt, excerpt, insertOnEdge, paste } from './edits';

const request = nodes.request('https://erp.example', {}, 'http-request');
const whole = chain(
  request,
  nodes.forEach(chain({ id: 'start', type: 'start' }, nodes.set('a', 1))),
);
const fullIds = (definition) => [...everyNode(definition)].map(({ fullId }) => fullId);
const added = (definition) => fullIds(definition).filter((id) => !fullIds(whole).includes(id));
const inLoop = (edit) => editAt(whole, [[1, 0]], edit);

test('a node that is added inside a loop gets an id that no node outside has', () => {
  const expected = ['each/http-request-2'];
  expect(added(inLoop((graph) => addNode(graph, 'http-request', 0, whole)))).toEqual(expected);
  expect(added(inLoop((graph) => insertOnEdge(graph, 0, 'http-request', whole)))).toEqual(expected);
  expect(added(inLoop((graph) => paste(graph, excerpt(whole, [0]), whole)))).toEqual(expected);
});

test('a loop that is added or pasted has ids of its own inside, which its edges follow', () => {
  expect(added(addNode(whole, 'for-each'))).toEqual(['for-each', 'for-each/start-2']);
  const pasted = paste(whole, excerpt(whole, [1]));
  expect(added(pasted)).toEqual(['each-2', 'each-2/start-2', 'each-2/set-2']);
  expect(pasted.nodes[2].config.definition.edges).toEqual([{ from: 'start-2', to: 'set-2' }]);
});
