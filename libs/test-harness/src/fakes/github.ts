import { createHmac, generateKeyPairSync, hash, randomUUID } from 'node:crypto';
import { jwtVerify } from 'jose';
import { GitHost } from './git-host';
import { startFakeServer, type Received, type Reply } from './server';

interface CheckRun {
  id: number;
  name: string;
  head_sha: string;
  status: string;
  conclusion: string | null;
  check_suite: { id: number };
}

export interface FakePullRequest {
  repository: string;
  number: number;
  state: string;
  updated_at: string;
  head: { sha: string; ref: string };
  /** Set if it was opened through the API. */
  title?: string;
  body?: string;
  html_url?: string;
}

/** A delivery that has not been sent yet, so that a test can lose it, or send it late or twice. */
export interface GitHubDelivery {
  id: string;
  event: string;
  payload: object;
}

const refusal = (status: number, message: string): Reply => ({ status, body: { message } });

/** GitHub on loopback: git, the REST API for pull requests and checks, and its side of webhooks. */
export class FakeGitHub {
  readonly token = 'a-token-for-tests';
  /** GitHub lets no fine-grained token read checks. */
  readonly fineGrainedToken = 'github_pat_for-tests';
  readonly app = {
    id: '1234',
    installationId: '77',
    ...generateKeyPairSync('rsa', { modulusLength: 2048 }),
  };
  readonly secret = 'a-webhook-secret';
  /** The paths that it has been asked for. */
  readonly asked: string[] = [];
  /** Those among them that it has answered with "not modified". */
  readonly unchanged: string[] = [];
  /** Requests that came while it had asked for none. */
  readonly violations: string[] = [];
  readonly repositories = new GitHost();
  readonly pulls: FakePullRequest[] = [];
  /** Is awaited once a pull request has been opened, before that is answered. */
  onOpened = async (): Promise<unknown> => undefined;
  /** While this is set, no token may open a pull request. */
  isReadOnly = false;
  url = '';
  host = '';
  close = async () => {};
  private readonly runs = new Map<string, CheckRun>();
  private readonly tokens = new Set([this.token, this.fineGrainedToken]);
  private readonly formerNames = new Map<string, FakePullRequest>();
  private limit: { kind: 'primary' | 'secondary'; seconds: number; until?: number } | undefined;
  private count = 0;

  async start(): Promise<this> {
    const server = await startFakeServer(async (request) => {
      const { url, headers } = request;
      this.asked.push(url);
      if (!headers['user-agent']) return refusal(403, 'User agent required');
      if (url.includes('.git/')) return this.answerGit(request);
      const token = headers.authorization?.replace('Bearer ', '') ?? '';
      if (url.startsWith('/app/')) return this.grantToken(request, token);
      if (!this.tokens.has(token)) return refusal(401, 'Bad credentials');
      if (token === this.fineGrainedToken && url.includes('/check-')) {
        return refusal(403, 'Resource not accessible by personal access token');
      }
      if (request.method === 'POST') return this.limited(url) ?? this.openPull(request);
      return this.limited(url) ?? this.unlessKnown(request, this.answer(new URL(url, this.url)));
    });
    const close = () => server.close().then(() => this.repositories.close());
    return Object.assign(this, { url: server.url, host: server.host, close });
  }

  /** Refuses the next request, and takes none for so long after it. */
  exhaust(kind: 'primary' | 'secondary', seconds: number): void {
    this.limit = { kind, seconds };
  }

  rename(pull: FakePullRequest): void {
    this.formerNames.set(pull.repository.toLowerCase(), pull);
    pull.repository += '-renamed';
  }

  /** A pull request in a repository of its own. */
  open(): FakePullRequest {
    const head = { sha: this.newSha(), ref: 'change' };
    const pull = {
      repository: `Acme/Shop${++this.count}`,
      number: 7,
      state: 'open',
      updated_at: this.now(),
      head,
    };
    this.pulls.push(pull);
    return pull;
  }

