import http from 'node:http';
import http2 from 'node:http2';
import { unavailable } from '@penstock/api';
import {
  isGone,
  listen,
  type ListenOptions,
  type NodeRequest,
  type NodeResponse,
} from './listener';
import { sendError } from './replies';

/** A path's start or pattern, and the URL that it goes to. The first that matches wins. */
export type IngressRoutes = readonly (readonly [path: string | RegExp, url: string])[];

/**
 * Stands in for a cluster's Ingress. It routes by path, keeping each request's protocol, so that
 * gRPC's streams and trailers pass.
 */
export async function startIngress(address: ListenOptions, routes: IngressRoutes) {
  const agent = new http.Agent({ keepAlive: true, timeout: 30_000 });
  const sessions = new Map<string, http2.ClientHttp2Session>();

  function sessionTo(url: string): http2.ClientHttp2Session {
    const known = sessions.get(url);
    if (known && !known.closed && !known.destroyed) return known;
    // Each stream on it reports the error to its own caller.
    const session = http2.connect(url, { maxSessionMemory: 256 }).on('error', () => {});
    sessions.set(url, session);
    return session;
  }

  const listener = await listen(address, (request, response) => {
    const { url: asked = '' } = request;
    const [, url] =
      routes.find(([path]) =>
        path instanceof RegExp ? path.test(asked) : asked.startsWith(path),
      ) ?? [];
    try {
      if (url === undefined) fail(response);
      else if (request instanceof http.IncomingMessage) forwardHttp1(request, response, url, agent);
      else if (response instanceof http2.Http2ServerResponse) {
        forwardHttp2(request, response, sessionTo(url));
      }
    } catch {
      fail(response);
    }
  });

  return {
    async close() {
      await listener.close();
      agent.destroy();
      for (const session of sessions.values()) session.destroy();
    },
  };
}

function forwardHttp1(
  request: http.IncomingMessage,
  response: NodeResponse,
  url: string,
  agent: http.Agent,
) {
  // This hop has answered "Expect" itself, and keeps its own connection.
  const { expect: _expect, connection: _connection, ...headers } = request.headers;
  const { method, url: path } = request;
  const upstream = http.request(url, { agent, method, path, headers: forwarded(request, headers) });
  upstream.on('response', (answer) => {
    const { connection: _hop, 'keep-alive': _timeout, ...kept } = answer.headers;
    response.writeHead(answer.statusCode ?? 502, kept);
    answer.on('error', () => response.destroy()).pipe(response);
  });
  upstream.on('error', () => fail(response));
  response.once('close', () => {
    if (response.writableEnded && request.complete) return;
    upstream.destroy();
    request.unpipe().resume();
  });
  request.pipe(upstream);
}

function forwardHttp2(
  request: http2.Http2ServerRequest,
  response: http2.Http2ServerResponse,
  session: http2.ClientHttp2Session,
): void {
  const upstream = session.request(forwarded(request, request.headers), { endStream: false });
  upstream.on('response', (headers, flags) => {
    if (isGone(response)) return;
    if (flags & http2.constants.NGHTTP2_FLAG_END_STREAM) {
      request.stream.respond(headers, { endStream: true });
      return;
    }
    const { ':status': status = 502, ...rest } = headers;
    upstream.pipe(response.writeHead(status, rest));
  });
  upstream.on('trailers', (trailers) => response.addTrailers(trailers));
  upstream.on('error', () => fail(response));
  upstream.on('close', () => response.headersSent || fail(response));
  response.once('close', () => {
    // Resetting a stream that still has data to send can put Node 20 in an endless native loop.
    request.unpipe(upstream);
    upstream.unpipe().resume();
    upstream.end(() => upstream.close(http2.constants.NGHTTP2_CANCEL));
  });
  request.pipe(upstream);
}

function forwarded({ socket }: NodeRequest, headers: http.IncomingHttpHeaders) {
  return { ...headers, 'x-forwarded-for': socket.remoteAddress };
}

/** gRPC clients read the 503 as UNAVAILABLE. */
function fail(response: NodeResponse): void {
  if (isGone(response)) return;
  if (!response.headersSent) sendError(response, unavailable('The service did not answer.'));
  else if (!response.writableEnded) response.destroy();
}
