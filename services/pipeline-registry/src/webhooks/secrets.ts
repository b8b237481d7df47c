import { randomBytes } from 'node:crypto';
import { invalidField } from '@penstock/api';
import type { Cipher } from '@penstock/service-kit';
import type { WebhookRow } from './store';

type Owner = Pick<WebhookRow, 'id' | 'scheme'>;

const LONGEST_SECRET = 1024;
const STANDARD_SECRET = /^(?:whsec_)?(?!whsec_)[A-Za-z0-9+/]{8,}={0,2}$/;

/** In the form that Standard Webhooks asks for, which suits every other scheme too. */
export function newSecret(): string {
  return `whsec_${randomBytes(24).toString('base64')}`;
}

export function sealSecret(cipher: Cipher, webhook: Owner, secret: string): Buffer {
  if (secret.length > LONGEST_SECRET || secret !== secret.trim()) {
    const rule = `A secret has at most ${LONGEST_SECRET} characters, and no space at either end.`;
    throw invalidField('secret', rule);
  }
  if (webhook.scheme === 'standard-webhooks' && !STANDARD_SECRET.test(secret)) {
    throw invalidField('secret', 'A Standard Webhooks secret is "whsec_" and then base64.');
  }
  if (webhook.scheme === 'token' && !/^[ -~]+$/.test(secret)) {
    throw invalidField('secret', 'A token travels in a header, so it must be printable ASCII.');
  }
  return cipher.seal(secret, ownerOf(webhook));
}

export function openSecrets(cipher: Cipher, row: WebhookRow) {
  return {
    secret: cipher.open(row.sealedSecret, ownerOf(row)),
    oldSecret: row.sealedOldSecret ? cipher.open(row.sealedOldSecret, ownerOf(row)) : '',
  };
}

function ownerOf({ id }: Owner): string {
  return `webhook/${id}`;
}
