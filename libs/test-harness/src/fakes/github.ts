import { createHmac, randomUUID } from 'node:crypto';
import { startFakeServer, type Reply } from './server';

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
}

/** A delivery that has not been sent yet, so that a test can lose it, or send it late or twice. */
export interface GitHubDelivery {
  id: string;
  event: string;
  payload: object;
}

/** GitHub's REST API for pull requests and checks on loopback, and its side of webhooks. */
export class FakeGitHub {
  readonly token = 'a-token-for-tests';
  readonly secret = 'a-webhook-secret';
  /** The paths that it has been asked for. */
  readonly asked: string[] = [];
  url = '';
  host = '';
  close = async () => {};
  private readonly pulls: FakePullRequest[] = [];
  private readonly runs = new Map<string, CheckRun>();
  private count = 0;

  async start(): Promise<this> {
    const server = await startFakeServer(({ url, headers }) => {
      this.asked.push(url);
      if (!headers['user-agent']) return { status: 403, body: { message: 'User agent required' } };
      if (headers.authorization === `Bearer ${this.token}`) {
        return this.answer(new URL(url, this.url));
      }
      return { status: 401, body: { message: 'Bad credentials' } };
    });
    return Object.assign(this, { url: server.url, host: server.host, close: () => server.close() });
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

  private answer({ pathname, searchParams }: URL): Reply {
    const [, name, kind, id, list] =
      /^\/repos\/([^/]+\/[^/]+)\/(\w+)\/(\w+)(?:\/(.+))?$/.exec(pathname) ?? [];
    const pull = this.pulls.find(
      ({ repository }) => repository.toLowerCase() === name?.toLowerCase(),
    );
    if (!pull) return { status: 404, body: { message: 'Not Found' } };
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
