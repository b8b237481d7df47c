import { measureJson, printJson, type Json } from '@penstock/json';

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
  /** Set where a formula met an absent or unusable value: the class with which a source would fail. */
  errorClass?: string;
};

/**
 * The size of the shortest condition, such as `{"field":"a","op":"eq"}`, and the most that the
 * previews in one finding can take.
 */
const BYTES = { shortestCondition: 20, previews: 8192 };

/**
 * An upper bound on the size of the findings that the conditions in a config can give, on any data.
 * Each condition gives one finding, which holds previews of two values and names only paths from
 * the config. There is no bound for a formula, which holds many conditions in few bytes.
 */
export function mostBytesOfFindings(config: Json): number | undefined {
  if (printJson(config).includes('"formula":')) return undefined;
  const { bytes } = measureJson(config);
  return Math.ceil(bytes / BYTES.shortestCondition) * (BYTES.previews + 8 * bytes);
}
