import { parse as parseQuery } from 'node:querystring';
import { invalidField } from '@penstock/api';
import type { Limits } from '@penstock/graph';
import { isJsonObject, JsonError, parseJson, type Json, type JsonObject } from '@penstock/json';
import { decodeText, looksLikeJson } from '../egress/bodies';

/** A JSON object or a form is the payload. Anything else is kept whole, under `body`. */
export function payloadOf(bytes: Buffer, contentType: string, limits: Limits): JsonObject {
  const text = decodeText(bytes, contentType);
  if (text === undefined) return { body: bytes.toString('base64'), encoding: 'base64' };

  const json = looksLikeJson(text, contentType) ? jsonOf(text, limits) : undefined;
  if (json !== undefined) return isJsonObject(json) ? json : { body: json };
  const isForm = /^application\/x-www-form-urlencoded/i.test(contentType);
  return (isForm && formOf(text)) || { body: text };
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

/** A field that is repeated is a list. Gives `undefined` if an escape is not UTF-8. */
function formOf(text: string): JsonObject | undefined {
  const fields = Object.entries(parseQuery(text, '&', '=', { maxKeys: 0 }));
  const isDamaged = !/\ufffd|%ef%bf%bd/i.test(text) && JSON.stringify(fields).includes('\ufffd');
  return isDamaged
    ? undefined
    : Object.fromEntries(fields.map(([name, value = '']) => [name, value]));
}
