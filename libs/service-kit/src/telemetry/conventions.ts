// What spans say in the words of OpenTelemetry's semantic conventions.
import { SpanKind, SpanStatusCode, type Attributes, type Span } from '@opentelemetry/api';
import {
  ATTR_ERROR_TYPE,
  ATTR_HTTP_REQUEST_METHOD,
  ATTR_HTTP_RESPONSE_STATUS_CODE,
  ATTR_HTTP_ROUTE,
  ATTR_RPC_METHOD,
  ATTR_RPC_STATUS_CODE,
  ATTR_RPC_SYSTEM_NAME,
  ATTR_SERVER_ADDRESS,
  ATTR_SERVER_PORT,
  ATTR_URL_FULL,
  ATTR_URL_PATH,
  ATTR_URL_SCHEME,
} from '@opentelemetry/semantic-conventions';
import {
  ATTR_MESSAGING_DESTINATION_NAME,
  ATTR_MESSAGING_OPERATION_NAME,
  ATTR_MESSAGING_OPERATION_TYPE,
  ATTR_MESSAGING_SYSTEM,
} from '@opentelemetry/semantic-conventions/incubating';
import type { SpanTemplate } from './spans';

/** Stands for a part of a URL that may hold a secret or a payload. */
export const REDACTED = 'REDACTED';

/** `type` is one of few names, such as a status. A message could quote the payload. */
export function markFailed(span: Span, type: string | number): void {
  span.setAttribute(ATTR_ERROR_TYPE, String(type));
  span.setStatus({ code: SpanStatusCode.ERROR, message: String(type) });
}

/** The code of an error, such as ECONNREFUSED, or else the name of its class. */
export function errorTypeOf(error: unknown): string {
  if (!(error instanceof Error)) return '_OTHER';
  return 'code' in error && typeof error.code === 'string' ? error.code : error.constructor.name;
}

/** Notes the status of an HTTP reply, which is a number, or of an RPC, which is a name. */
export function markStatus(span: Span, status: number | string, isFailure: boolean): void {
  const isHttp = typeof status === 'number';
  span.setAttribute(isHttp ? ATTR_HTTP_RESPONSE_STATUS_CODE : ATTR_RPC_STATUS_CODE, status);
  if (isFailure) markFailed(span, status);
}

export function httpServerAttributes(
  route: { method: string; path: string },
  { path, scheme }: { path: string; scheme: string },
): Attributes {
  return {
    [ATTR_HTTP_REQUEST_METHOD]: route.method,
    [ATTR_HTTP_ROUTE]: route.path,
    [ATTR_URL_PATH]: path,
    [ATTR_URL_SCHEME]: scheme,
  };
}

/** A partner's path and query may hold a payload or a secret, so only its host is named. */
export function httpClientAttributes(method: string, url: URL, port: number): Attributes {
  const isBare = url.pathname === '/' && url.search === '';
  return {
    [ATTR_HTTP_REQUEST_METHOD]: method,
    [ATTR_URL_FULL]: `${url.origin}/${isBare ? '' : REDACTED}`,
    ...serverAttributes(url, port),
  };
}

export function serverAttributes({ hostname }: URL, port: number): Attributes {
  return { [ATTR_SERVER_ADDRESS]: hostname.replaceAll(/[[\]]/g, ''), [ATTR_SERVER_PORT]: port };
}

/** `method` is whole, such as `shop.v1.Stock/Reserve`. */
export function rpcAttributes(system: 'grpc' | 'connectrpc', method: string): Attributes {
  return { [ATTR_RPC_SYSTEM_NAME]: system, [ATTR_RPC_METHOD]: method };
}

/** The span for the handling of one event from the stream. */
export function consumerSpanOf(
  operation: 'record' | 'follow',
  subject: string,
  errorType?: string,
): SpanTemplate {
  const attributes = {
    [ATTR_MESSAGING_SYSTEM]: 'nats',
    [ATTR_MESSAGING_OPERATION_NAME]: operation,
    [ATTR_MESSAGING_OPERATION_TYPE]: 'process',
    [ATTR_MESSAGING_DESTINATION_NAME]: subject,
    ...(errorType && { [ATTR_ERROR_TYPE]: errorType }),
  };
  const status = errorType ? { code: SpanStatusCode.ERROR } : undefined;
  return { name: `${operation} event`, kind: SpanKind.CONSUMER, attributes, status };
}
