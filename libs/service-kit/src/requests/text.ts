import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';

/**
 * Turns bytes into text as the WHATWG Encoding standard says: a byte order mark decides, and
 * otherwise the charset does. Gives `undefined` if the bytes are not text in that encoding, so that
 * no character is ever replaced in silence. Node's own `TextDecoder` misreads windows-1252.
 */
export function decodeText(bytes: Uint8Array, charset = 'utf-8'): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? charset, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
