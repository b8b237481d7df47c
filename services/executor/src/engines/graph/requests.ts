import {
  grpcStatusOf,
  isSuccess,
  summaryOf,
  type HttpReply,
  type RequestCall,
} from '@penstock/graph';
import { printJson } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import { isRetryableStatus, retryAfterMs } from '@penstock/service-kit/egress/statuses';
import type { Catalog } from '../../shared/catalog/catalog';
import type { RequestSender, Sender } from '../../shared/egress/sender';
import { Deferred } from '../../shared/egress/throttles';
import type { Memo } from './memory';
import { asFailure, type Tried } from './retries';

const RETRYABLE_IN_GRPC = new Set(['UNAVAILABLE', 'DEADLINE_EXCEEDED', 'RESOURCE_EXHAUSTED']);
/** A partner such as Stripe answers this while an earlier attempt with the same key is still at work. */
const KEY_IN_USE = 409;

interface RequestsDependencies {
  clock: () => number;
  catalog: Catalog;
  sender: RequestSender;
}

/** All that a request does, without its secrets. The order of its headers is no part of that. */
export function describeRequest({ connection, shown }: RequestCall): string {
  const { method, url, headers, body = '' } = shown;
  return (
    printJson([connection, method, url, Object.entries(headers).map(String).toSorted()]) + body
  );
}

/** Makes one attempt at a request, unless a run that this one replays has had its reply. */
export async function attemptRequest(
  { clock, catalog, sender }: RequestsDependencies,
  asker: Sender,
  { call, description, isRetry }: { call: RequestCall; description: string; isRetry: boolean },
  earlier: Memo<HttpReply>,
): Promise<Tried<HttpReply>> {
  const environment = await catalog.environment(asker);
  // A connection that has been pointed elsewhere makes it another request.
  const base = environment.connections.find(({ name }) => name === call.connection)?.baseUrl;
  const memo = { anchor: earlier.anchor, base };
  if (earlier.value && earlier.base === base) return { value: earlier.value, memo, recalled: true };

  // A partner may refuse a key that comes again with another body, such as a new `$now`.
  const key = derivedId(memo.anchor, description);
  const build: RequestCall['build'] = (secrets) => {
    const request = call.build(secrets);
    return { ...request, headers: { 'idempotency-key': key, ...request.headers } };
  };
  try {
    const value = await sender.send({ ...call, build }, asker, environment);
    if (isSuccess(call, value)) return { value, memo };
    const problem = summaryOf(call, value);
    const isRetryable =
      call.protocol === 'grpc'
        ? RETRYABLE_IN_GRPC.has(grpcStatusOf(value))
        : isRetryableStatus(value.status) || (isRetry && value.status === KEY_IN_USE);
    if (!isRetryable) return { value, memo, problem };
    const afterMs = retryAfterMs(value.headers['retry-after']?.toString(), clock());
    return { value, memo, problem, retryable: { afterMs } };
  } catch (error) {
    if (error instanceof Deferred) return { deferredMs: error.waitMs };
    return { ...asFailure<HttpReply>(error), memo };
  }
}
