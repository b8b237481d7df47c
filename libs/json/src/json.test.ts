import { payloadText, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { ExactNumber, measureJson, mostBytesOf, parseJson, printJson } from '.';

test('any payload is printed as it was written', () => {
  fc.assert(
    fc.property(payloadText, (text) => {
      expect(printJson(parseJson(text))).toBe(text);
    }),
    SEEDED,
  );
});

test('the measure of a payload is the size of its text', () => {
  fc.assert(
    fc.property(payloadText, (text) => {
      expect(measureJson(parseJson(text)).bytes).toBe(Buffer.byteLength(text));
      expect(mostBytesOf(parseJson(text), Infinity)).toBeGreaterThanOrEqual(
        Buffer.byteLength(text),
      );
    }),
    SEEDED,
  );
});

test.each([
  ['100.0', 100],
  ['1e3', 1000],
  ['-1.50', -1.5],
  ['0.30000000000000004', 0.30000000000000004],
  ['9007199254740992', 2 ** 53],
  ['9007199254740993', new ExactNumber('9007199254740993')],
  ['1000000000000000000000', new ExactNumber('1000000000000000000000')],
  ['0.10000000000000000001', new ExactNumber('0.10000000000000000001')],
  ['1e-400', new ExactNumber('1e-400')],
])('%s is a double only if that loses nothing', (text, value) => {
  expect(parseJson(text)).toStrictEqual(value);
});

test('a member named twice keeps its last value', () => {
  expect(printJson(parseJson('{"a":12345678901234567890,"a":2}'))).toBe('{"a":2}');
});

test('a member named __proto__ changes no prototype', () => {
  const value = parseJson('{"__proto__":{"admin":true},"id":12345678901234567890}');
  expect(Object.keys(value)).toEqual(['__proto__', 'id']);
  expect(value.admin).toBeUndefined();
});

test.each(['{12345678901234567890:1}', '[012345678901234567890]', '[1,]', '"open', '', '[-]'])(
  '%j is refused',
  (text) => expect(() => parseJson(text)).toThrow('is not valid JSON'),
);

test('a syntax error names its line and column', () => {
  expect(() => parseJson('{\n  "a": 1,\n}')).toThrow('line 3, column 1');
});

const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

test('depth is limited, and brackets in strings do not count', () => {
  expect(measureJson(parseJson(nested(128), { maxDepth: 128 })).depth).toBe(128);
  expect(() => parseJson(nested(129), { maxDepth: 128 })).toThrow('limit of 128 levels');
  expect(parseJson('["[[\\"[["]', { maxDepth: 1 })).toEqual(['[["[[']);
});

test('measuring stops at the limit, however much a value shares', () => {
  let value = ['x'];
  for (let doubling = 0; doubling < 100; doubling++) value = [value, value];
  expect(measureJson(value, 1000).bytes).toBeGreaterThan(1000);
  expect(mostBytesOf(value, 1000)).toBeGreaterThan(1000);
});
