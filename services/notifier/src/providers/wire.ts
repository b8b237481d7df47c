import type { Socket } from 'node:net';
import { topics } from '@penstock/api';
import {
  Egress,
  requireListed,
  type Directory,
  type DirectoryCache,
  type ServiceContext,
} from '@penstock/service-kit';
import { TokenCache } from '@penstock/service-kit/egress/token-cache';

export const TIMEOUT_MS = 20_000;
const LARGEST_REPLY_BYTES = 4 * 1024 * 1024;

interface Outgoing {
  headers: Record<string, string>;
  body: string | Buffer;
  signal?: AbortSignal | undefined;
  /** Only the reply's status matters, so a body that is cut off must not fail the request. */
  ignoresBody?: boolean;
}

/** The way out to providers. An organization chooses their addresses, so it is behind the guard. */
export class Wire {
  /** The access tokens of mail channels. */
  readonly tokens: TokenCache;
  private readonly egress: Egress;
  private readonly lists: DirectoryCache<{ egressHosts: string[] }>;

  constructor(
    { env, clock }: ServiceContext,
    directory: Directory,
    /** Where this installation is reached. */
    readonly publicUrl: string,
  ) {
    this.tokens = new TokenCache(clock);
    this.egress = new Egress(env);
    this.lists = directory.cache(16 * 1024 * 1024, ({ egressHosts }) => egressHosts.join().length);
  }

  /** Redirects are not followed, and no more than the start of a huge reply is read. */
  async post(organizationId: string, to: string, outgoing: Outgoing): Promise<Response> {
    const url = new URL(to);
    await this.requireListed(organizationId, url);
    const { statusCode, headers, body } = await this.egress.dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'POST',
      headers: { 'user-agent': 'penstock', ...outgoing.headers },
      body: outgoing.body,
      signal: outgoing.signal ?? AbortSignal.timeout(TIMEOUT_MS),
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    if (outgoing.ignoresBody) void body.dump();
    for await (const chunk of outgoing.ignoresBody ? [] : body) {
      chunks.push(chunk);
      if ((bytes += chunk.length) > LARGEST_REPLY_BYTES) break;
    }
    const wait = headers['retry-after'];
    const init = { status: statusCode, headers: { ...(wait && { 'retry-after': String(wait) }) } };
    return new Response(bytes > 0 ? Buffer.concat(chunks) : null, init);
  }

  async socketTo(organizationId: string, host: string, port: number): Promise<Socket> {
    await this.requireListed(organizationId, new URL(`http://${host}:${port}`));
    return this.egress.socketTo(host, port);
  }

  close(): Promise<void> {
    return this.egress.close();
  }

  private async requireListed(organizationId: string, url: URL): Promise<void> {
    const topic = topics.environment(organizationId);
    const list = await this.lists.get(topic, undefined, async (registry, options) => {
      const { egressHosts } = await registry.resolveEnvironment({ organizationId }, options);
      return { egressHosts };
    });
    requireListed(list, url);
  }
}
