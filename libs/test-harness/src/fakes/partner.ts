import type { ServerResponse } from 'node:http';
import { startFakeServer, type Received, type Reply } from './server';

/**
 * `call` counts from 1. The reply leaves when the promise resolves. An answer that gives no reply
 * writes the `response` itself.
 */
type Answer = (
  request: Received,
  call: number,
  response: ServerResponse,
) => Reply | undefined | Promise<Reply>;

/** A third party with a path for each test, which answers as the test says. */
export class Partner {
  private readonly routes = new Map<string, { answer: Answer; received: Received[] }>();
  private server: Awaited<ReturnType<typeof startFakeServer>> | undefined;

  get host(): string {
    return this.server?.host ?? '';
  }

  async start(): Promise<void> {
    this.server = await startFakeServer((request, response) => {
      const route = this.routes.get(request.url.split('/')[1] ?? '');
      return route
        ? route.answer(request, route.received.push(request), response)
        : { status: 404 };
    });
  }

  /** A new URL, and what has been sent to it or below it. */
  route(answer: Answer = () => ({ body: { ok: true } })) {
    const name = `route-${this.routes.size}`;
    const received: Received[] = [];
    this.routes.set(name, { answer, received });
    const keys = () => received.map(({ headers }) => headers['idempotency-key']);
    return { url: `http://${this.host}/${name}`, received, keys };
  }

  /** A route that holds its replies until it is released. */
  heldRoute() {
    let release = () => {};
    const released = new Promise<Reply>(
      (resolve) => (release = () => resolve({ body: { ok: true } })),
    );
    return { ...this.route(() => released), release };
  }

  async close(): Promise<void> {
    await this.server?.close();
  }
}
