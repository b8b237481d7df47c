import type { Json } from '@penstock/json';

const TIME_OF_DAY = /^([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/;

/** Reads `HH:MM` or `HH:MM:SS` as the seconds since midnight. */
export function asTimeOfDay(value: Json): number | undefined {
  const match = typeof value === 'string' ? TIME_OF_DAY.exec(value) : null;
  if (!match) return undefined;
  const [, hours, minutes, seconds = '0'] = match;
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
}
