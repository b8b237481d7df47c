import { checkDefinition } from '@penstock/graph';
import { chain, nodes } from '@penstock/test-harness';
import { DEFAULT_LIMITS } from '@penstock/validation';
import { namesStep, stepTitlesIn, withStepTitles } from './step-names';

const named = (id, name, more = {}) => ({ ...nodes.set('a', 1), id, name, ...more });
const [first, second] = [named('one', 'First'), named('two', 'Costs $1')];
const edge = (more) => ({ from: 'one', to: 'two', ...more });
const ask = { id: 'ask', name: 'Ask Finance', type: 'approval', config: { title: 'Well?' } };

test.each([
  [{ nodes: [first, second], edges: [] }, 'could begin at "First", "Costs $1".'],
  [chain({ ...first, onError: 'branch' }, second), 'needs an edge from "First" with the branch'],
  [{ nodes: [first, second], edges: [edge(), edge()] }, 'An earlier edge leaves "First" with'],
  [{ nodes: [first, second], edges: [edge({ branch: 'error' })] }, '"First" answers "error"'],
  [chain(ask), 'is a gate, and "Ask Finance" has the type "approval"'],
  [{ nodes: [first, first], edges: [] }, 'An earlier node has the id "one" too.'],
])('the fault of %j reads: %s', (definition, expected) => {
  const { violations } = checkDefinition(definition, { limits: DEFAULT_LIMITS, gate: true });
  const titles = stepTitlesIn(definition);
  expect(violations.map(({ message }) => withStepTitles(message, titles))).toContainEqual(
    expect.stringContaining(expected),
  );
});

test('a quoted value stays as it is, although a step has it as its id', () => {
  const titles = stepTitlesIn(chain(first, second));
  expect(withStepTitles('No row of "one" matches: size is "two"', titles)).toBe(
    'No row of "First" matches: size is "two"',
  );
  expect(namesStep('"two" is not a size that we sell')).toBe(false);
});

test('a step in a loop is named, unless its id could mean another step', () => {
  const message = 'Cannot decide "one": total is absent';
  const loop = nodes.forEach(chain(first));
  expect(withStepTitles(message, stepTitlesIn(chain(loop)))).toContain('"First"');
  expect(withStepTitles(message, stepTitlesIn(chain(named('one', 'Other'), loop)))).toBe(message);
});
