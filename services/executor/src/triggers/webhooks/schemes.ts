import { createHmac } from 'node:crypto';
import type { WebhookScheme } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import type { HttpAnswer } from '@penstock/service-kit';
import { isAmong, isRecent, isSignedBySlack } from '@penstock/service-kit/auth/proofs';
import type { Limits } from '@penstock/validation';
import { answerSlackChallenge } from './challenges';
import type { Delivery } from './delivery';
import { sightingIn, type Sighting } from './github/deliveries';
import { outOfForm } from './payload';

export interface Signed {
  /** Gives '' for a header that is missing. */
  header: (name: string) => string;
  body: Buffer;
  /** The header that the endpoint names, or ''. */
  namedHeader: string;
  now: number;
}

interface Scheme {
  verify(delivery: Signed, secret: string): boolean;
  /** Where the provider puts its id for a delivery. */
  idHeaders?: string[];
  idField?: string;
  /** Takes a payload out of the provider's wrapping. */
  unwrap?(payload: JsonObject, limits: Limits): JsonObject;
  /** Answers a delivery that only tries the endpoint, and so is no event. */
  answerChallenge?(payload: JsonObject): HttpAnswer | undefined;
  /** What a delivery says of pull requests. */
  sightingIn?(delivery: Delivery): Sighting | undefined;
}

const COMMON_ID_HEADERS = ['webhook-id', 'idempotency-key'];

/** Each is checked on the raw bytes. The providers' own libraries would first decode them. */
export const SCHEMES: Record<WebhookScheme, Scheme> = {
  'standard-webhooks': {
    idHeaders: ['webhook-id', 'svix-id'],
    verify({ header, body, now }, secret) {
      // Svix sends the same three headers under its own name.
      const prefix = header('webhook-id') ? 'webhook' : 'svix';
      const [id, timestamp] = [header(`${prefix}-id`), header(`${prefix}-timestamp`)];
      const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
      const expected = `v1,${sign(key, `${id}.${timestamp}.`, body).toString('base64')}`;
      return (
        id !== '' &&
        isRecent(timestamp, now) &&
        isAmong(expected, header(`${prefix}-signature`).split(' '))
      );
    },
  },

  github: {
    idHeaders: ['x-github-delivery'],
    verify: hasHubSignature,
    unwrap: outOfForm,
    sightingIn: ({ header, payload }) => sightingIn(header('x-github-event'), payload),
  },

  stripe: {
    idField: 'id',
    verify({ header, body, now }, secret) {
      const parts = header('stripe-signature')
        .split(',')
        .map((part) => part.trim());
      const timestamp = parts.find((part) => part.startsWith('t='))?.slice('t='.length) ?? '';
      const expected = `v1=${sign(secret, `${timestamp}.`, body).toString('hex')}`;
      return isRecent(timestamp, now) && isAmong(expected, parts);
    },
  },

  slack: {
    idField: 'event_id',
    verify: isSignedBySlack,
    unwrap: outOfForm,
    answerChallenge: answerSlackChallenge,
  },

  meta: {
    // Meta gives a delivery no id. One that it sends again has the same body, and so this signature.
    idHeaders: ['x-hub-signature-256'],
    verify: hasHubSignature,
  },

  'hmac-sha256': {
    idHeaders: COMMON_ID_HEADERS,
    verify({ header, body, namedHeader }, secret) {
      const sent = header(namedHeader || 'x-signature').replace(/^sha256=/i, '');
      const digest = sign(secret, '', body);
      return (
        isAmong(digest.toString('hex'), [sent.toLowerCase()]) ||
        isAmong(digest.toString('base64'), [sent])
      );
    },
  },

  token: {
    idHeaders: COMMON_ID_HEADERS,
    verify({ header, namedHeader }, secret) {
      const sent = header(namedHeader || 'authorization');
      return isAmong(secret, [sent, sent.replace(/^Bearer +/i, '')]);
    },
  },
};

function hasHubSignature({ header, body }: Signed, secret: string): boolean {
  const expected = `sha256=${sign(secret, '', body).toString('hex')}`;
  return isAmong(expected, [header('x-hub-signature-256')]);
}

/** Node reads a header as Latin-1, so that gives back the bytes of a preamble made from headers. */
function sign(key: string | Buffer, preamble: string, body: Buffer): Buffer {
  return createHmac('sha256', key).update(preamble, 'latin1').update(body).digest();
}
