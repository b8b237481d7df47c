import { parse as parseQuery } from 'node:querystring';
import type { Json, JsonObject } from '@penstock/json';
import { decodeText } from '@penstock/service-kit/requests/text';
import { charsetOf } from '@penstock/validation';
import {
  getMultipartBoundary,
  MultipartParseError,
  parseMultipart,
  type MultipartPart,
} from '@remix-run/multipart-parser';

/** The body as a whole is within the payload limit already. */
const NO_LIMITS = { maxFileSize: Infinity, maxParts: Infinity };

/**
 * A form's fields, with a repeated one as a list. `undefined` if it is no form, or cannot be read.
 */
export function formOf(bytes: Buffer, contentType: string): JsonObject | undefined {
  if (/^application\/x-www-form-urlencoded/i.test(contentType)) {
    return urlEncoded(bytes, charsetOf(contentType));
  }
  return /^multipart\/form-data/i.test(contentType) ? multipart(bytes, contentType) : undefined;
}

/** Its escapes are bytes in the charset that the request declares. */
function urlEncoded(bytes: Buffer, charset: string | undefined): JsonObject | undefined {
  let isText = true;
  const decodeURIComponent = (escaped: string) => {
    const raw = escaped.replace(/%([\da-f]{2})/gi, (_, hex) =>
      String.fromCharCode(Number.parseInt(hex, 16)),
    );
    const text = decodeText(Buffer.from(raw, 'latin1'), charset);
    isText &&= text !== undefined;
    return text ?? '';
  };
  const fields = parseQuery(bytes.toString('latin1'), '&', '=', { maxKeys: 0, decodeURIComponent });
  const members = Object.entries(fields).map(([name, value = '']) => [name, value]);
  return isText ? Object.fromEntries(members) : undefined;
}

/** A field is in the charset of its own part, or else in that of the request. */
function multipart(bytes: Buffer, contentType: string): JsonObject | undefined {
  const parts = partsOf(bytes, contentType);
  if (!parts) return undefined;

  const fields = new Map<string, Json[]>();
  for (const part of parts) {
    const { name, filename } = part;
    const charset = charsetOf(part.headers['content-type'] ?? '') ?? charsetOf(contentType);
    const value = filename === undefined ? decodeText(part.bytes, charset) : fileOf(filename, part);
    if (name === undefined || value === undefined) return undefined;
    const values = fields.get(name) ?? [];
    fields.set(name, values);
    values.push(value);
  }
  return Object.fromEntries(
    [...fields].map(([name, all]) => [name, all.length > 1 ? all : (all[0] ?? null)]),
  );
}

function partsOf(bytes: Buffer, contentType: string): MultipartPart[] | undefined {
  const boundary = getMultipartBoundary(contentType);
  try {
    return boundary ? [...parseMultipart(bytes, { boundary, ...NO_LIMITS })] : undefined;
  } catch (error) {
    if (error instanceof MultipartParseError) return undefined;
    throw error;
  }
}

function fileOf(filename: string, { headers, bytes }: MultipartPart): JsonObject {
  const type = headers['content-type']?.toLowerCase() ?? 'text/plain';
  return { filename, type, body: Buffer.from(bytes).toString('base64'), encoding: 'base64' };
}