  /** The delivery that tells of a pull request as it is now. */
  changed(pull: FakePullRequest, action: string, more: object = {}): GitHubDelivery {
    pull.updated_at = this.now();
    const { repository: _, ...object } = structuredClone(pull);
    return this.delivery(pull, 'pull_request', {
      action,
      number: pull.number,
      pull_request: object,
      ...more,
    });
  }

  push(pull: FakePullRequest, after = this.newSha()): GitHubDelivery {
    const before = pull.head.sha;
    pull.head.sha = after;
    return this.changed(pull, 'synchronize', { before, after });
  }

  /** Without a conclusion, a new try of a check begins. With one, the latest ends. */
  check(
    pull: FakePullRequest,
    name: string,
    conclusion: string | null,
    { sha = pull.head.sha, isFork = false } = {},
  ) {
    const id = (conclusion && this.runs.get(`${sha}/${name}`)?.id) || ++this.count;
    const status = conclusion ? 'completed' : 'in_progress';
    const run = { id, name, head_sha: sha, status, conclusion, check_suite: { id: 1 } };
    this.runs.set(`${sha}/${name}`, run);
    const listed = isFork ? [] : [{ number: pull.number, head: { ...pull.head } }];
    const action = conclusion ? 'completed' : 'created';
    return this.delivery(pull, 'check_run', {
      action,
      check_run: { ...run, pull_requests: listed },
    });
  }

  delivery({ repository }: FakePullRequest, event: string, payload: object): GitHubDelivery {
    const common = { repository: { full_name: repository }, sender: { login: 'author' } };
    return { id: randomUUID(), event, payload: { ...common, ...payload } };
  }

  /** Gives the endpoint's status. */
  async send(url: string, { id, event, payload }: GitHubDelivery, { asForm = false } = {}) {
    const json = JSON.stringify(payload);
    const body = asForm ? String(new URLSearchParams({ payload: json })) : json;
    const headers = {
      'content-type': asForm ? 'application/x-www-form-urlencoded' : 'application/json',
      'x-github-delivery': id,
      'x-github-event': event,
      'x-hub-signature-256': `sha256=${createHmac('sha256', this.secret).update(body).digest('hex')}`,
    };
    return (await fetch(url, { method: 'POST', headers, body })).status;
  }

  /** Git takes a token only as the password of a login. */
  private answerGit(request: Received): Reply {
    const login = /^Basic (.*)/.exec(request.headers.authorization ?? '')?.[1] ?? '';
    const [, token = ''] = Buffer.from(login, 'base64').toString().split(':');
    return this.tokens.has(token)
      ? this.repositories.answer(request)
      : { status: 401, body: 'Invalid username or token.' };
  }

  private async openPull({ url, body: text }: Received): Promise<Reply> {
    const [, repository] = /^\/repos\/([^/]+\/[^/]+)\/pulls$/.exec(url) ?? [];
    if (!repository) return refusal(404, 'Not Found');
    if (this.isReadOnly) return refusal(403, 'Resource not accessible by integration');
    const { title, body, head: ref, base } = JSON.parse(text);
    const [sha, baseSha] = [ref, base].map((branch) =>
      this.repositories.headOf(repository, branch),
    );
    const fault =
      (!title && 'The title is missing') ||
      (!baseSha && 'The base is invalid') ||
      (sha === baseSha && `No commits between ${base} and ${ref}`) ||
      (this.pullsOf(repository, ref).some(({ state }) => state === 'open') &&
        'A pull request already exists');
    if (fault || !sha) {
      return {
        status: 422,
        body: {
          message: 'Validation Failed',
          errors: [{ message: fault || 'The head is invalid' }],
        },
      };
    }
    const number = ++this.count;
    const page = `${this.url}/${repository}/pull/${number}`;
    const pull = {
      repository,
      number,
      title,
      body,
      html_url: page,
      state: 'open',
      updated_at: this.now(),
      head: { sha, ref },
    };
    this.pulls.push(pull);
    await this.onOpened();
    return { status: 201, body: pull };
  }

  private pullsOf(repository: string, branch: string | undefined): FakePullRequest[] {
    return this.pulls.filter(
      (pull) => pull.repository === repository && (branch ?? pull.head.ref) === pull.head.ref,
    );
  }

