import { parseJson, printJson } from '@penstock/json';
import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { DataKey } from './data-key';
import { parseRedactionPath } from './paths';
import { Redactor } from './redactor';

const X = '[redacted]';
const redacted = (paths, value) => new Redactor(paths).note(value).value(value);

test.each([
  ['a.b', { a: { b: true, c: true }, b: true }, { a: { b: X, c: true }, b: true }],
  ['*.b', { a: { b: true }, c: [{ b: true }] }, { a: { b: X }, c: [{ b: true }] }],
  ['a.*.b', { a: [{ b: true }, { c: true }] }, { a: [{ b: X }, { c: true }] }],
  ['a[*].b', { a: [{ b: true }] }, { a: [{ b: X }] }],
  ['a[1]', { a: [true, true] }, { a: [true, X] }],
  ['**.b', { b: true, a: [[{ b: { c: true } }]] }, { b: X, a: [[{ b: X }]] }],
  ['a.**.b', { b: true, a: { b: true, c: { b: true } } }, { b: true, a: { b: X, c: { b: X } } }],
  ['["x.y"]', { 'x.y': true, x: { y: true } }, { 'x.y': X, x: { y: true } }],
  ['a', { a: null, b: null }, { a: null, b: null }],
])('the path %s', (path, value, expected) => {
  expect(redacted([path], value)).toEqual(expected);
});

test.each([
  '',
  '**',
  '*',
  'card*',
  'a..b',
  '.a',
  'a.',
  '$.a',
  'a, b',
  "'a.b'",
  'a .b',
  'a[b]',
  '***.a',
])('%j is not a path', (text) => expect(parseRedactionPath(text)).toBeUndefined());

test('copies go too, as text, as a number, as a name and inside an object that was redacted whole', () => {
  const value = parseJson(
    '{"card":{"n":4929173650818427123},"a":"4929173650818427123","b":"x4929173650818427123%21","4929173650818427123":1}',
  );
  expect(redacted(['card'], value)).toEqual({ card: X, a: X, b: `x${X}%21`, [X]: 1 });
});

test('a short value goes only where it is a whole word, and never from a name', () => {
  const value = { cvv: 123, same: '123', text: 'cvv 123, order 41234', total: 1234, 123: 'a' };
  expect(redacted(['cvv'], value)).toEqual({
    cvv: X,
    same: X,
    text: `cvv ${X}, order 41234`,
    total: 1234,
    123: 'a',
  });
});

test('a member named __proto__ stays a member', () => {
  expect(printJson(redacted(['*.a'], parseJson('{"__proto__":{"a":true}}')))).toBe(
    `{"__proto__":{"a":"${X}"}}`,
  );
});

test('no noted value is left in a text, however many there are, and nothing else changes', () => {
  const digits = fc.stringMatching(/^\d{6,18}$/);
  fc.assert(
    fc.property(fc.array(digits, { minLength: 1, maxLength: 40 }), (cards) => {
      const value = { cards, text: cards.map((card) => `a${card}b`).join(), other: ['words', 7] };
      const text = cards.map(() => `a${X}b`).join();
      expect(redacted(['cards.*'], value)).toEqual({
        cards: cards.map(() => X),
        text,
        other: value.other,
      });
    }),
    SEEDED,
  );
});

test('what is sealed opens whole, with the values that stand in it, and only under its key', () => {
  const key = new DataKey(Buffer.alloc(32, 1));
  const sealer = new Redactor(['*.card'], { key }).note([
    { card: 'first-card' },
    { card: 'second-card' },
  ]);
  const sealed = sealer.seal('{"copy":"first-card"}');
  expect(sealed).not.toContain('first-card');
  expect(sealer.seal('{"copy":"first-card"}')).toBe(sealed);

  const opener = new Redactor([], { key });
  expect(opener.open(sealed)).toBe('{"copy":"first-card"}');
  expect(opener.values).toEqual(['first-card']);
  expect(() => new Redactor([], { key: new DataKey(Buffer.alloc(32, 2)) }).open(sealed)).toThrow(
    'authenticate',
  );
});

test('a payload that an earlier build sealed still opens', () => {
  const opener = new Redactor([], { key: new DataKey(Buffer.alloc(32, 1)) });
  expect(
    opener.open(
      '~sealed1:B/r4O9mahJu1LxeGcaRkkxbGSwIYhS/lLj09OkZ4sP0EUHEdV3GfVrVyKFa9nGxnM5aboQpMX6AIBsz0wWGJ8w==',
    ),
  ).toBe('{"copy":"first-card"}');
});
