const PERIODS_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The time between two requests at a rate such as `5/s` or `100/10m`, or `undefined` if that is no rate. */
export function intervalMsOf(rate: string): number | undefined {
  const [, count, periods = '1', unit = ''] =
    /^([1-9]\d{0,5})\/([1-9]\d{0,3})?([smhd])$/.exec(rate) ?? [];
  const periodMs = PERIODS_MS[unit];
  return periodMs && (Number(periods) * periodMs) / Number(count);
}
