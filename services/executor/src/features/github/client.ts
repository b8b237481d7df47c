import { StepError, type HttpReply, type HttpRequest } from '@penstock/graph';
import { isJsonObject, printJson, type Json, type JsonObject } from '@penstock/json';
import { NO_TRACE, type Database } from '@penstock/service-kit';
import { isRetryableStatus, retryAfterMs } from '@penstock/service-kit/egress/statuses';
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

export interface GitHubCaller {
  organizationId: string;
  environment: Environment;
  connection: string;
  gone: AbortSignal;
}

/** Uses GitHub's REST API as its best practices ask: with ETags, along redirects and within its limits. */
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

  getterFor(caller: GitHubCaller): Get {
    return async (path) => {
      let url = path;
      for (let redirects = 0; ; redirects++) {
        const reply = await this.get(caller, url);
        const { status, headers, body } = reply;
        if (status === 200) return body;
        if (status === 404) return undefined;
        if (!REDIRECTS.has(status) || !headers.location || redirects === MOST_REDIRECTS) {
          throw failureOf(reply, this.clock());
        }
        // The sender refuses one that leads away from the connection's base.
        url = String(headers.location);
      }
    };
  }

  /** Creates something, and gives it. */
  async post(caller: GitHubCaller, url: string, document: JsonObject): Promise<Json> {
    const headers = { 'content-type': 'application/json' };
    const reply = await this.send(caller, {
      method: 'POST',
      url,
      headers,
      body: printJson(document),
    });
    if (reply.status !== 201) throw failureOf(reply, this.clock());
    return reply.body;
  }

  private async get(caller: GitHubCaller, url: string): Promise<HttpReply> {
    const { organizationId, environment, connection } = caller;
    const version = environment.connections.find(({ name }) => name === connection)?.etag;
    const key = `${organizationId} ${connection} ${version} ${url}`;
    const known = this.known.get(key);
    const headers = { ...(known && { 'if-none-match': known.etag }) };
    const reply = await this.send(caller, { method: 'GET', url, headers, body: undefined });
    if (reply.status === 304 && known) return { ...reply, status: 200, body: known.body };
    const { etag } = reply.headers;
    if (reply.status === 200 && etag) this.known.set(key, { etag: String(etag), body: reply.body });
    return reply;
  }

  private async send(caller: GitHubCaller, request: HttpRequest): Promise<HttpReply> {
    const { organizationId, environment, connection, gone } = caller;
    await this.requireNoPause(caller);
    const shown = { ...request, headers: { ...HEADERS, ...request.headers } };
    const call = { connection, timeoutMs: TIMEOUT_MS, needsBody: true, secretNames: [], shown };
    const reply = await this.deps.sender.send(
      { ...call, protocol: 'http', build: () => shown },
      { organizationId, trace: NO_TRACE, gone },
      environment,
    );
    const pauseMs = pauseAskedBy(reply, this.clock());
    if (pauseMs > 0) await this.pause(caller, Math.min(pauseMs, LONGEST_PAUSE_MS));
    return reply;
  }

  private async requireNoPause({ organizationId, connection }: GitHubCaller): Promise<void> {
    const [pause] = await this.deps.database.query<{ endsAt: Date }>(
      `select ends_at as "endsAt" from github_pauses
       where organization_id = $1 and connection = $2 and ends_at > $3`,
      [organizationId, connection, new Date(this.clock())],
    );
    if (!pause) return;
    throw new StepError('http', `GitHub's rate limit holds until ${pause.endsAt.toISOString()}`, {
      retryable: true,
    });
  }

  /** It is stored, so that every replica keeps to it. */
  private async pause({ organizationId, connection }: GitHubCaller, ms: number): Promise<void> {
    await this.deps.database.query(
      `insert into github_pauses values ($1, $2, $3)
       on conflict (organization_id, connection) do update set ends_at = $3`,
      [organizationId, connection, new Date(this.clock() + ms)],
    );
  }
}

function failureOf(reply: HttpReply, now: number): StepError {
  const retryable = isRetryableStatus(reply.status) || pauseAskedBy(reply, now) > 0;
  return new StepError('http', `GitHub answered ${reply.status}${causeIn(reply.body)}`, {
    retryable,
  });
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
  // "Validation Failed" says what has failed only here.
  const details = Array.isArray(body.errors) ? ` ${printJson(body.errors).slice(0, 300)}` : '';
  return `: ${body.message.slice(0, 200)}${details}${advice}`;
}
