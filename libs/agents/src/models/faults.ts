import { failure } from '@penstock/sdk/delegation';
import { messageOf } from '@penstock/sdk/errors';
import { isRetryableStatus, retryAfterMs } from '@penstock/service-kit/egress/statuses';
import { RetryableError } from '@restatedev/restate-sdk';
import { APICallError } from 'ai';
import type { Model } from '../library';

const LONGEST_WAIT_MS = 5 * 60_000;
const LONGEST_DETAIL = 500;

/** What a failed call means for its step. A provider may quote the key, which is taken out. */
export function asFault({ modelRef }: Model, error: unknown, apiKey: string | undefined): Error {
  const text = messageOf(error);
  const detail = (apiKey ? text.replaceAll(apiKey, '[redacted]') : text).slice(0, LONGEST_DETAIL);
  const { statusCode, responseHeaders, responseBody } = APICallError.isInstance(error) ? error : {};
  if (statusCode === undefined || statusCode < 400) {
    return new RetryableError(`The model "${modelRef}" gave no answer: ${detail}`);
  }

  const message = `The model "${modelRef}" answered ${statusCode}: ${detail}`;
  // OpenAI says with a 429 that an account has no credit, which no wait mends.
  const isUnpaid = statusCode === 402 || responseBody?.includes('insufficient_quota');
  if (statusCode === 401 || statusCode === 403 || isUnpaid) {
    return failure('provider_auth', message);
  }
  if (!isRetryableStatus(statusCode)) return failure('provider_refused', message);
  const askedMs = retryAfterMs(responseHeaders?.['retry-after'], Date.now());
  return new RetryableError(message, {
    retryAfter: askedMs > 0 ? Math.ceil(Math.min(askedMs, LONGEST_WAIT_MS)) : undefined,
  });
}
