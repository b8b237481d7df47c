import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import { messageOf } from '@penstock/sdk/errors';
import { isRetryableStatus, retryAfterMs } from '@penstock/service-kit/egress/statuses';
import { RetryableError } from '@restatedev/restate-sdk';
import { AISDKError, APICallError } from 'ai';
import type { Model } from '../library';

const LONGEST_WAIT_MS = 5 * 60_000;
const LONGEST_DETAIL = 500;

/**
 * OpenAI says with a 429 that an account has no credit. Anthropic says so with a 400, and Google
 * answers a wrong key with one.
 */
const ACCOUNT_FAULTS =
  /insufficient_quota|credit balance is too low|specified (?:workspace )?API usage limits|API_KEY_INVALID/;

/** What a failed call means for its step. A provider may quote the key, which is taken out. */
export function asFault({ modelRef }: Model, error: unknown, apiKey: string | undefined): Error {
  // An error in the middle of a stream is the provider's own document.
  const text = error instanceof Error ? messageOf(error) : JSON.stringify(error);
  const detail = (apiKey ? text.replaceAll(apiKey, '[redacted]') : text).slice(0, LONGEST_DETAIL);
  const { statusCode, responseHeaders, responseBody } = APICallError.isInstance(error) ? error : {};
  if (AISDKError.isInstance(error) && error.name === 'AI_InvalidArgumentError') {
    const cause = messageOf(error.cause ?? error).slice(0, LONGEST_DETAIL);
    return failure(BAD_CONFIGURATION, `The providerOptions of "${modelRef}" are refused. ${cause}`);
  }
  if (ACCOUNT_FAULTS.test(responseBody ?? text)) {
    return failure(
      'provider_auth',
      `The model "${modelRef}" answered ${statusCode ?? 200}: ${detail}`,
    );
  }
  if (statusCode === undefined || statusCode < 400) {
    return new RetryableError(`The model "${modelRef}" gave no answer: ${detail}`);
  }

  const message = `The model "${modelRef}" answered ${statusCode}: ${detail}`;
  if ([401, 402, 403].includes(statusCode)) return failure('provider_auth', message);
  if (!isRetryableStatus(statusCode)) return failure('provider_refused', message);
  const askedMs = retryAfterMs(responseHeaders?.['retry-after'], Date.now());
  return new RetryableError(message, {
    retryAfter: askedMs > 0 ? Math.ceil(Math.min(askedMs, LONGEST_WAIT_MS)) : undefined,
  });
}
