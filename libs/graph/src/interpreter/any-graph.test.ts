import { parseJson, printJson } from '@penstock/json';
import { interpret, random, SEEDED } from '@penstock/test-harness';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { checkDefinition, definitionJsonSchema } from '..';

const { data, definition } = random;
const options = { variables: { V: 'https://erp.example/v1/' }, limits: { maxSteps: 60 } };
const isAccepted = (graph) => checkDefinition(parseJson(printJson(graph))).violations.length === 0;

async function expectOrderlyRun(graph, input) {
  const run = await interpret(graph, input, options);
  const failed = run.status === 'FAILED';
  expect(run.reasons.length > 0).toBe(failed);
  expect(run.errorClass !== null).toBe(failed);
  const errors = failed ? run.steps.flatMap(({ error }) => error?.split('; ')[0] ?? []) : [];
  // A rule set gives each violation as a reason of its own.
  for (const error of errors) expect(run.reasons.join('; ')).toContain(error);
  expect(run.steps.length).toBeLessThanOrEqual(60);
  expect(printJson(parseJson(printJson(run.output)))).toBe(printJson(run.output));
}

test('any definition that the save checks accept runs without an internal error', () =>
  fc.assert(fc.asyncProperty(definition.filter(isAccepted), data, expectOrderlyRun), {
    ...SEEDED,
    numRuns: 600,
  }));

/** Replaces the value at one place in a definition, or removes it. */
function damaged(graph, place, replacement) {
  const copy = parseJson(printJson(graph));
  const slots = [];
  const collect = (parent) => {
    for (const [name, child] of Object.entries(parent)) {
      slots.push([parent, name]);
      if (Array.isArray(child) || child?.constructor === Object) collect(child);
    }
  };
  collect(copy);
  const [parent, name] = slots[place % slots.length];
  parent[name] = replacement;
  return copy;
}

test('a damaged definition is refused or runs, and never breaks the checks', () => {
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, '{{', '', [], {}),
  );
  return fc.assert(
    fc.asyncProperty(definition, fc.nat(), junk, data, async (graph, place, replacement, input) => {
      const broken = damaged(graph, place, replacement);
      const { violations } = checkDefinition(parseJson(printJson(broken)));
      expect(violations.every(({ message }) => message !== '')).toBe(true);
      if (violations.length === 0) await expectOrderlyRun(broken, input);
    }),
    { ...SEEDED, numRuns: 600 },
  );
});

test('the published JSON Schema takes what the save checks take, and knows the names', () => {
  const fits = new Ajv2020({ validateFormats: false }).compile(definitionJsonSchema());
  fc.assert(
    fc.property(definition.filter(isAccepted), (graph) => {
      expect(fits(JSON.parse(printJson(graph)))).toBe(true);
    }),
    { ...SEEDED, numRuns: 100 },
  );
  expect(fits({ nodes: [{ id: 'a', type: 'fail', config: { mesage: 'm' } }] })).toBe(false);
  expect(fits({ nodes: [{ id: 'a', type: 'validate' }] })).toBe(false);
});
