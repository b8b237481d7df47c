import { JsonError, parseJson, type Json } from '@penstock/json';

/** Far past what a caller may send, and shallow enough to print. */
const DEEPEST_OUTPUT = 512;

/** Reads what code has serialized, or gives `otherwise`: an author's serde need not write JSON. */
export function readSerialized(text: string, otherwise: Json, maxDepth = DEEPEST_OUTPUT): Json {
  try {
    return parseJson(text || 'null', { maxDepth });
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return otherwise;
  }
}
