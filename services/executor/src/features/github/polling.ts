import { isUnavailable } from '@penstock/api';
import {
  NO_TRACE,
  readConfig,
  repeat,
  setting,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Catalog, Environment } from '../../shared/catalog/catalog';
import type { RequestSender } from '../../shared/egress/sender';
import { repositoryName } from '../../triggers/webhooks/github/shapes';
import { readPullRequest, type Get } from './api';
import type { PullRequests } from './pull-requests';

const AT_ONCE = 10;
const TIMEOUT_MS = 10_000;
const HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

interface GitHubPollingDependencies {
  database: Database;
  catalog: Catalog;
  sender: RequestSender;
  pullRequests: PullRequests;
}

interface Due {
  organizationId: string;
  repository: string;
  number: number;
}

/** Asks GitHub about each pull request that a run waits on, in case a delivery has been lost. */
export class GitHubPolling {
  private readonly loop: Loop;
  private readonly everyMs: number;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: GitHubPollingDependencies,
  ) {
    const settings = { PENSTOCK_GITHUB_POLL_INTERVAL: setting.duration().default(300_000) };
    this.everyMs = readConfig(context.env, settings).PENSTOCK_GITHUB_POLL_INTERVAL;
    const task = { task: 'poll pull requests', log: context.log, pauseMs: 1000 };
    this.loop = repeat(task, async (closing) => {
      const due = deps.database.isOpen ? await this.claim() : [];
      await Promise.all(due.map((each) => this.poll(each, closing)));
      if (due.length === 0) return 'idle';
      return due.length === AT_ONCE ? 'now' : 'later';
    });
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  /** Moving its time on is the claim, so one replica polls each. */
  private claim(): Promise<Due[]> {
    const now = this.context.clock();
    return this.deps.database.query(
      `with watched as (
         select distinct organization_id, name[1] as repository, name[2]::int as number
         from watches, regexp_match(resource, '^github:pr:([^#]+)#([1-9][0-9]{0,8})$') as name
         where resource like 'github:pr:%' and name is not null
       )
       insert into pull_requests as known (organization_id, repository, number, polled_at, seen_at)
       select organization_id, repository, number, $1, $1
       from watched left join pull_requests using (organization_id, repository, number)
       where polled_at is null or polled_at < $2 order by polled_at nulls first limit ${AT_ONCE}
       on conflict (organization_id, repository, number) do update set polled_at = $1, seen_at = $1
       where known.polled_at is null or known.polled_at < $2
       returning organization_id as "organizationId", repository, number`,
      [new Date(now), new Date(now - this.everyMs)],
    );
  }

  /** Each endpoint's connection is tried, until one can see it. */
  private async poll({ organizationId, repository, number }: Due, closing: AbortSignal) {
    if (!repositoryName.safeParse(repository).success) return;
    const environment = await this.deps.catalog.environment({ organizationId });
    const { organizationName, pollingWebhooks } = environment;
    const faults = [];
    for (const { key, connection } of pollingWebhooks) {
      try {
        const get = this.getter(organizationId, environment, connection, closing);
        const polled = await readPullRequest(get, repository, number);
        const source = {
          organizationId,
          organizationName,
          startedBy: `webhook:${key}`,
          trace: NO_TRACE,
        };
        if (polled) return await this.deps.pullRequests.compare(source, polled);
        faults.push(`${connection}: GitHub answered 404`);
      } catch (error) {
        if (isUnavailable(error) || closing.aborted) throw error;
        faults.push(`${connection}: ${error instanceof Error ? error.message : String(error)}`);
      }
    }
    if (faults.length === 0) return;
    const about = { organization: organizationName, repository, number, faults };
    this.context.log.warn(about, 'Could not poll a pull request');
  }

  private getter(
    organizationId: string,
    environment: Environment,
    connection: string,
    gone: AbortSignal,
  ): Get {
    return (url) => {
      const shown = { method: 'GET', url, headers: HEADERS, body: undefined };
      const call = {
        protocol: 'http' as const,
        connection,
        timeoutMs: TIMEOUT_MS,
        needsBody: true,
        secretNames: [],
        shown,
        build: () => shown,
      };
      return this.deps.sender.send(call, { organizationId, trace: NO_TRACE, gone }, environment);
    };
  }
}
