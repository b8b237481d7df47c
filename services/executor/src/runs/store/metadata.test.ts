import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { including, isIn } from './metadata';

test('ranges hold just the indexes that were put in, in as few pairs as can be', () => {
  const property = fc.property(fc.array(fc.nat(20)), (indexes) => {
    const ranges = indexes.reduce(including, []);
    const all = Array.from({ length: 22 }, (_, index) => index);
    expect(all.filter((index) => isIn(ranges, index))).toEqual(
      all.filter((index) => indexes.includes(index)),
    );
    const starts = new Set(indexes.filter((index) => !indexes.includes(index - 1)));
    expect(ranges).toHaveLength(2 * starts.size);
  });
  fc.assert(property, SEEDED);
});
