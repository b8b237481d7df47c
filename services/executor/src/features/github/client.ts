import { StepError, type HttpReply } from '@penstock/graph';
import { isJsonObject, printJson, type Json } from '@penstock/json';
import { NO_TRACE, type Database } from '@penstock/service-kit';
import { retryAfterMs } from '@penstock/service-kit/egress/statuses';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../shared/catalog/catalog';
import type { RequestSender } from '../../shared/egress/sender';

const TIMEOUT_MS = 10_000;
const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };
const REDIRECTS = new Set([301, 302, 307, 308]);
const MOST_REDIRECTS = 3;
/** GitHub asks for this where a limit names no time. */
const DEFAULT_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;

/** Gets a path of GitHub's API. Gives `undefined` if the token cannot see it. */
export type Get = (path: string) => Promise<Json | undefined>;

interface Caller {
  organizationId: string;
  environment: Environment;
  connection: string;
  gone: AbortSignal;
}

/** Reads GitHub's REST API as its best practices ask: with ETags, along redirects and within its limits. */
export class GitHubClient {
  /** An answer of "not modified" counts against no limit. */
  private readonly known = new LRUCache<string, { etag: string; body: Json }>({
    maxSize: 16 * 1024 * 1024,
    sizeCalculation: ({ body }) => 200 + printJson(body).length,
  });

  constructor(
    private readonly clock: () => number,
    private readonly deps: { database: Database; sender: RequestSender },
  ) {}

  getterFor(caller: Caller): Get {
    return async (path) => {
      let url = path;
      for (let redirects = 0; ; redirects++) {
        const { status, headers, body } = await this.get(caller, url);
        if (status === 200) return body;
        if (status === 404) return undefined;
        if (!REDIRECTS.has(status) || !headers.location || redirects === MOST_REDIRECTS) {
          throw new StepError('http', `GitHub answered ${status}${causeIn(body)}`);
        }
        // The sender refuses one that leads away from the connection's base.
        url = String(headers.location);
      }
    };
  }

  private async get(caller: Caller, url: string): Promise<HttpReply> {
    const { organizationId, environment, connection, gone } = caller;
    await this.requireNoPause(caller);
    const version = environment.connections.find(({ name }) => name === connection)?.etag;
    const key = `${organizationId} ${connection} ${version} ${url}`;
    const known = this.known.get(key);
    const headers = { ...HEADERS, ...(known && { 'if-none-match': known.etag }) };
    const shown = { method: 'GET', url, headers, body: undefined };
    const call = { connection, timeoutMs: TIMEOUT_MS, needsBody: true, secretNames: [], shown };
    const reply = await this.deps.sender.send(
      { ...call, protocol: 'http', build: () => shown },
      { organizationId, trace: NO_TRACE, gone },
      environment,
    );

    const pauseMs = pauseAskedBy(reply, this.clock());
    if (pauseMs > 0) await this.pause(caller, Math.min(pauseMs, LONGEST_PAUSE_MS));
    if (reply.status === 304 && known) return { ...reply, status: 200, body: known.body };
    const { etag } = reply.headers;
    if (reply.status === 200 && etag) this.known.set(key, { etag: String(etag), body: reply.body });
    return reply;
  }

  private async requireNoPause({ organizationId, connection }: Caller): Promise<void> {
    const [pause] = await this.deps.database.query<{ endsAt: Date }>(
      `select ends_at as "endsAt" from github_pauses
       where organization_id = $1 and connection = $2 and ends_at > $3`,
      [organizationId, connection, new Date(this.clock())],
    );
    if (!pause) return;
    throw new StepError('http', `GitHub's rate limit holds until ${pause.endsAt.toISOString()}`);
  }

  /** It is stored, so that every replica keeps to it. */
  private async pause({ organizationId, connection }: Caller, ms: number): Promise<void> {
    await this.deps.database.query(
      `insert into github_pauses values ($1, $2, $3)
       on conflict (organization_id, connection) do update set ends_at = $3`,
      [organizationId, connection, new Date(this.clock() + ms)],
    );
  }
}

function pauseAskedBy({ status, headers, body }: HttpReply, now: number): number {
  const askedMs = retryAfterMs(headers['retry-after']?.toString(), now);
  if (askedMs > 0) return askedMs;
  if (headers['x-ratelimit-remaining'] === '0') {
    const resetMs = 1000 * Number(headers['x-ratelimit-reset']);
    return Number.isFinite(resetMs) ? resetMs - now : DEFAULT_PAUSE_MS;
  }
  const isLimited = status === 429 || (status === 403 && /rate limit/i.test(causeIn(body)));
  return isLimited ? DEFAULT_PAUSE_MS : 0;
}

function causeIn(body: Json): string {
  if (!isJsonObject(body) || typeof body.message !== 'string') return '';
  const advice = body.message.includes('not accessible by personal access token')
    ? '. A fine-grained token cannot read checks, so use a GitHub App or a classic token'
    : '';
  return `: ${body.message.slice(0, 200)}${advice}`;
}
