import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { binOf, measureOf } from './histogram';

test('a percentile is within 10% of the true one', () => {
  const durations = fc.array(
    fc.integer({ min: 1, max: 60_000_000 }).map((micros) => micros / 1000),
    { minLength: 1, size: 'large' },
  );
  fc.assert(
    fc.property(durations, (all) => {
      const bins = new Map();
      for (const ms of all) {
        const bin = bins.get(binOf(ms)) ?? {
          bin: binOf(ms),
          count: 0,
          failed: 0,
          rejected: 0,
          totalMs: 0,
        };
        bins.set(bin.bin, { ...bin, count: bin.count + 1, totalMs: bin.totalMs + ms });
      }
      const { p50Ms, p95Ms, p99Ms } = measureOf([...bins.values()]);
      const sorted = all.toSorted((left, right) => left - right);
      for (const [found, share] of [
        [p50Ms, 0.5],
        [p95Ms, 0.95],
        [p99Ms, 0.99],
      ]) {
        expect(Math.abs(found / sorted[Math.ceil(share * all.length) - 1] - 1)).toBeLessThan(0.1);
      }
    }),
    { ...SEEDED, numRuns: 50 },
  );
});

test('equal bins count as one, so a median is never above its 95th percentile', () => {
  const bins = [10.4, 10].map((ms) => ({
    bin: binOf(10),
    count: 10,
    failed: 0,
    rejected: 0,
    totalMs: 10 * ms,
  }));
  expect(measureOf(bins)).toMatchObject({ p50Ms: 10.2, p95Ms: 10.2 });
});
