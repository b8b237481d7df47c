import { isJsonObject, measureJson, printJson, type Json } from '@penstock/json';

const PREVIEW_BYTES = 200;

/** A value that is small enough to record: itself, or a few words about it. */
export function preview(value: Json | undefined): Json {
  if (value === undefined) return null;
  if (typeof value === 'string') return shorten(value);
  if (typeof value !== 'object' || value === null) return value;
  if (measureJson(value, PREVIEW_BYTES).bytes <= PREVIEW_BYTES) return value;
  if (Array.isArray(value)) return `(a list of ${value.length})`;
  return isJsonObject(value) ? '(a large object)' : shorten(value.text);
}

/** A value as a message shows it. */
export function describe(value: Json | undefined): string {
  return value === undefined || value === null ? 'missing' : printJson(preview(value));
}

function shorten(text: string): string {
  return text.length > PREVIEW_BYTES ? `${text.slice(0, PREVIEW_BYTES).toWellFormed()}…` : text;
}
