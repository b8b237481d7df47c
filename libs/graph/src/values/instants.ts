import type { Json } from '@penstock/json';

const ISO_8601 =
  /^(?<date>\d{4}-\d\d-\d\d)(?:[T ](?<time>\d\d:\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?(?:Z|(?<hours>[+-]\d\d)(?::?(?<minutes>\d\d))?)?)?$/i;

/** The fraction is kept as digits, since databases send finer times than a `Date` holds. */
export interface Instant {
  wholeSecondMs: number;
  fraction: string;
}

/** Reads an ISO 8601 date or instant. No offset means UTC, and a bare date is its midnight. */
export function asInstant(value: Json): Instant | undefined {
  const parts = typeof value === 'string' ? ISO_8601.exec(value)?.groups : undefined;
  if (!parts?.date) return undefined;
  const { date, time = '00:00', second = '00', fraction = '' } = parts;
  const { hours = '+00', minutes = '00' } = parts;

  const wholeSecondMs = Date.parse(`${date}T${time}:${second}${hours}:${minutes}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(wholeSecondMs) || !new Date(date).toISOString().startsWith(date)) {
    return undefined;
  }
  return { wholeSecondMs, fraction };
}

export function compareInstants(left: Instant, right: Instant): number {
  if (left.wholeSecondMs !== right.wholeSecondMs) return left.wholeSecondMs - right.wholeSecondMs;
  const width = Math.max(left.fraction.length, right.fraction.length);
  const leftDigits = left.fraction.padEnd(width, '0');
  const rightDigits = right.fraction.padEnd(width, '0');
  if (leftDigits === rightDigits) return 0;
  return leftDigits < rightDigits ? -1 : 1;
}

const DAY_MS = 86_400_000;

/** Reads a date with no time, such as `2027-03-01`, as the number of days since 1970. */
export function asDay(value: Json): number | undefined {
  const instant = typeof value === 'string' && value.length === 10 ? asInstant(value) : undefined;
  return instant && instant.wholeSecondMs / DAY_MS;
}

export function dateOfDay(day: number): string {
  return new Date(day * DAY_MS).toISOString().replace(/T.*/, '');
}
