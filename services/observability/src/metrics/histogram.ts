/** Each bin is 9% wider than the one before, which bounds a percentile's error. */
const BINS_PER_DOUBLING = 8;

export interface Bin {
  bin: number;
  count: number;
  failed: number;
  rejected: number;
  totalMs: number;
}

/** Bin 0 holds all durations of a microsecond or less. */
export function binOf(durationMs: number): number {
  return Math.ceil(Math.log2(Math.max(1, durationMs * 1000)) * BINS_PER_DOUBLING);
}

/** Counts and percentiles of some bins, in any order. A percentile is the mean of its bin. */
export function measureOf(bins: Bin[]) {
  // Bins of the same width from several hours or pipelines have different means, and count as one.
  const sorted = groupsOf(bins, 'bin')
    .toSorted(([left], [right]) => left - right)
    .map(([, same]) => ({
      count: same.reduce((sum, bin) => sum + bin.count, 0),
      totalMs: same.reduce((sum, bin) => sum + bin.totalMs, 0),
    }));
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
    rejected: BigInt(bins.reduce((sum, bin) => sum + bin.rejected, 0)),
    failureRate: count === 0 ? 0 : failed / count,
    p50Ms: percentile(0.5),
    p95Ms: percentile(0.95),
    p99Ms: percentile(0.99),
  };
}

/** In the order in which each value of `key` first comes. */
export function groupsOf<Each extends Bin, Key extends keyof Each>(bins: Each[], key: Key) {
  const groups = new Map<Each[Key], Each[]>();
  for (const bin of bins) {
    const group = groups.get(bin[key]) ?? [];
    groups.set(bin[key], group);
    group.push(bin);
  }
  return [...groups];
}
