import type { Duration } from '@restatedev/restate-sdk';

const MS_PER_UNIT = {
  milliseconds: 1,
  seconds: 1000,
  minutes: 60_000,
  hours: 3_600_000,
  days: 86_400_000,
};

export function millisecondsOf(duration: Duration | number): number {
  if (typeof duration === 'number') return Math.round(duration);
  const parts = Object.entries(MS_PER_UNIT).map(
    ([unit, ms]) => ms * (Reflect.get(duration, unit) ?? 0),
  );
  return Math.round(parts.reduce((sum, ms) => sum + ms));
}
