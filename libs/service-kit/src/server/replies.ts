import type { OutgoingHttpHeaders } from 'node:http';
import { Code } from '@connectrpc/connect';
import { PAYLOAD_TOO_LARGE, type ApiError } from '@penstock/api';
import { printJson } from '@penstock/json';
import { isGone, type NodeResponse } from './listener';

/** A whole reply, which can be sent any number of times. */
export interface FixedReply {
  status: number;
  headers: OutgoingHttpHeaders;
  body?: Uint8Array;
}

const HTTP_STATUSES = new Map([
  [Code.InvalidArgument, 400],
  [Code.FailedPrecondition, 400],
  [Code.Unauthenticated, 401],
  [Code.PermissionDenied, 403],
  [Code.NotFound, 404],
  [Code.AlreadyExists, 409],
  [Code.Aborted, 409],
  [Code.ResourceExhausted, 429],
  [Code.Canceled, 499],
  [Code.Unavailable, 503],
  [Code.DeadlineExceeded, 504],
]);

export const JSON_TYPE = 'application/json; charset=utf-8';

export function httpStatusOf({ code, reason }: ApiError): number {
  return reason === PAYLOAD_TOO_LARGE ? 413 : (HTTP_STATUSES.get(code) ?? 500);
}

/** The header that asks for the call to be made again, if that may work. Every protocol has it. */
export function retryHeaders(error: ApiError): Record<string, string> {
  return [429, 503].includes(httpStatusOf(error)) ? { 'retry-after': '1' } : {};
}

export function bodyReply(status: number, type: string, content: string | Uint8Array): FixedReply {
  const body = typeof content === 'string' ? Buffer.from(content) : content;
  const headers = {
    'content-type': type,
    'content-length': body.length,
    'x-content-type-options': 'nosniff',
  };
  return { status, headers, body };
}

export function restErrorReply(error: ApiError): FixedReply {
  const reply = bodyReply(httpStatusOf(error), JSON_TYPE, printJson(error.toDocument()));
  Object.assign(reply.headers, retryHeaders(error));
  if (reply.status === 401) reply.headers['www-authenticate'] = 'Bearer';
  return reply;
}

export function sendReply(response: NodeResponse, { status, headers, body }: FixedReply): void {
  if (isGone(response)) return;
  if (body) response.writeHead(status, headers).end(body);
  // gRPC takes an error that has no body only if it comes in the first and last frame.
  else if ('stream' in response) {
    response.stream.respond({ ':status': status, ...headers }, { endStream: true });
  } else response.writeHead(status, headers).end();
}

export function sendBody(
  response: NodeResponse,
  status: number,
  type: string,
  content: string | Uint8Array,
): void {
  sendReply(response, bodyReply(status, type, content));
}

export function sendError(response: NodeResponse, error: ApiError): void {
  sendReply(response, restErrorReply(error));
}
