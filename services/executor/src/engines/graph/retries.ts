import { StepError, type RetryPolicy } from '@penstock/graph';
import type { Memo } from './memory';

/** A partner that asks for longer is tried after this all the same. */
const LONGEST_RETRY_AFTER_MS = 24 * 3_600_000;
/** Spreads the runs that failed together. */
const JITTER = 0.1;

/** What one attempt at an effect came to. */
export interface Tried<T> {
  /** Unset if it failed. A reply is a value, whatever its status. */
  value?: T;
  /** Set if it failed. */
  errorClass?: string;
  /** What went wrong, also where there is a value. */
  problem?: string;
  /** Set if another attempt may do better, with how long the partner asks to be left alone. */
  retryable?: { afterMs: number };
  /** What a replay is to be told, but for the value. */
  memo?: Omit<Memo, 'value'>;
  /** The value is an earlier run's. */
  recalled?: true;
  /** Set if it was not made, since its turn at a connection comes only after about this long. */
  deferredMs?: number;
}

/** How long to wait after an attempt, counted from 1. `undefined` if there is to be no other. */
export function backoffAfter(attempt: number, tried: Tried<unknown>, policy: RetryPolicy) {
  if (!tried.retryable || attempt >= policy.maxAttempts) return undefined;
  const doubled = policy.initialMs * 2 ** (attempt - 1) * (1 + JITTER * Math.random());
  const asked = Math.min(tried.retryable.afterMs, LONGEST_RETRY_AFTER_MS);
  return Math.ceil(Math.max(Math.min(doubled, policy.maxMs), asked));
}

/** Anything else is an outage or a bug, which is not the graph's to handle. */
export function asFailure<T>(error: unknown): Tried<T> {
  if (!(error instanceof StepError)) throw error;
  const { errorClass, message, options } = error;
  return { errorClass, problem: message, ...(options.retryable && { retryable: { afterMs: 0 } }) };
}
