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

/** A condition takes at least the first, as in `{"field":"a","op":"eq"}`, and its previews at most the second. */
const BYTES = { shortestCondition: 20, previews: 8192 };

/**
 * No less than the size of what the conditions in a config can find, on any data. Each finds once. A
 * finding holds previews of two values, and names paths that are all somewhere in the conditions.
 * It is not known for a formula, which holds many conditions in few bytes.
 */
export function mostBytesOfFindings(config: Json): number | undefined {
  if (printJson(config).includes('"formula":')) return undefined;
  const { bytes } = measureJson(config);
  return Math.ceil(bytes / BYTES.shortestCondition) * (BYTES.previews + 8 * bytes);
}
