import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/**
 * Turns bytes into text as the WHATWG Encoding standard says: a byte order mark decides, and
 * otherwise the charset does. Gives `undefined` if the bytes are not text in that encoding, so that
 * no character is ever replaced in silence. Node's own `TextDecoder` misreads windows-1252.
 */
export function decodeText(bytes: Uint8Array, charset = 'utf-8'): string | undefined {
  try {
    const encoding = getBOMEncoding(bytes) ?? charset;
    return (encoding === 'utf-8' ? UTF8 : new TextDecoder(encoding, { fatal: true })).decode(bytes);
  } catch {
    return undefined;
  }
}
