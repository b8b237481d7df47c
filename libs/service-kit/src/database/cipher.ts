import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { unavailable } from '@penstock/api';

export const KEY_ID_BYTES = 4;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Names a key, in hex, and gives nothing of it away. */
function keyIdOf(key: Buffer): string {
  return hash('sha256', key, 'buffer').toString('hex', 0, KEY_ID_BYTES);
}

function keyIdIn(sealed: Buffer): string {
  return sealed.toString('hex', 0, KEY_ID_BYTES);
}

export function missingKeyMessage(keyId: string): string {
  return `Secrets are stored under the key ${keyId}, which is neither PENSTOCK_ENCRYPTION_KEY nor in PENSTOCK_DECRYPTION_KEYS.`;
}

/**
 * AES-256-GCM. A sealed value is the key's id, a nonce, the ciphertext and its tag. It opens only
 * for the `owner` that it was sealed for, so a row that is copied elsewhere is useless.
 */
export class Cipher {
  /** Of the key that seals. */
  readonly keyId: string;
  private readonly keysById: Map<string, Buffer>;

  /** `otherKeys` only open. */
  constructor(
    private readonly key: Buffer,
    otherKeys: Buffer[] = [],
  ) {
    this.keyId = keyIdOf(key);
    this.keysById = new Map([...otherKeys, key].map((each) => [keyIdOf(each), each]));
  }

  hasKey(keyId: string): boolean {
    return this.keysById.has(keyId);
  }

  canOpen(sealed: Buffer): boolean {
    return this.hasKey(keyIdIn(sealed));
  }

  seal(text: string, owner: string): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.key, nonce).setAAD(Buffer.from(owner));
    return Buffer.concat([
      Buffer.from(this.keyId, 'hex'),
      nonce,
      cipher.update(text),
      cipher.final(),
      cipher.getAuthTag(),
    ]);
  }

  /** A missing key is a retryable error, so that work waits for the key and does not fail. */
  open(sealed: Buffer, owner: string): string {
    const keyId = keyIdIn(sealed);
    const key = this.keysById.get(keyId);
    if (!key) throw unavailable(missingKeyMessage(keyId));

    const textStart = KEY_ID_BYTES + NONCE_BYTES;
    const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(KEY_ID_BYTES, textStart));
    decipher.setAAD(Buffer.from(owner)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const text = decipher.update(sealed.subarray(textStart, -TAG_BYTES));
    return Buffer.concat([text, decipher.final()]).toString();
  }
}
