import { ApiError, type Permission } from '@penstock/api';
import { asMemberCall, type MemberCall } from '../auth/call';
import type { Ticket } from '../load/load-control';
import { payloadTooLarge } from '../requests/payloads';
import { httpServerAttributes, REDACTED } from '../telemetry/conventions';
import type { Trace } from '../telemetry/trace';
import type { Edge, Endpoint } from './edge';
import { bodyText, discardBody, incomingOf, readBody } from './incoming';
import { isGone, type NodeRequest, type NodeResponse } from './listener';
import { httpStatusOf, JSON_TYPE, sendBody, sendError } from './replies';

export interface HttpCall {
  call: MemberCall;
  params: Record<string, string | undefined>;
  query: Record<string, unknown>;
  /** Read only once the caller has been admitted. */
  body: string;
}

/** A call whose handler reads the request and writes the reply itself, since neither may fit in memory. */
export interface StreamedCall extends Omit<HttpCall, 'body'> {
  request: NodeRequest;
  response: NodeResponse;
}

/** A request that carries its own proof of who sent it, which its handler must check. */
export interface SignedCall {
  params: HttpCall['params'];
  query: HttpCall['query'];
  headers: NodeRequest['headers'];
  trace: Trace;
  /** The body comes out of a share of its own for this organization, since nothing proves it yet. */
  readBytes: (organizationId?: string) => Promise<Buffer>;
  /** Counts the request against an organization's rate, once the proof holds. */
  countFor: (organizationId: string) => void;
}

export interface HttpAnswer {
  status: number;
  json?: string;
  text?: string;
  /** A whole page. It can run no script, load nothing and be framed by nobody. */
  html?: string;
}

interface RouteAddress {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Such as `/api/pipelines/:id`. */
  path: string;
}

export type HttpRoute =
  | (RouteAddress & {
      permission: Permission;
      ownRuns?: true;
      handle(request: HttpCall): Promise<HttpAnswer>;
    })
  /** Its errors are plain text, which is all that git shows of one. */
  | (RouteAddress & { permission: Permission; stream(request: StreamedCall): Promise<void> })
  | (RouteAddress & { handleSigned(request: SignedCall): Promise<HttpAnswer> })
  /** A fixed document that anyone may read. */
  | (RouteAddress & { json: string })
  /** A file that anyone may read. */
  | (RouteAddress & { serve: RouteHandler });

export type RouteHandler = (
  request: NodeRequest,
  response: NodeResponse,
  match: Pick<HttpCall, 'params' | 'query'>,
) => Promise<void> | void;

export function routeHandler(route: HttpRoute, edge: Edge, maxBodyBytes: number): RouteHandler {
  if ('serve' in route) return route.serve;
  if ('json' in route) return (_, response) => send(response, { status: 200, json: route.json });

  const name = `${route.method} ${route.path}`;
  const access =
    'permission' in route
      ? { permission: route.permission, ownRuns: 'ownRuns' in route ? route.ownRuns : undefined }
      : {};
  // The address of a route that takes no key may be all that guards it.
  const hiddenPath = 'permission' in route ? undefined : route.path.replaceAll(/:\w+/g, REDACTED);
  const tooLarge = () => payloadTooLarge('The request', maxBodyBytes);
  return async (request, response, { params, query }) => {
    let status = 200;
    const noted = (answer: HttpAnswer) => {
      ({ status } = answer);
      return answer;
    };
    const endpoint: Endpoint = {
      name,
      access,
      conventionOf: () => ({
        attributes: httpServerAttributes(route, {
          path: hiddenPath ?? request.url?.split('?', 1)[0] ?? '',
          scheme: schemeOf(request),
        }),
        statusOf: (error) => (error ? httpStatusOf(error) : status),
      }),
    };
    const incoming = incomingOf(request, response);
    if ('stream' in route) {
      const streaming = edge.serve(endpoint, incoming, async (call, ticket) => {
        await ticket.start(0);
        await route.stream({ call: asMemberCall(call), params, query, request, response });
      });
      return streaming.catch((error: ApiError) => {
        if (response.headersSent) return void response.destroy();
        discardBody(request, error);
        send(response, { status: httpStatusOf(error), text: `${error.message}\n` });
      });
    }
    const read = (ticket: Ticket) =>
      readBody(request, { maxBytes: maxBodyBytes, tooLarge, ticket });
    const answering =
      'permission' in route
        ? edge.serve(endpoint, incoming, async (call, ticket) => {
            const body = bodyText(await read(ticket), request.headers['content-type']);
            return noted(await route.handle({ call: asMemberCall(call), params, query, body }));
          })
        : edge.observe(endpoint, incoming, ({ trace, countFor, enter }) =>
            route
              .handleSigned({
                params,
                query,
                headers: request.headers,
                trace,
                readBytes: async (organizationId = '') =>
                  read(enter({ name: `${organizationId} unproven`, kind: 'anyone' })),
                countFor,
              })
              .then(noted),
          );
    try {
      send(response, await answering);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      discardBody(request, error);
      sendError(response, error);
    }
  };
}

/** The scheme that the caller has used, which a proxy in between may have changed. */
function schemeOf({ headers, socket }: NodeRequest): string {
  return headers['x-forwarded-proto'] === 'https' || 'encrypted' in socket ? 'https' : 'http';
}

const PAGE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-robots-tag': 'noindex',
};

function send(response: NodeResponse, { status, json, text, html }: HttpAnswer): void {
  if (html !== undefined) {
    for (const [name, value] of Object.entries(PAGE_HEADERS)) response.setHeader(name, value);
    sendBody(response, status, 'text/html; charset=utf-8', html);
  } else if (json !== undefined) {
    sendBody(response, status, JSON_TYPE, json);
  } else if (text !== undefined) {
    sendBody(response, status, 'text/plain; charset=utf-8', text);
  } else if (!isGone(response)) response.writeHead(status).end();
}
