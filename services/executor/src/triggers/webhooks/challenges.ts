import { Code } from '@connectrpc/connect';
import { ApiError, invalidField } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import type { HttpAnswer, SignedCall } from '@penstock/service-kit';
import { isAmong } from '@penstock/service-kit/auth/proofs';
import { answer } from '../../shared/rest/route';

// Slack and Meta try an endpoint before they deliver to it, and expect their challenge back.

/** Slack's comes as a signed delivery. Gives `undefined` for any other delivery. */
export function answerSlackChallenge({ type, challenge }: JsonObject): HttpAnswer | undefined {
  return type === 'url_verification' ? answer({ challenge }) : undefined;
}

/** Meta's comes as a GET, and its proof is the endpoint's verify token. */
export function answerMetaChallenge(query: SignedCall['query'], verifyToken: string): HttpAnswer {
  const { 'hub.mode': mode, 'hub.verify_token': token, 'hub.challenge': challenge } = query;
  if (typeof token !== 'string' || !isAmong(verifyToken, [token])) {
    throw new ApiError(
      Code.Unauthenticated,
      "hub.verify_token is not this endpoint's verify token.",
    );
  }
  if (mode !== 'subscribe') throw invalidField('hub.mode', 'This must be "subscribe".');
  if (typeof challenge !== 'string') throw invalidField('hub.challenge', 'Give this exactly once.');
  return { status: 200, text: challenge };
}
