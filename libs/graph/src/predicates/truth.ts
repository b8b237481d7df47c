import type { Json } from '@penstock/json';

/** `unknown` keeps a malformed value from slipping through a rule. */
export type Truth = boolean | 'unknown';

/** One condition that decided a predicate, with the values that it saw. */
export type Finding = {
  field: string;
  op: string;
  /** The other side, or null. Like `actual`, it is shortened if it is large. */
  value: Json;
  actual: Json;
  result: Truth;
  /** Why the result is unknown. */
  why?: string;
};
