import { suggestionsFor } from './paths';

const sample = { total: 5, vars: { MAX: 1 }, 'a | b': 2 };
const variables = [{ name: 'MAX', value: '80000' }];

test('a path that is read is offered the variables, and only paths that can be saved', () => {
  expect([...suggestionsFor(['conditions', 'valueFrom'], sample, variables)]).toEqual([
    ['total', '5'],
    ['["vars"]', ''],
    ['["vars"].MAX', '1'],
    ['["a | b"]', '2'],
    ['$vars.MAX', '"80000"'],
  ]);
});

test.each([[['set', 0, 'target']], [['unset', 0]], [['saveAs']]])(
  '%j is offered no variable',
  (at) => {
    expect(suggestionsFor(at, sample, variables).has('$vars.MAX')).toBe(false);
  },
);
