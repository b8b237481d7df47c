import { ExactNumber } from '@penstock/json';
import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { equal } from './equality';
import { includes } from './membership';

test('an indexed list gives the same answers as comparing each element', () => {
  const exact = ['-0', '1e21', '1000000000000000000000', '9007199254740993'].map(
    (text) => new ExactNumber(text),
  );
  const value = fc.constantFrom(
    ...exact,
    0,
    7,
    1e21,
    1e-7,
    '7',
    ' 007.0',
    '0.0000001',
    '-0',
    'a',
    'A',
    '',
    null,
    true,
    [7],
    ['7'],
    { a: 'A' },
  );
  fc.assert(
    fc.property(
      fc.array(value, { maxLength: 4 }),
      value,
      fc.boolean(),
      (elements, wanted, ignoreCase) => {
        const list = [...elements, ...Array(16).fill('filler')];
        expect(includes(list, wanted, ignoreCase)).toBe(
          elements.some((each) => equal(each, wanted, ignoreCase)),
        );
      },
    ),
    { ...SEEDED, numRuns: 3000 },
  );
});
