import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js';

/** The Encoding standard can read these, and not write them. */
const READ_ONLY_ENCODINGS = new Set(['utf-16le', 'utf-16be', 'replacement']);

/** The content type that each type of body is sent under, unless the node names another. */
export const CONTENT_TYPES = {
  json: 'application/json',
  form: 'application/x-www-form-urlencoded',
  xml: 'application/xml; charset=utf-8',
  text: 'text/plain; charset=utf-8',
};

export type BodyType = keyof typeof CONTENT_TYPES;

/** A content type without its parameters, in lower case. */
export function mediaTypeOf(contentType: string): string {
  return contentType.replace(/;.*/s, '').trim().toLowerCase();
}

export function canSendCharset(charset: string): boolean {
  const encoding = normalizeEncoding(charset);
  return encoding !== null && !READ_ONLY_ENCODINGS.has(encoding);
}

/** The type of body that a content type announces. One that has no structure we know is text. */
export function bodyTypeOf(contentType: string): BodyType {
  const mediaType = mediaTypeOf(contentType);
  if (mediaType === CONTENT_TYPES.form) return 'form';
  if (/[/+]xml$/.test(mediaType)) return 'xml';
  // The exceptions hold a series of JSON documents.
  return /json/.test(mediaType) && !/ndjson|jsonl|json-seq/.test(mediaType) ? 'json' : 'text';
}
