import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto';

/** No JSON text begins like this. Journals hold it, so it must not change. */
const PREFIX = '~sealed1:';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const LINE_BREAK = 0x0a;

/** A payload, with the redacted values that stand in it. Whoever opens it goes on redacting those. */
export interface Contents {
  bytes: Uint8Array;
  values: string[];
}

export function isSealed(payload: string | Uint8Array): boolean {
  const start =
    typeof payload === 'string'
      ? payload
      : String.fromCharCode(...payload.subarray(0, PREFIX.length));
  return start.startsWith(PREFIX);
}

/**
 * An organization's key for what its live runs need. It seals with AES-256-GCM, and takes the nonce
 * from a keyed hash of the contents. The same contents then always give the same text, which they
 * must, because Restate compares a replay's calls and state with its journal byte by byte.
 */
export class DataKey {
  private readonly cipherKey: Buffer;
  private readonly nonceKey: Buffer;

  constructor(key: Uint8Array) {
    this.cipherKey = createHmac('sha256', key).update('cipher').digest();
    this.nonceKey = createHmac('sha256', key).update('nonce').digest();
  }

  seal({ bytes, values }: Contents): string {
    const plain = Buffer.concat([Buffer.from(`${JSON.stringify(values.toSorted())}\n`), bytes]);
    const nonce = createHmac('sha256', this.nonceKey)
      .update(plain)
      .digest()
      .subarray(0, NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.cipherKey, nonce);
    const sealed = Buffer.concat([
      nonce,
      cipher.update(plain),
      cipher.final(),
      cipher.getAuthTag(),
    ]);
    return PREFIX + sealed.toString('base64');
  }

  open(text: string): Contents {
    const sealed = Buffer.from(text.slice(PREFIX.length), 'base64');
    const decipher = createDecipheriv(
      'aes-256-gcm',
      this.cipherKey,
      sealed.subarray(0, NONCE_BYTES),
    );
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    const plain = Buffer.concat([
      decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]);
    const end = plain.indexOf(LINE_BREAK);
    return { values: JSON.parse(plain.toString('utf8', 0, end)), bytes: plain.subarray(end + 1) };
  }
}