  private async grantToken({ method, url }: Received, proof: string): Promise<Reply> {
    const { id, installationId, publicKey } = this.app;
    const rules = { issuer: id, algorithms: ['RS256'], maxTokenAge: '10m' };
    const { payload } = await jwtVerify(proof, publicKey, rules).catch(() => ({
      payload: undefined,
    }));
    if (!payload?.exp || payload.exp > Date.now() / 1000 + 600) return refusal(401, 'Bad JWT');
    if (method !== 'POST' || url !== `/app/installations/${installationId}/access_tokens`) {
      return refusal(404, 'Not Found');
    }
    const token = `ghs_${randomUUID()}`;
    this.tokens.add(token);
    return { status: 201, body: { token, expires_at: new Date(Date.now() + 3_600_000) } };
  }

  private limited(url: string): Reply | undefined {
    const { limit } = this;
    if (!limit || Date.now() >= (limit.until ?? Infinity)) return undefined;
    if (limit.until) this.violations.push(url);
    const reset = Math.floor(Date.now() / 1000) + limit.seconds;
    limit.until ??= 1000 * reset;
    const headers: Record<string, string> =
      limit.kind === 'primary'
        ? { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) }
        : { 'retry-after': String(limit.seconds) };
    return { ...refusal(403, 'API rate limit exceeded'), headers };
  }

  private unlessKnown({ url, headers }: Received, reply: Reply): Reply {
    if (reply.status) return reply;
    const etag = `W/"${hash('sha256', JSON.stringify(reply.body))}"`;
    if (headers['if-none-match'] !== etag) return { ...reply, headers: { etag } };
    this.unchanged.push(url);
    return { status: 304, headers: { etag } };
  }

  private answer({ pathname, searchParams }: URL): Reply {
    const [, listed] = /^\/repos\/([^/]+\/[^/]+)\/pulls$/.exec(pathname) ?? [];
    if (listed) {
      // GitHub ignores a head that lacks its owner.
      const pulls = this.pullsOf(listed, searchParams.get('head')?.split(':')[1]);
      const wanted = searchParams.get('state') ?? 'open';
      return { body: pulls.filter(({ state }) => wanted === 'all' || state === wanted) };
    }
    const [, name, kind, id, list] =
      /^\/repos\/([^/]+\/[^/]+)\/(\w+)\/(\w+)(?:\/(.+))?$/.exec(pathname) ?? [];
    const pull = this.pulls.find(
      ({ repository }) => repository.toLowerCase() === name?.toLowerCase(),
    );
    const moved = name && this.formerNames.get(name.toLowerCase());
    if (moved) {
      return {
        status: 301,
        headers: { location: this.url + pathname.replace(name, moved.repository) },
      };
    }
    if (!pull) return refusal(404, 'Not Found');
    if (kind === 'pulls') {
      return { body: { ...pull, base: { repo: { full_name: pull.repository } } } };
    }

    const runs = [...this.runs.values()].filter((run) => run.head_sha === id);
    const isOver = runs.every(({ conclusion }) => conclusion);
    const suite = {
      id: 1,
      status: isOver ? 'completed' : 'in_progress',
      conclusion: isOver ? 'neutral' : null,
    };
    // An app that is installed and runs nothing leaves a suite queued for ever.
    const idle = { id: 2, status: 'queued', conclusion: null, latest_check_runs_count: 0 };
    const size = Math.min(Number(searchParams.get('per_page') ?? 30), 100);
    const start = (Number(searchParams.get('page') ?? 1) - 1) * size;
    if (list === 'check-runs') return { body: { check_runs: runs.slice(start, start + size) } };
    if (list === 'status') return { body: { state: 'pending', statuses: [] } };
    return { body: { check_suites: [{ ...suite, latest_check_runs_count: runs.length }, idle] } };
  }

  private newSha(): string {
    return String(++this.count).padStart(40, '0');
  }

  /** A second later each time. */
  private now(): string {
    return new Date(Date.UTC(2027, 0) + 1000 * ++this.count).toISOString().replace('.000', '');
  }
}
