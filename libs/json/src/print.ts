import { EXACT_MARK } from './value';

const MARKED_NUMBER = new RegExp(`"${EXACT_MARK}([-+.\\deE]+)"`, 'g');

/**
 * Prints a value with its exact numbers as they were written. NUL and lone surrogates are escaped,
 * so the text is safe in a protobuf string and a Postgres column; unindented, it is one line.
 */
export function printJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, undefined, indent);
  return text.includes(EXACT_MARK) ? text.replace(MARKED_NUMBER, '$1') : text;
}
