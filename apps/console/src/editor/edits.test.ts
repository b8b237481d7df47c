import { checkDefinition, sameMeaning } from '@penstock/graph';
import { chain, nodes } from '@penstock/test-harness';
import { modelOf, portName } from '../graph/model';
import { compareCode, compareGraphs } from '../versions/diff';
import { connect, editAt, excerpt, insertOnEdge, paste, remove, replaceNode, tidy } from './edits';

const when = { field: 'x', op: 'exists' };
const switchOf = (...labels) => ({
  id: 'route',
  type: 'switch',
  config: { cases: labels.map((label) => ({ label, when })) },
});
const routed = {
  nodes: [switchOf('a', 'b'), nodes.set('x', 1, 'one'), nodes.set('x', 2, 'two')],
  edges: [
    { from: 'route', to: 'one', branch: 'a' },
    { from: 'route', to: 'two', branch: 'b' },
  ],
};
const wiring = ({ edges }) => edges.map(({ from, branch = '', to }) => `${from}:${branch}>${to}`);

test('an edge with no branch leaves from "success", or else from a port of its own', () => {
  const portsOf = (graph) => modelOf(graph).nodes[0].ports.map(portName);
  expect(portsOf(chain(nodes.atLeast(1), nodes.set('x', 1)))).toEqual(['success']);
  expect(portsOf(chain(switchOf('a'), nodes.set('x', 1)))).toEqual([
    'a',
    'default',
    'unknown',
    'otherwise',
  ]);
});

test('a port has one edge', () => {
  expect(wiring(connect(routed, 0, 0, 2))).toEqual(['route:a>two', 'route:b>two']);
  expect(wiring(connect(routed, 0, 2, 1))).toContain('route:default>one');
  expect(wiring(connect(routed, 0, 0, undefined))).toEqual(['route:b>two']);
});

test("an edge follows its label as that is retyped, even through another case's", () => {
  const typed = [undefined, 'a', 'ab'].reduce(
    (graph, label) => replaceNode(graph, 0, switchOf('a', label)),
    routed,
  );
  expect(wiring(typed)).toEqual(['route:a>one', 'route:ab>two']);
});

test('edges stay with cases that change places, go with one that is removed, and follow an id', () => {
  expect(wiring(replaceNode(routed, 0, switchOf('b', 'a')))).toEqual(wiring(routed));
  expect(wiring(replaceNode(routed, 0, switchOf('b')))).toEqual(['route:b>two']);
  expect(wiring(replaceNode(routed, 1, nodes.set('x', 1, 'first')))).toEqual([
    'route:a>first',
    'route:b>two',
  ]);
  expect(wiring(remove(routed, { nodes: [1], edges: [] }))).toEqual(['route:b>two']);
});

test('a step that is inserted takes over the end of the edge', () => {
  expect(wiring(insertOnEdge(routed, 1, 'if'))).toEqual([
    'route:a>one',
    'route:b>if',
    'if:then>two',
  ]);
});

test('a copy has ids of its own, and the edges between its nodes', () => {
  expect(wiring(paste(routed, excerpt(routed, [0, 2])))).toEqual([
    ...wiring(routed),
    'route-2:b>two-2',
  ]);
});

test('laying out a nested graph changes no meaning, and is no difference', () => {
  const nested = chain(nodes.forEach(routed));
  const tidied = editAt(nested, [[0, 0]], tidy);
  expect(tidied.nodes[0].config.definition.nodes.map(({ position }) => position.y > 0)).toEqual([
    false,
    true,
    true,
  ]);
  expect([
    checkDefinition(tidied).violations,
    sameMeaning(nested, tidied),
    compareGraphs(nested, tidied).changes,
  ]).toEqual([[], true, []]);
});

test('a difference inside a loop marks the loop too', () => {
  const { overlay, changes } = compareGraphs(
    chain(nodes.forEach(routed)),
    chain(nodes.forEach(remove(routed, { nodes: [1], edges: [] }))),
  );
  expect([...overlay.nodes].map(([id, { note }]) => `${id} ${note}`)).toEqual([
    'each/one removed',
    'each changed',
  ]);
  expect(changes.map(({ title }) => title)).toEqual(['one', 'route (a) → one']);
});

test('a difference lists the settings of a new step, and those of proposals', () => {
  const { changes } = compareGraphs(chain(), {
    ...chain(nodes.wait(5)),
    loop: { instructions: 'Be kind' },
  });
  expect(changes).toMatchObject([
    { kind: 'added', details: [{ path: 'durationMs', after: 5 }] },
    { kind: 'changed', details: [{ path: 'instructions', after: 'Be kind' }] },
  ]);
});

test("a scenario's plans are compared as graphs", () => {
  const planned = (title, ms) => ({ title, plan: JSON.stringify(chain(nodes.wait(ms))) });
  const { overlay, changes } = compareCode('settle', planned('Old', 1), planned('New', 2));
  expect([...overlay.nodes.keys()]).toEqual(['wait']);
  expect(changes.flatMap(({ details }) => details.map(({ path }) => path))).toEqual([
    'title',
    'durationMs',
  ]);
});
