import { Code } from '@connectrpc/connect';
import { ApiError, invalidField, PAYLOAD_TOO_LARGE } from '@penstock/api';
import { JsonError, parseJson, type Json } from '@penstock/json';
import { formatBytes, type Limits } from '@penstock/validation';

export function payloadTooLarge(what: string, maxBytes: number): ApiError {
  const message = `${what} is larger than the limit of ${formatBytes(maxBytes)}.`;
  return new ApiError(Code.ResourceExhausted, message, { reason: PAYLOAD_TOO_LARGE });
}

export interface PayloadOptions {
  /** The field that holds the text. Empty for a whole REST body. */
  field: string;
  limits: Limits;
}

/** Parses a caller's JSON text, or refuses it with the limit or the fault named. */
export function parsePayload(text: string, { field, limits }: PayloadOptions): Json {
  const what = field === '' ? 'The body' : `The ${field}`;
  if (Buffer.byteLength(text) > limits.maxPayloadBytes) {
    throw payloadTooLarge(what, limits.maxPayloadBytes);
  }
  if (text.trim() === '') throw invalidField(field, `${what} is empty. It must be JSON.`);

  // A REST body wraps its payloads in one more object.
  const maxDepth = field === '' ? limits.maxDepth + 1 : limits.maxDepth;
  try {
    return parseJson(text, { maxDepth });
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    const tooDeep = `is nested deeper than the limit of ${limits.maxDepth} levels`;
    throw invalidField(field, `${what} ${error.kind === 'depth' ? tooDeep : error.message}.`);
  }
}
