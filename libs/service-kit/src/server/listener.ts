import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import tls from 'node:tls';
import type { Certificate } from './certificate';
import { retiringAfter } from './connection-age';
import type { FixedReply } from './replies';

export type NodeRequest = http.IncomingMessage | http2.Http2ServerRequest;
export type NodeResponse = http.ServerResponse | http2.Http2ServerResponse;

export interface ListenOptions {
  host: string | undefined;
  port: number;
  /** With one, it speaks only TLS. */
  certificate?: Certificate | undefined;
  maxConnectionAgeMs?: number;
  onConnection?: () => void;
  /** Is asked first about each request. If it gives a reply, that is all the request gets. */
  refusalOf?: (path: string, headers: http.IncomingHttpHeaders) => FixedReply | undefined;
}

export interface Listener {
  port: number;
  /** Takes no new connection, finishes the calls under way, and then closes the rest. */
  close(): Promise<void>;
}

/** How every HTTP/2 connection begins, and no HTTP/1 request does. */
const HTTP2_START = Buffer.from('PRI');

const SOCKET_OPTIONS = { noDelay: true, keepAlive: true };
const FIRST_BYTES_TIMEOUT_MS = 30_000;
/** Longer than the usual load balancer's, which should be the one to hang up. */
const KEEP_ALIVE_MS = 75_000;
/** Longer than a gate's slowest request. */
const DRAIN_TIMEOUT_MS = 35_000;
const DRAIN_SWEEP_MS = 50;
const ONE_FRAME_BYTES = 16_384;
/**
 * Health watches and reflection stay open for as long as their client likes. This lets them say
 * goodbye.
 */
const STREAM_GRACE_MS = 1500;

/** Whether the caller has gone. Writing to an HTTP/2 stream that has been reset throws. */
export function isGone(response: NodeResponse): boolean {
  return 'stream' in response
    ? response.stream.closed || response.stream.destroyed
    : response.destroyed;
}

/**
 * Serves HTTP/1.1 and HTTP/2 on one port. httpolyglot does the same, but loses HTTP/1's
 * header timeouts and sends HTTP/2 through a slower JavaScript stream.
 */
export async function listen(
  {
    host,
    port,
    certificate,
    maxConnectionAgeMs = Infinity,
    onConnection,
    refusalOf,
  }: ListenOptions,
  handle: (request: NodeRequest, response: NodeResponse) => void,
): Promise<Listener> {
  let draining = false;
  const openEnded = new Set<NodeResponse>();
  const retireIfOld = retiringAfter(maxConnectionAgeMs);
  const serve = (request: NodeRequest, response: NodeResponse) => {
    retireIfOld(request, response);
    if (request.url?.startsWith('/grpc.')) track(openEnded, response);
    handle(request, response);
  };
  const lastResponses = new WeakMap<net.Socket, http.ServerResponse>();
  const h1 = http.createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    lastResponses.set(request.socket, response);
    if (draining) response.setHeader('connection', 'close');
    const refusal = refusalOf?.(request.url ?? '', request.headers);
    if (refusal) response.writeHead(refusal.status, refusal.headers).end(refusal.body);
    else serve(request, response);
  });
  // In megabytes: room for several requests and replies at the payload limit on one connection.
  const h2 = http2.createServer({ maxSessionMemory: 256 });
  // Node would make a request and a response of every stream, which is a third of a refusal's cost.
  h2.on('stream', (stream, headers, _flags, rawHeaders: string[] = []) => {
    const refusal = refusalOf?.(headers[':path'] ?? '', headers);
    if (refusal) return refuse(stream, refusal, headers);
    const request = new http2.Http2ServerRequest(stream, headers, {}, rawHeaders);
    const response = new http2.Http2ServerResponse(stream);
    if (headers.expect === '100-continue') response.writeContinue();
    serve(request, response);
  });

  const sockets = new Set<net.Socket>();
  const http2Sockets = new WeakSet<net.Socket>();
  const sessions = new Set<http2.Http2Session>();
  h2.on('session', (session) => track(sessions, session));

  const hand = (socket: net.Socket, isHttp2: boolean) => {
    if (isHttp2) http2Sockets.add(socket);
    (isHttp2 ? h2 : h1).emit('connection', socket);
  };
  const server = certificate
    ? secureServer(certificate, (socket) => {
        track(sockets, socket);
        hand(socket, socket.alpnProtocol === 'h2');
      })
    : net.createServer(SOCKET_OPTIONS, (socket) => {
        track(sockets, socket);
        sniff(socket, (isHttp2) => hand(socket, isHttp2));
      });
  if (onConnection) server.on('connection', onConnection);
  server.listen(port, host);
  await once(server, 'listening');
  // Node starts enforcing HTTP/1's header and request timeouts on this event.
  h1.emit('listening');

  /**
   * Unlike Node's own idle check, this does not wait for the rest of an upload that was refused.
   */
  function closeAnswered(): void {
    for (const socket of sockets) {
      const isAnswered = lastResponses.get(socket)?.writableFinished ?? true;
      if (isAnswered && !http2Sockets.has(socket)) socket.destroy();
    }
  }

  const bound = server.address();
  return {
    port: typeof bound === 'object' && bound ? bound.port : port,
    async close() {
      draining = true;
      const closed = new Promise((resolve) => server.close(resolve));
      for (const session of sessions) session.close();
      const sweep = setInterval(closeAnswered, DRAIN_SWEEP_MS);
      const cutOff = setTimeout(() => sockets.forEach((each) => each.destroy()), DRAIN_TIMEOUT_MS);
      const hangUp = setTimeout(() => openEnded.forEach((each) => each.destroy()), STREAM_GRACE_MS);
      await closed;
      clearTimeout(hangUp);
      clearInterval(sweep);
      clearTimeout(cutOff);
      h1.close();
    },
  };
}

const ignore = () => {};

function refuse(
  stream: http2.ServerHttp2Stream,
  { status, headers, body }: FixedReply,
  requestHeaders: http.IncomingHttpHeaders,
): void {
  stream.on('error', ignore).respond({ ':status': status, ...headers }, { endStream: !body });
  if (body) stream.end(body);
  // Node resets a stream that is left unread. That spares reading a body that has been sent whole.
  if (!(Number(requestHeaders['content-length']) < ONE_FRAME_BYTES)) stream.resume();
}

function track<Item extends NodeJS.EventEmitter>(open: Set<Item>, item: Item): void {
  open.add(item);
  item.once('close', () => open.delete(item));
}

function secureServer(certificate: Certificate, accept: (socket: tls.TLSSocket) => void) {
  const handshake = { ALPNProtocols: ['h2', 'http/1.1'], handshakeTimeout: FIRST_BYTES_TIMEOUT_MS };
  const server = tls.createServer({ ...SOCKET_OPTIONS, ...handshake }, accept);
  // Node leaves a connection open when its handshake has timed out.
  server.on('tlsClientError', (_, socket) => socket.destroy());
  certificate.install(server);
  return server;
}

/** Looks at a connection's first bytes, and leaves them to be read again. */
function sniff(socket: net.Socket, decided: (isHttp2: boolean) => void): void {
  const hangUp = () => socket.destroy();
  const peek = () => {
    const start: Buffer | null = socket.read(HTTP2_START.length);
    if (!start) return;
    socket.off('readable', peek).off('timeout', hangUp).setTimeout(0);
    if (start.length < HTTP2_START.length) return void hangUp();
    socket.unshift(start);
    decided(start.equals(HTTP2_START));
  };
  socket.on('error', hangUp).on('readable', peek).setTimeout(FIRST_BYTES_TIMEOUT_MS, hangUp);
}
