import { setTimeout as sleep } from 'node:timers/promises';
import { millisecondsOf } from '@penstock/restate';
import { failure } from '@penstock/sdk/delegation';
import { RetryableError } from '@restatedev/restate-sdk';
import type { Model } from '../library';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

/** Tries a call as often as its model allows. This is for a call that is not a step of its own. */
export async function withRetries<T>(
  model: Model,
  signal: AbortSignal,
  call: () => Promise<T>,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof RetryableError)) throw error;
      if (attempt >= model.maxAttempts) throw failure('provider_unavailable', error.message);
      const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), LONGEST_PAUSE_MS);
      await sleep(millisecondsOf(error.retryAfter ?? pauseMs), undefined, { signal });
    }
  }
}
