import { Code, ConnectError, type Transport } from '@connectrpc/connect';
import { createTransport } from '@penstock/service-kit/clients/transport';
import { PEER_HEADER } from '@penstock/service-kit/config/defaults';

/** Where Penstock is, and the worker's key. */
export interface Server {
  url: string;
  key: string;
}

/** A gate may wait on several slow requests. */
const TIMEOUT_MS = 120_000;

export function transportTo({ url, key }: Server): Transport {
  const headers = { authorization: `Bearer ${key}`, [PEER_HEADER]: 'worker' };
  return createTransport({ baseUrl: url, headers, defaultTimeoutMs: TIMEOUT_MS });
}

const REFUSALS = new Set([Code.InvalidArgument, Code.NotFound, Code.FailedPrecondition]);

/** Whether the same call would fail again, however long one waits. */
export function isRefusal(error: unknown): error is ConnectError {
  if (!(error instanceof ConnectError)) return false;
  const isTooLarge = error.code === Code.ResourceExhausted && /larger than/.test(error.rawMessage);
  return isTooLarge || REFUSALS.has(error.code);
}
