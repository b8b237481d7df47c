import { LosslessJson } from '@penstock/json';
import { ambient } from './host';
import { printed, type JsonFormat } from './payloads';

/** Outside a run, as in a test, each call stands alone. */
function currentFormat(): JsonFormat {
  return ambient.getStore()?.format ?? new LosslessJson();
}

/**
 * Parses JSON as a handler's input is parsed: an integer past 2^53 is a bigint, and a long decimal
 * keeps its digits for `stringifyJson`. Use it in the place of `response.json()`.
 */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller names the type
export function parseJson<T = unknown>(text: string): T {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller names the type
  return currentFormat().parse(text) as T;
}

/**
 * Writes JSON as a handler's output is written: a bigint is a number, and a number that the run has
 * read keeps its digits. Use it in the place of `JSON.stringify` for the body of a request.
 */
export function stringifyJson(value: unknown): string {
  return payloadJson(value, 'The value');
}

/** @internal */
export function payloadJson(value: unknown, what: string): string {
  return printed((each) => currentFormat().print(each), value, what);
}

/** @internal */
export function keptJson(value: unknown, what: string): string {
  return printed((each) => currentFormat().printToKeep(each), value, what);
}
