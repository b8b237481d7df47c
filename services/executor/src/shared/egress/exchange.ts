import { SpanKind } from '@opentelemetry/api';
import { StepError, type HttpReply } from '@penstock/graph';
import {
  childTrace,
  EgressDenied,
  errorTypeOf,
  httpClientAttributes,
  markFailed,
  markStatus,
  portOf,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { Dispatcher } from 'undici';
import { readReply } from './replies';
import { transfer, type Interrupter } from './transfer';

export interface Outgoing {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
  /** Whether anything reads the body of the reply. */
  needsBody: boolean;
}

/** One request and its reply, as one span. Redirects are not followed. */
export type Exchange = (
  request: Outgoing,
  trace: Trace,
  interrupter: Interrupter,
) => Promise<HttpReply>;

export function createExchange(
  dispatcher: Dispatcher,
  {
    tracer,
    propagation,
    settings: { limits },
  }: Pick<ServiceContext, 'tracer' | 'propagation' | 'settings'>,
): Exchange {
  return async ({ method, url, headers, body, needsBody }, trace, interrupter) => {
    const attributes = httpClientAttributes(method, url, portOf(url));
    const span = tracer.startSpan(method, { kind: SpanKind.CLIENT, attributes }, trace);
    const { baggage, ...position } = propagation.inject(childTrace(span, trace));
    try {
      const request = {
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: {
          'user-agent': 'penstock',
          'accept-encoding': 'identity',
          // A graph's own `baggage` header takes the place of its caller's.
          ...(baggage && { baggage }),
          ...asUtf8(headers),
          ...position,
        },
        body,
      };
      const mostBytes = limits.maxPayloadBytes;
      const response = await transfer(dispatcher, request, { interrupter, mostBytes });
      markStatus(span, response.status, response.status >= 400);
      return await readReply(response, { host: url.host, limits, needsBody });
    } catch (error) {
      markFailed(span, error instanceof StepError ? error.errorClass : errorTypeOf(error));
      if (error instanceof EgressDenied) throw new StepError('egress_denied', error.message);
      if (error instanceof StepError || !(error instanceof Error)) throw error;
      const message = `The request to ${url.host} failed: ${error.message}`;
      throw new StepError('http', message, { retryable: true });
    } finally {
      span.end();
    }
  };
}

/** Node writes a header as Latin-1, one byte for each character. */
function asUtf8(headers: Record<string, string>): Record<string, string> {
  if (!/\P{ASCII}/u.test(Object.values(headers).join())) return headers;
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, Buffer.from(value).toString('latin1')]),
  );
}
