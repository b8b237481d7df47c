import { timestampDate, type Timestamp } from '@bufbuild/protobuf/wkt';

export function isoOf(timestamp: Timestamp | undefined): string | null {
  return timestamp ? timestampDate(timestamp).toISOString() : null;
}

/** It is made by hand, since every run has several, and protobuf-es would use reflection for each. */
export function timestampOf(time: Date | string | null | undefined): Timestamp | undefined {
  if (!time) return undefined;
  const ms = typeof time === 'string' ? Date.parse(time) : time.getTime();
  const seconds = Math.floor(ms / 1000);
  const nanos = (ms - 1000 * seconds) * 1e6;
  return { $typeName: 'google.protobuf.Timestamp', seconds: BigInt(seconds), nanos };
}
