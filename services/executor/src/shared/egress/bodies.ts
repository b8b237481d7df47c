import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';

const INFLATERS = new Map([
  ['gzip', promisify(unzip)],
  ['x-gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);

/** Undoes a body's `Content-Encoding`, or says why it cannot. */
export async function inflate(
  bytes: Buffer,
  contentEncoding: string,
  maxOutputLength: number,
): Promise<Buffer | 'too large' | 'corrupt'> {
  const inflater = INFLATERS.get(contentEncoding.toLowerCase());
  if (!inflater || bytes.length === 0) return bytes;
  try {
    return await inflater(bytes, { maxOutputLength });
  } catch (error) {
    return error instanceof RangeError ? 'too large' : 'corrupt';
  }
}

/**
 * An object or a list is JSON under any content type. A bare `123` is, only if it is labelled so.
 */
export function looksLikeJson(text: string, contentType: string): boolean {
  return /json/i.test(contentType) || /^\s*[[{]/.test(text);
}
