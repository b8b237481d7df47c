import { printJson } from '@penstock/json';
import { interpret, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { checkDefinition } from './definition/check';
import { OPERATORS } from './logic/operators';
import { parsePath, SyntaxFault } from './paths/parse';
import { parseTemplate } from './templates/template';

// Whatever is typed is refused with a reason or runs. Nothing else is thrown, by the check or the run.

const FUZZED = { ...SEEDED, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) };

const PIECES = [
  ...'. [ ] " \' \\ {{ }} { } $ * - _ 0 7 -1 1e9 a order items length é 😀'.split(' '),
  ...'$root $now $event $error $index vars secrets __proto__ constructor 99999999999999999999'.split(
    ' ',
  ),
  ' ',
  '\n',
  '\0',
  '\ud800',
];

const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 8 }),
  fc
    .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 4 })
    .map((names) => names.join('.')),
  fc.string({ unit: 'binary' }),
);
const template = fc
  .array(
    fc.oneof(
      text,
      text.map((path) => `{{${path}}}`),
    ),
    { maxLength: 4 },
  )
  .map((parts) => parts.join(''));

const path = fc.oneof(
  fc.constantFrom('a', 'order', 'order.items', 'order.items.0', 'nothing'),
  text,
);
const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), text);

const { predicate } = fc.letrec((tie) => ({
  predicate: fc.oneof(
    { maxDepth: 3 },
    {
      weight: 6,
      arbitrary: fc.record(
        { field: path, op: fc.constantFrom(...OPERATORS.keys(), 'some', 'like'), value },
        { requiredKeys: ['field', 'op'] },
      ),
    },
    fc.record({ all: fc.array(tie('predicate'), { maxLength: 2 }) }),
    fc.record({ any: fc.array(tie('predicate'), { maxLength: 2 }) }),
    fc.record({ not: tie('predicate') }),
    fc.dictionary(
      fc.constantFrom('field', 'op', 'value', 'valueFrom', 'all', 'not', 'some', 'where'),
      fc.oneof(value, tie('predicate')),
    ),
  ),
}));

const INPUT = { a: '7', é: null, order: { items: [1, { a: [] }, 'x'], length: -1 } };

test.each([
  ['path', parsePath, text],
  ['template', parseTemplate, template],
])('a %s is parsed, or refused as a fault of syntax', (_, parse, arbitrary) => {
  const faultOf = (typed) => {
    try {
      return parse(typed) && undefined;
    } catch (error) {
      return error instanceof SyntaxFault && error.message !== '' ? undefined : error;
    }
  };
  fc.assert(
    fc.property(arbitrary, (typed) => {
      expect(faultOf(typed)).toBeUndefined();
    }),
    FUZZED,
  );
});

test.each([
  [
    'paths',
    fc.tuple(path, path).map(([target, from]) => ['transform', { set: [{ target, from }] }]),
  ],
  ['templates', template.map((message) => ['fail', { message }])],
  ['predicates', predicate.map((conditions) => ['if', { conditions }])],
])('a node with any %s is refused by the check, or runs', async (_, arbitrary) => {
  let accepted = 0;
  const property = fc.asyncProperty(arbitrary, async ([type, config]) => {
    const definition = JSON.parse(printJson({ nodes: [{ id: 'node', type, config }] }));
    const { violations } = checkDefinition(definition);
    if (violations.length > 0) return violations.every(({ path: at, message }) => at && message);
    accepted++;
    const { steps } = await interpret(definition, INPUT);
    return steps.length === 1 && Object.keys(Object.prototype).length === 0;
  });
  await fc.assert(property, FUZZED);
  expect(accepted).toBeGreaterThan(FUZZED.numRuns / 20);
});
