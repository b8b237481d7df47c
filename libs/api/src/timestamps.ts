import { timestampDate, timestampFromDate, type Timestamp } from '@bufbuild/protobuf/wkt';

export function isoOf(timestamp: Timestamp | undefined): string | null {
  return timestamp ? timestampDate(timestamp).toISOString() : null;
}

export function timestampOf(time: Date | string | null | undefined): Timestamp | undefined {
  return time ? timestampFromDate(new Date(time)) : undefined;
}
