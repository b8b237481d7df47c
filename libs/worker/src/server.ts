import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { Code, ConnectError, type Transport } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-node';

/** Where Penstock is, and the worker's key. */
export interface Server {
  url: string;
  key: string;
}

/** A gate may wait on several slow requests. */
const TIMEOUT_MS = 120_000;

export function transportTo({ url, key }: Server): Transport {
  const Agent = url.startsWith('https:') ? HttpsAgent : HttpAgent;
  return createConnectTransport({
    baseUrl: url,
    httpVersion: '1.1',
    defaultTimeoutMs: TIMEOUT_MS,
    nodeOptions: { agent: new Agent({ keepAlive: true, timeout: 30_000 }) },
    acceptCompression: [],
    interceptors: [
      (next) => (request) => {
        request.header.set('authorization', `Bearer ${key}`);
        return next(request);
      },
    ],
  });
}

const REFUSALS = new Set([Code.InvalidArgument, Code.NotFound, Code.FailedPrecondition]);

/** Whether the same call would fail again, however long one waits. */
export function isRefusal(error: unknown): error is ConnectError {
  if (!(error instanceof ConnectError)) return false;
  const isTooLarge = error.code === Code.ResourceExhausted && /larger than/.test(error.rawMessage);
  return isTooLarge || REFUSALS.has(error.code);
}
