import { EXACT_MARK } from './value';

const MARKED_NUMBER = new RegExp(`"${EXACT_MARK}([-+.\\deE]+)"`, 'g');

/**
 * Prints a value with its exact numbers as they were written. NUL and lone surrogates are escaped,
 * so the text is safe in a protobuf string and a Postgres column; unindented, it is one line.
 */
export function printJson(value: unknown, indent?: number): string {
  return unmarked(JSON.stringify(value, undefined, indent));
}

/** Turns the marked strings in printed text back into numbers. */
export function unmarked(text: string): string {
  return text.includes(EXACT_MARK) ? text.replace(MARKED_NUMBER, '$1') : text;
}
