import { once } from 'node:events';
import http from 'node:http';

export interface Received {
  method: string;
  url: string;
  headers: http.IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** Text and bytes are sent as they are, and anything else as JSON. */
  body?: unknown;
}

/** Giving nothing leaves the response to the handler, which may never end it. */
type Handler = (
  request: Received,
  response: http.ServerResponse,
) => Reply | undefined | Promise<Reply>;

/** A third party on loopback, which keeps what it was sent unless told to forget. */
export async function startFakeServer(
  handle: Handler = () => ({ body: { ok: true } }),
  { forget = false, address = '127.0.0.1' } = {},
) {
  const received: Received[] = [];

  async function answer(incoming: http.IncomingMessage, response: http.ServerResponse) {
    const { method = '', url = '', headers } = incoming;
    const bytes = Buffer.concat(await incoming.toArray());
    const request = {
      method,
      url,
      headers,
      bytes,
      get body() {
        return bytes.toString();
      },
    };
    if (!forget) received.push(request);
    const reply = await handle(request, response);
    if (!reply) return;
    const { status = 200, body = '' } = reply;
    const type = typeof body === 'string' ? 'text/plain' : 'application/json';
    response.writeHead(status, { 'content-type': type, ...reply.headers });
    response.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  }

  const server = http.createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    answer(incoming, response).catch(() => response.destroy());
  });
  await once(server.listen(0, address), 'listening');
  const bound = server.address();
  const port = typeof bound === 'object' && bound ? bound.port : 0;

  return {
    server,
    port,
    host: `${address}:${port}`,
    url: `http://${address}:${port}`,
    received,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
