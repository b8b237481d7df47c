import { parse as parseQuery } from 'node:querystring';
import type { Json, JsonObject } from '@penstock/json';
import { decodeText } from '../egress/bodies';

/**
 * A form's fields, with a repeated one as a list. `undefined` if it is no form, or cannot be read.
 */
export async function formOf(bytes: Buffer, contentType: string): Promise<JsonObject | undefined> {
  if (/^application\/x-www-form-urlencoded/i.test(contentType)) {
    return urlEncoded(bytes, contentType);
  }
  return /^multipart\/form-data/i.test(contentType) ? multipart(bytes, contentType) : undefined;
}

/** Its escapes are bytes in the charset that the request declares. */
function urlEncoded(bytes: Buffer, contentType: string): JsonObject | undefined {
  let isText = true;
  const decodeURIComponent = (escaped: string) => {
    const raw = escaped.replace(/%([\da-f]{2})/gi, (_, hex) =>
      String.fromCharCode(Number.parseInt(hex, 16)),
    );
    const text = decodeText(Buffer.from(raw, 'latin1'), contentType);
    isText &&= text !== undefined;
    return text ?? '';
  };
  const fields = parseQuery(bytes.toString('latin1'), '&', '=', { maxKeys: 0, decodeURIComponent });
  const members = Object.entries(fields).map(([name, value = '']) => [name, value]);
  return isText ? Object.fromEntries(members) : undefined;
}

async function multipart(bytes: Buffer, contentType: string): Promise<JsonObject | undefined> {
  const reading = new Response(new Uint8Array(bytes), {
    headers: { 'content-type': contentType },
  }).formData();
  const form = await reading.catch(() => undefined);
  if (!form) return undefined;

  const fields = new Map<string, Json[]>();
  for (const [name, value] of form) {
    // The reader takes every field for UTF-8, and would mend one that is not without a word.
    if (typeof value === 'string' && value.includes('\ufffd')) return undefined;
    const values = fields.get(name) ?? [];
    fields.set(name, values);
    values.push(typeof value === 'string' ? value : await fileOf(value));
  }
  return Object.fromEntries(
    [...fields].map(([name, all]) => [name, all.length > 1 ? all : (all[0] ?? null)]),
  );
}

async function fileOf(file: File): Promise<JsonObject> {
  const body = Buffer.from(await file.arrayBuffer()).toString('base64');
  return { filename: file.name, type: file.type, body, encoding: 'base64' };
}
