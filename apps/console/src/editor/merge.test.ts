import { merge } from './merge';

const step = (id, config = {}, more = {}) => ({ id, type: 'transform', config, ...more });
const graph = (nodes, edges = []) => ({ nodes, edges });

test('changes to different steps, fields and edges are all kept', () => {
  const base = graph([step('a', { x: 1, y: 1 }), step('b')]);
  const mine = graph([step('a', { x: 2, y: 1 }), step('b'), step('c')], [{ from: 'b', to: 'c' }]);
  const theirs = graph([step('a', { x: 1, y: 2 }), step('b')], [{ from: 'a', to: 'b' }]);
  expect(merge(base, mine, theirs, 'mine')).toEqual({
    merged: graph(
      [step('a', { x: 2, y: 2 }), step('b'), step('c')],
      [...theirs.edges, ...mine.edges],
    ),
    clashes: [],
  });
});

test.each(['mine', 'theirs'])('a clash is named, and goes to the side that is %s', (winner) => {
  const [base, mine, theirs] = [1, 2, 3].map((x) => graph([step('a', { x }, { name: 'First' })]));
  expect(merge(base, mine, theirs, winner)).toEqual({
    merged: { mine, theirs }[winner],
    clashes: [{ place: ['First', 'x'], mine: 2, theirs: 3 }],
  });
});

test('a deleted step clashes with a change of it, but not with a move', () => {
  const base = graph([step('a')]);
  expect(merge(base, graph([]), graph([step('a', { x: 1 })]), 'mine').clashes).toHaveLength(1);
  expect(
    merge(base, graph([]), graph([step('a', {}, { position: { x: 1, y: 1 } })]), 'mine'),
  ).toEqual({ merged: graph([]), clashes: [] });
});

test('rows are merged whole, so a price never lands in a row that has moved', () => {
  const table = (...rows) =>
    graph([step('t', { rows: rows.map(([state, price]) => ({ state, price })) })]);
  const base = table(['SP', 1], ['RJ', 1]);
  expect(
    merge(base, table(['SP', 2], ['RJ', 1]), table(['SP', 1], ['RJ', 3]), 'mine').merged,
  ).toEqual(table(['SP', 2], ['RJ', 3]));
  expect(
    merge(base, table(['SP', 2], ['RJ', 1]), table(['SP', 1], ['RJ', 1], ['AM', 9]), 'mine').merged,
  ).toEqual(table(['SP', 2], ['RJ', 1], ['AM', 9]));
  expect(
    merge(base, table(['RJ', 1], ['SP', 1]), table(['SP', 5], ['RJ', 1]), 'mine').clashes,
  ).toHaveLength(1);
});
