import type { IndexDocument } from '@penstock/api';
import { readPath } from '@penstock/graph';
import { ExactNumber, isJsonObject, type Json, type JsonObject } from '@penstock/json';

/** Each change of a durable run carries its indexed values, so they must be small. */
const LONGEST_VALUE = 500;

/** Reads a pipeline's index from an input as history will have it, so a redacted value stays out. */
export function indexedValues(index: IndexDocument, input: Json): JsonObject {
  const values: JsonObject = {};
  for (const [name, path] of Object.entries(index)) {
    const value = isJsonObject(input) ? readPath(path, input) : undefined;
    const isPlain =
      value instanceof ExactNumber || (value !== undefined && typeof value !== 'object');
    if (isPlain && String(value).length <= LONGEST_VALUE) values[name] = value;
  }
  return values;
}
