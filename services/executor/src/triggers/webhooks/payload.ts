import { invalidField } from '@penstock/api';
import { isJsonObject, JsonError, parseJson, type Json, type JsonObject } from '@penstock/json';
import { payloadTooLarge } from '@penstock/service-kit';
import { decodeText } from '@penstock/service-kit/requests/text';
import { charsetOf, type Limits } from '@penstock/validation';
import { inflate, looksLikeJson } from '../../shared/egress/bodies';
import { formOf } from './forms';

/** A JSON object or a form is the payload. Anything else is kept whole, under `body`. */
export async function payloadOf(
  sent: Buffer,
  header: (name: string) => string,
  limits: Limits,
): Promise<JsonObject> {
  const contentType = header('content-type');
  const bytes = await inflate(sent, header('content-encoding'), limits.maxPayloadBytes);
  if (bytes === 'too large') throw payloadTooLarge('The body', limits.maxPayloadBytes);
  if (bytes === 'corrupt') {
    throw invalidField('', 'The body is not compressed as its Content-Encoding says.');
  }

  const text = decodeText(bytes, charsetOf(contentType));
  const json =
    text !== undefined && looksLikeJson(text, contentType) ? jsonOf(text, limits) : undefined;
  if (json !== undefined) return isJsonObject(json) ? json : { body: json };

  const form = formOf(bytes, contentType);
  if (form) return form;
  return text === undefined
    ? { body: bytes.toString('base64'), encoding: 'base64' }
    : { body: text };
}

/** The JSON in a form whose one field is `payload`, as GitHub and Slack send it. */
export function outOfForm(payload: JsonObject, limits: Limits): JsonObject {
  const { payload: text, ...others } = payload;
  const isForm = typeof text === 'string' && Object.keys(others).length === 0;
  const json = isForm ? jsonOf(text, limits) : undefined;
  return isJsonObject(json) ? json : payload;
}

function jsonOf(text: string, { maxDepth }: Limits): Json | undefined {
  try {
    return parseJson(text, { maxDepth });
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (error.kind === 'depth') throw invalidField('', `The body ${error.message}.`);
    return undefined;
  }
}
