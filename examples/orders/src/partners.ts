import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { startTracing } from './tracing';

type Answer = [status: number, body: object];

/** What each path makes, who makes it, and how its numbers begin. */
const BOOKS = new Map([
  ['sales-orders', { owner: 'ERP', verb: 'books', prefix: 'SO' }],
  ['refunds', { owner: 'ERP', verb: 'refunds', prefix: 'CN' }],
  ['reservations', { owner: 'warehouse', verb: 'reserves', prefix: 'R' }],
  ['shipments', { owner: 'warehouse', verb: 'ships', prefix: 'SH' }],
]);

/**
 * A fake ERP and a fake warehouse on one port. They act once for each idempotency key. The ERP wants
 * an OAuth2 token, is busy the first time it is asked, and reports payments in signed webhooks.
 */
export class Partners {
  readonly client = { id: 'shop', secret: randomUUID() };
  /** Where the ERP's webhooks go. */
  subscriber: { url: string; secret: string } | undefined;
  /** What has been done for each order, such as "POST sales-orders". */
  readonly done = new Map<string, string[]>();
  /** It is awaited before a request is answered. */
  beforeAnswer: (action: string, reference: string) => unknown = () => {};
  private readonly tracing = startTracing('partners');
  private readonly token = randomUUID();
  private readonly answers = new Map<unknown, Answer>();
  /** The order and the trace that each number belongs to. */
  private readonly entries = new Map<string, { reference: string; traceparent: string }>();
  private readonly server = http.createServer(
    (request, response) => void this.serve(request, response),
  );
  private isBusy = true;

  private constructor(private readonly say: (line: string) => void) {}

  static async start(say: (line: string) => void): Promise<Partners> {
    const partners = new Partners(say);
    await once(partners.server.listen(0, '127.0.0.1'), 'listening');
    return partners;
  }

  get host(): string {
    const address = this.server.address();
    if (!address || typeof address === 'string') throw new Error('The partners are not listening');
    return `127.0.0.1:${address.port}`;
  }

  /** Has the ERP report an order's payment, and gives the status that its webhook got. */
  async pay(reference: string, id = randomUUID()): Promise<number> {
    if (!this.subscriber) throw new Error('Nobody has subscribed to payments');
    const body = JSON.stringify({
      type: 'payment.received',
      reference,
      invoice: `INV-${reference.slice(-4)}`,
    });
    const now = new Date();
    const sale = [...this.entries].find(
      ([number, each]) => number.startsWith('SO') && each.reference === reference,
    );
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(this.subscriber.secret).sign(id, now, body),
      traceparent: sale?.[1].traceparent ?? '',
    };
    const { status } = await fetch(this.subscriber.url, { method: 'POST', headers, body });
    this.say(`The ERP reports the payment in a signed webhook, and gets ${status}`);
    return status;
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    await this.tracing.close();
  }

  private async serve(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const { method, url, headers } = request;
    const body = await text(request).catch(() => '');
    const parent = headers.traceparent?.toString();
    const [status, answer] = await this.tracing.within(
      `${method} ${url}`,
      parent,
      async (traceparent) =>
        url === '/oauth/token' ? this.grant(headers) : this.act(request, body, traceparent),
    );
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  }

  private grant({ authorization }: http.IncomingHttpHeaders): Answer {
    const login = Buffer.from(`${this.client.id}:${this.client.secret}`).toString('base64');
    if (authorization !== `Basic ${login}`) return [401, { error: 'invalid_client' }];
    this.say('The ERP grants an OAuth2 token');
    return [200, { access_token: this.token, token_type: 'Bearer', expires_in: 3600 }];
  }

  private async act(
    { method, url = '', headers }: http.IncomingMessage,
    body: string,
    traceparent: string,
  ): Promise<Answer> {
    const [, path = '', given] = url.split('/');
    const book = BOOKS.get(path);
    const { reference, lines } = given ? { ...this.entries.get(given) } : JSON.parse(body || '{}');
    if (!book || !reference) return [404, { error: 'not_found' }];
    if (book.owner === 'ERP' && headers.authorization !== `Bearer ${this.token}`) {
      return [401, { error: 'invalid_token' }];
    }
    if (book.owner === 'ERP' && this.isBusy) {
      this.isBusy = false;
      this.say('The ERP is busy, and answers 503');
      return [503, { error: 'busy' }];
    }

    const key = headers['idempotency-key'];
    const action = `${method} ${path}`;
    let answer = this.answers.get(key);
    if (!answer) {
      const count = [...this.entries.keys()].filter((each) =>
        each.startsWith(`${book.prefix}-`),
      ).length;
      const number = given ?? `${book.prefix}-${1001 + count}`;
      this.entries.set(number, { reference, traceparent });
      this.done.set(reference, [...(this.done.get(reference) ?? []), action]);
      const detail = path === 'sales-orders' && lines ? `: ${JSON.stringify(lines)}` : '';
      this.say(`The ${book.owner} ${given ? 'cancels' : book.verb} ${number}${detail}`);
      answer = [given ? 200 : 201, { number }];
      this.answers.set(key, answer);
    }
    await this.beforeAnswer(action, reference);
    return answer;
  }
}
