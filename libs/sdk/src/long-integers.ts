import { copyOriginals } from '@penstock/json';
import type { z } from 'zod';

// An integer past 2^53 reaches code as a bigint. A schema that takes no bigint in that place is
// given the digits as a string, or a number if it asks for one and a double prints the same digits.

const ABOUT_TYPES = new Set(['invalid_type', 'invalid_union', 'invalid_value']);

/** As `schema.safeParse`, for a value that may hold long integers. */
export function safeParse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): z.ZodSafeParseResult<z.output<Schema>> {
  const first = schema.safeParse(value);
  const adapted = adaptedTo(first, value);
  return withOriginals(adapted === value ? first : schema.safeParse(adapted), value);
}

/** As `schema.safeParseAsync`, for a value that may hold long integers. */
export async function safeParseAsync<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): Promise<z.ZodSafeParseResult<z.output<Schema>>> {
  const first = await schema.safeParseAsync(value);
  const adapted = adaptedTo(first, value);
  return withOriginals(adapted === value ? first : await schema.safeParseAsync(adapted), value);
}

function withOriginals<T>(result: z.ZodSafeParseResult<T>, value: unknown) {
  if (result.success) copyOriginals(value, result.data);
  return result;
}

/** Gives the value itself if no issue is about a bigint. */
function adaptedTo({ error }: z.ZodSafeParseResult<unknown>, value: unknown): unknown {
  if (!error) return value;
  const refused = new Map(
    error.issues.map((issue) => [JSON.stringify(issue.path.map(String)), issue]),
  );

  const adapt = (part: unknown, path: string[], above?: z.core.$ZodIssue): unknown => {
    const issue = refused.get(JSON.stringify(path)) ?? above;
    if (typeof part === 'bigint') return issue ? standInFor(part, issue) : part;
    if (!isPlainData(part)) return part;
    // A union reports one issue for all that it holds.
    const inherited = issue?.code === 'invalid_union' ? issue : undefined;
    const members = Object.entries(part).map(
      ([name, member]) => [name, adapt(member, [...path, name], inherited)] as const,
    );
    if (members.every(([name, member]) => Object.is(member, Reflect.get(part, name)))) return part;
    return Array.isArray(part) ? members.map(([, member]) => member) : Object.fromEntries(members);
  };
  return adapt(value, []);
}

function standInFor(integer: bigint, issue: z.core.$ZodIssue): unknown {
  if (!ABOUT_TYPES.has(issue.code)) return integer;
  const digits = String(integer);
  if (issue.code !== 'invalid_type' || issue.expected !== 'number') return digits;
  return String(Number(digits)) === digits ? Number(digits) : integer;
}

function isPlainData(value: unknown): value is object {
  return Array.isArray(value) || Object.prototype.toString.call(value) === '[object Object]';
}
