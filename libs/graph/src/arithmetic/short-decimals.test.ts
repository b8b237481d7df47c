import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { addShort, multiplyShort } from './short-decimals';

const Exact = Decimal.clone({ precision: 1000 });

const decimals = fc
  .tuple(fc.integer({ min: 1, max: 17 }), fc.bigInt(-(10n ** 17n), 10n ** 17n), fc.nat(10))
  .map(([digits, units, places]) => Number(`${units % 10n ** BigInt(digits)}e-${places}`));

test.each([
  ['a sum', addShort, 'plus'],
  ['a product', multiplyShort, 'times'],
])('%s is exact, or is not given', (_, operate, method) => {
  let given = 0;
  const numbers = fc.oneof(
    { arbitrary: decimals, weight: 9 },
    { arbitrary: fc.double(), weight: 1 },
  );
  fc.assert(
    fc.property(numbers, numbers, (left, right) => {
      const result = operate(left, right);
      if (result === undefined) return true;
      given++;
      const exact = new Exact(String(left))[method](String(right));
      return String(result) === exact.toString() && !Object.is(result, -0);
    }),
    { seed: 19, numRuns: 20_000 },
  );
  expect(given).toBeGreaterThan(2000);
});

test('amounts of money take the short way', () => {
  expect([addShort(0.1, 0.2), multiplyShort(3, 83.17), multiplyShort(-1, 0)]).toEqual([
    0.3, 249.51, 0,
  ]);
});
