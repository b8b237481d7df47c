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

/** Only an endpoint for Meta has a verify token. For any other scheme, this is empty. */
export function newVerifyToken(scheme: string): string {
  return scheme === 'meta' ? randomBytes(24).toString('hex') : '';
}

export function sealSecret(cipher: Cipher, webhook: Owner, secret: string): Buffer {
  requireSecretShape('secret', secret);
  if (webhook.scheme === 'standard-webhooks' && !STANDARD_SECRET.test(secret)) {
    throw invalidField('secret', 'A Standard Webhooks secret is "whsec_" and then base64.');
  }
  if (webhook.scheme === 'token' && !/^[ -~]+$/.test(secret)) {
    throw invalidField('secret', 'A token travels in a header, so it must be printable ASCII.');
  }
  return cipher.seal(secret, ownerOf(webhook));
}

export function sealVerifyToken(cipher: Cipher, webhook: Owner, token: string): Buffer | null {
  if (token === '') return null;
  if (webhook.scheme !== 'meta') {
    throw invalidField('verifyToken', 'Only the scheme meta takes a verify token.');
  }
  requireSecretShape('verifyToken', token);
  return cipher.seal(token, ownerOf(webhook));
}

function requireSecretShape(field: string, secret: string): void {
  if (secret.length <= LONGEST_SECRET && secret === secret.trim()) return;
  const rule = `A secret has at most ${LONGEST_SECRET} characters, and no space at either end.`;
  throw invalidField(field, rule);
}

export function openSecrets(cipher: Cipher, row: WebhookRow) {
  return {
    secret: cipher.open(row.sealedSecret, ownerOf(row)),
    oldSecret: row.sealedOldSecret ? cipher.open(row.sealedOldSecret, ownerOf(row)) : '',
    verifyToken: row.sealedVerifyToken ? cipher.open(row.sealedVerifyToken, ownerOf(row)) : '',
  };
}

function ownerOf({ id }: Owner): string {
  return `webhook/${id}`;
}
