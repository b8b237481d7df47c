import { Code } from '@connectrpc/connect';
import { ApiError, invalidField, PAYLOAD_TOO_LARGE, type Permission } from '@penstock/api';
import { printJson } from '@penstock/json';
import { asMemberCall, type MemberCall } from '../auth/call';
import { payloadTooLarge } from '../requests/payloads';
import type { Edge, Endpoint } from './edge';
import type { NodeRequest, NodeResponse } from './listener';

export interface HttpCall {
  call: MemberCall;
  params: Record<string, string | undefined>;
  query: Record<string, unknown>;
  /** Read only once the caller has been admitted. */
  body: string;
}

export interface HttpAnswer {
  status: number;
  json?: string;
}

interface RouteAddress {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** Such as `/api/pipelines/:id`. */
  path: string;
}

export type HttpRoute =
  | (RouteAddress & { permission: Permission; handle(request: HttpCall): Promise<HttpAnswer> })
  /** A fixed document that anyone may read. */
  | (RouteAddress & { json: string });

export type RouteHandler = (
  request: NodeRequest,
  response: NodeResponse,
  match: Pick<HttpCall, 'params' | 'query'>,
) => Promise<void> | void;

export function routeHandler(route: HttpRoute, edge: Edge, maxBodyBytes: number): RouteHandler {
  if ('json' in route) return (_, response) => send(response, { status: 200, json: route.json });

  const endpoint: Endpoint = {
    name: `${route.method} ${route.path}`,
    access: { permission: route.permission },
    attributes: { 'http.request.method': route.method, 'http.route': route.path },
  };
  return async (request, response, { params, query }) => {
    const incoming = {
      header: (name: string) => request.headers[name]?.toString(),
      signal: abortsOnClose(response),
      timeoutMs: () => undefined,
    };
    try {
      const answer = await edge.serve(endpoint, incoming, async (call) => {
        const body = await readBody(request, maxBodyBytes);
        return route.handle({ call: asMemberCall(call), params, query, body });
      });
      send(response, answer);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      sendError(response, error);
    }
  };
}

/** Most calls never ask for their signal, and making one is not free. */
function abortsOnClose(response: NodeResponse): () => AbortSignal {
  let controller: AbortController | undefined;
  let closed = false;
  response.once('close', () => {
    closed = true;
    controller?.abort();
  });
  return () => {
    controller ??= new AbortController();
    if (closed) controller.abort();
    return controller.signal;
  };
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** What lies past the limit is discarded unread, so that the sender still gets the answer. */
function readBody(request: NodeRequest, maxBytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(payloadTooLarge('The request', maxBytes));
    const cutOff = () => reject(new ApiError(Code.Canceled, 'The request was cut off.'));
    if (Number(request.headers['content-length']) > maxBytes) return refuse();
    if (request.destroyed) return cutOff();

    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      const wasWithinLimit = bytes <= maxBytes;
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else if (wasWithinLimit) refuse();
    });
    request.once('error', cutOff);
    request.once('aborted', cutOff);
    request.once('end', () => {
      try {
        resolve(utf8.decode(Buffer.concat(chunks)));
      } catch {
        reject(invalidField('', 'The body is not UTF-8 text.'));
      }
    });
  });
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

export function sendError(response: NodeResponse, error: ApiError): void {
  const status = error.reason === PAYLOAD_TOO_LARGE ? 413 : (HTTP_STATUSES.get(error.code) ?? 500);
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) response.setHeader('retry-after', '1');
  send(response, { status, json: printJson(error.toDocument()) });
}

export function send(response: NodeResponse, { status, json }: HttpAnswer): void {
  if (json === undefined) response.writeHead(status).end();
  else sendText(response, status, 'application/json; charset=utf-8', json);
}

export function sendText(response: NodeResponse, status: number, type: string, text: string) {
  const body = Buffer.from(text);
  const headers = {
    'content-type': type,
    'content-length': body.length,
    'x-content-type-options': 'nosniff',
  };
  response.writeHead(status, headers).end(body);
}
