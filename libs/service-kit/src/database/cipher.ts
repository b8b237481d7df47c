import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { z } from 'zod';

export const encryptionKeySetting = z
  .string()
  .transform((text) => Buffer.from(text, 'base64'))
  .refine((key) => key.length === 32, 'must be 32 bytes in base64: openssl rand -base64 32');

const KEY_ID_BYTES = 4;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * AES-256-GCM. A sealed value is the key's id, a nonce, the ciphertext and its tag. It opens only
 * for the `owner` that it was sealed for, so a row that is copied elsewhere is useless.
 */
export class Cipher {
  private readonly keyId: Buffer;

  constructor(private readonly key: Buffer) {
    this.keyId = hash('sha256', key, 'buffer').subarray(0, KEY_ID_BYTES);
  }

  seal(text: string, owner: string): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.key, nonce).setAAD(Buffer.from(owner));
    return Buffer.concat([
      this.keyId,
      nonce,
      cipher.update(text),
      cipher.final(),
      cipher.getAuthTag(),
    ]);
  }

  open(sealed: Buffer, owner: string): string {
    if (!sealed.subarray(0, KEY_ID_BYTES).equals(this.keyId)) {
      throw new Error(`The secret ${owner} was stored under another PENSTOCK_ENCRYPTION_KEY`);
    }
    const textStart = KEY_ID_BYTES + NONCE_BYTES;
    const decipher = createDecipheriv(
      'aes-256-gcm',
      this.key,
      sealed.subarray(KEY_ID_BYTES, textStart),
    );
    decipher.setAAD(Buffer.from(owner)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const text = decipher.update(sealed.subarray(textStart, -TAG_BYTES));
    return Buffer.concat([text, decipher.final()]).toString();
  }
}
