import { TerminalError } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { safeParse } from './long-integers';
import { plainFormat, printed } from './payloads';

/** For a helper's options, in which a bigint names something, and becomes a string of its digits. */
export function jsonOf(value: unknown, what: string): string {
  return printed((each) => plainFormat.print(each), value, what);
}

const MOST_ISSUES = 10;

export function issuesOf({ issues }: z.core.$ZodError): string {
  return issues
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) =>
      path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
    )
    .join('; ');
}

/** Trying again would not help a value that does not fit, so that is terminal. */
export function fitting<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = safeParse(schema, value);
  if (result.success) return result.data;
  throw new TerminalError(`${what} is wrong. ${issuesOf(result.error)}`, { errorCode: 400 });
}

export function defOf<Part extends { _zod: { def: unknown } }>(part: Part): Part['_zod']['def'] {
  // oxlint-disable-next-line no-underscore-dangle -- where Zod has libraries read its schemas
  return part._zod.def;
}
