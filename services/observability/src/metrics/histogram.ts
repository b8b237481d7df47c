/** Each bin is 9% wider than the one before, which bounds a percentile's error. */
const BINS_PER_DOUBLING = 8;

export interface Bin {
  bin: number;
  count: number;
  failed: number;
  totalMs: number;
}

/** Bin 0 holds all durations of a microsecond or less. */
export function binOf(durationMs: number): number {
  return Math.ceil(Math.log2(Math.max(1, durationMs * 1000)) * BINS_PER_DOUBLING);
}

/** Counts and percentiles of some bins, in any order. A percentile is the mean of its bin. */
export function measureOf(bins: Bin[]) {
  const sorted = bins.toSorted((left, right) => left.bin - right.bin);
  const count = bins.reduce((sum, bin) => sum + bin.count, 0);
  const failed = bins.reduce((sum, bin) => sum + bin.failed, 0);

  const percentile = (share: number) => {
    let rank = Math.ceil(share * count);
    const found = sorted.find((bin) => (rank -= bin.count) <= 0);
    return found ? Number((found.totalMs / found.count).toPrecision(3)) : 0;
  };
  return {
    count: BigInt(count),
    failed: BigInt(failed),
    failureRate: count === 0 ? 0 : failed / count,
    p50Ms: percentile(0.5),
    p95Ms: percentile(0.95),
    p99Ms: percentile(0.99),
  };
}
