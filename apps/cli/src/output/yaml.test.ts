import { parseJson, printJson } from '@penstock/json';
import { parseYaml } from '@penstock/json/yaml';
import { payloadText, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { printYaml, rewriteYaml } from './yaml';

const readBack = (yaml) => printJson(parseYaml(Buffer.from(yaml).toString()).value);

const AMBIGUOUS = [
  ['no', 'null', '~', '', '007', '1e3', '0x1F', '0o7', '.5', '1_000', '12:30', '2027-03-01'],
  ['<<', '=', '{{a}}', '*a', '&a', '!a', '# a', '- a', 'a: b', '---', '...', '%', '? ', "'", '|'],
  [' ', '\n', '\r\n', '\t', '\u0085', '\u2028', '\ufeff', '\u00a0', 'a'],
].flat();

test('any value is read back as it was printed', () => {
  fc.assert(
    fc.property(payloadText, (text) => {
      expect(readBack(printYaml(parseJson(text)))).toBe(text);
    }),
    SEEDED,
  );
});

test('text that YAML could take for something else stays text, as a value and as a name', () => {
  const text = fc.string({ unit: fc.constantFrom(...AMBIGUOUS), maxLength: 5 });
  fc.assert(
    fc.property(text, (each) => {
      const value = { [each]: { list: [each], value: each } };
      expect(readBack(printYaml(value))).toBe(printJson(value));
    }),
    { ...SEEDED, numRuns: 3000, examples: AMBIGUOUS.map((each) => [each]) },
  );
});

const rewrite = (text, json) => rewriteYaml(text, parseYaml(text).value, parseJson(json));

test('a rewrite keeps the comments, layout and digits of what stays', () => {
  const text = `# Why
id: 1234567890123456789 # Theirs
gone: 1
nodes:
  - { id: a, limit: 1.50 }
  # The second
  - id: b
    limit: 2 # Agreed
`;
  const after =
    '{"id":1234567890123456789,"nodes":[{"id":"c"},{"id":"a","limit":1.5},{"id":"b","limit":"no"}]}';
  expect(rewrite(text, after)).toBe(`# Why
id: 1234567890123456789 # Theirs
nodes:
  - { id: c }
  - { id: a, limit: 1.50 }
  # The second
  - id: b
    limit: "no" # Agreed
`);
});

test.each(['{"a":{"x":2},"b":{"x":1},"c":{"x":1}}', '{"b":{"x":1}}', '{"a":{"x":1},"c":{}}'])(
  'a rewrite of a file with anchors gives %s',
  (after) => {
    expect(readBack(rewrite('a: &a { x: 1 }\nb: *a\nc: { <<: *a }', after))).toBe(after);
  },
);
