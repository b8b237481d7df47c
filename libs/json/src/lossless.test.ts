import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { LosslessJson, parsePlain, printPlain } from '.';

const ID = '820982911946154508';
const AMOUNT = '12345678901234567.89';

function passed(text, change) {
  const json = new LosslessJson();
  return json.print(change(json.parse(text)));
}

test('every integer past 2^53 is a bigint, and any other number is a double', () => {
  const text = `[${ID},820982911946154500,-9007199254740992,9007199254740991,${AMOUNT},1e21]`;
  expect(new LosslessJson().parse(text)).toEqual([
    820982911946154508n,
    820982911946154500n,
    -9007199254740992n,
    9007199254740991,
    12345678901234568,
    1e21,
  ]);
});

test.each([
  ['alone', AMOUNT, (amount) => [amount], `[${AMOUNT}]`],
  [
    'renamed',
    `{"id":${ID},"a":${AMOUNT}}`,
    ({ id, a }) => ({ b: a, c: id }),
    `{"b":${AMOUNT},"c":${ID}}`,
  ],
  [
    'beside its string',
    `{"a":${ID},"b":"${ID}"}`,
    ({ a, b }) => [b, a, `${a}`],
    `["${ID}",${ID},"${ID}"]`,
  ],
  [
    'changed',
    `{"a":${AMOUNT}}`,
    (all) => Object.assign(all, { a: all.a / 4 }),
    '{"a":3086419725308642}',
  ],
  [
    "beside the code's own equal double",
    '{"wei":1.000000000000000001}',
    (all) => ({ ...all, count: 1 }),
    '{"wei":1.000000000000000001,"count":1}',
  ],
  [
    'beside another with the same double',
    `{"a":${AMOUNT},"b":12345678901234567.88}`,
    (all) => ({ ...all }),
    `{"a":${AMOUNT},"b":12345678901234567.88}`,
  ],
  [
    'that cannot be told from another',
    '[{"a":1.000000000000000001},{"a":1}]',
    (all) => all.map(({ a }) => ({ a })),
    '[{"a":1},{"a":1}]',
  ],
  ['out of range', '{"a":1e400,"b":-0}', (all) => ({ ...all }), '{"a":1e400,"b":-0}'],
])('a number %s', (_, text, change, expected) => {
  expect(passed(text, change)).toBe(expected);
});

test('a document that is passed on whole keeps every number, however alike they are', () => {
  const number = fc.stringMatching(/^-?[1-9]0{0,18}[01](\.0{15,18}[12])?$/);
  const documents = fc.array(fc.tuple(number, number), { maxLength: 8 });
  fc.assert(
    fc.property(documents, (pairs) => {
      const text = `[${pairs.map(([a, b]) => `{"a":${a},"__proto__":[${b}]}`).join()}]`;
      expect(passed(text, (all) => all)).toBe(text);
      expect(printPlain(parsePlain(text))).toBe(text);
    }),
    SEEDED,
  );
});

test("code's own large double comes back as a double, and leaves as an integer", () => {
  const json = new LosslessJson();
  const kept = json.parse(json.printToKeep({ nanoseconds: 1.7e18, id: 1700000000000000000n }));
  expect(kept).toEqual({ nanoseconds: 1.7e18, id: 1700000000000000000n });
  expect(json.print(kept)).toBe('{"nanoseconds":1700000000000000000,"id":1700000000000000000}');
});

test("an inner reader knows the outer one's numbers, and adds none to them", () => {
  const outer = new LosslessJson();
  const inner = new LosslessJson(outer);
  const numbers = [outer.parse(AMOUNT), inner.parse('98765432109876543.21')];
  expect(inner.print(numbers)).toBe(`[${AMOUNT},98765432109876543.21]`);
  expect(outer.print(numbers)).toBe(`[${AMOUNT},98765432109876540]`);
});
