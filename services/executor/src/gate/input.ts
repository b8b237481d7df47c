import { invalidField } from '@penstock/api';
import { isJsonObject, type JsonObject } from '@penstock/json';
import { parsePayload } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';

const NOT_AN_OBJECT = 'The input must be a JSON object.';

/** A run's input in a REST body. It is passed on untouched. */
export const inputSchema = z
  .custom<JsonObject>(isJsonObject, { error: NOT_AN_OBJECT, abort: false })
  .meta({ type: 'object' });

/** A run's input in an RPC. */
export function parseInput(text: string, limits: Limits, field = 'input'): JsonObject {
  const input = parsePayload(text, { field, limits });
  if (!isJsonObject(input)) throw invalidField(field, NOT_AN_OBJECT);
  return input;
}
