import { isUnavailable, POLL_FAILING } from '@penstock/api';
import {
  NO_TRACE,
  readConfig,
  repeat,
  setting,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import type { RequestSender } from '../../shared/egress/sender';
import { repositoryName } from '../../triggers/webhooks/github/shapes';
import { readPullRequest } from './api';
import { GitHubClient } from './client';
import type { PullRequests } from './pull-requests';

const AT_ONCE = 10;
/** An alert is raised once so many polls of a pull request have failed in a row. */
const FAILURES_TO_ALERT = 3;

interface GitHubPollingDependencies {
  database: Database;
  runStore: RunStore;
  catalog: Catalog;
  sender: RequestSender;
  pullRequests: PullRequests;
}

interface Due {
  organizationId: string;
  repository: string;
  number: number;
  failedPolls: number;
}

/** Asks GitHub about each pull request that a run waits on, in case a delivery has been lost. */
export class GitHubPolling {
  private readonly loop: Loop;
  private readonly everyMs: number;
  private readonly client: GitHubClient;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: GitHubPollingDependencies,
  ) {
    const settings = { PENSTOCK_GITHUB_POLL_INTERVAL: setting.duration() };
    this.everyMs = readConfig(context.env, settings).PENSTOCK_GITHUB_POLL_INTERVAL;
    this.client = new GitHubClient(context.clock, deps);
    const task = { task: 'poll pull requests', log: context.log, pauseMs: 1000 };
    this.loop = repeat(task, async (closing) => {
      const due = deps.database.isOpen ? await this.claim() : [];
      // GitHub asks that one token's requests be made one after another.
      const pollAll = async (organizationId: string) => {
        for (const each of due) {
          if (each.organizationId === organizationId) await this.poll(each, closing);
        }
      };
      await Promise.all([...new Set(due.map((each) => each.organizationId))].map(pollAll));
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
       returning organization_id as "organizationId", repository, number, failed_polls as "failedPolls"`,
      [new Date(now), new Date(now - this.everyMs)],
    );
  }

  /** Each endpoint's connection is tried, until one can see it. */
  private async poll(due: Due, closing: AbortSignal) {
    const { organizationId, repository, number } = due;
    if (!repositoryName.safeParse(repository).success) return;
    const environment = await this.deps.catalog.environment({ organizationId });
    const { organizationName, pollingWebhooks } = environment;
    const faults = [];
    for (const { key, connection } of pollingWebhooks) {
      try {
        const get = this.client.getterFor({
          organizationId,
          environment,
          connection,
          gone: closing,
        });
        const polled = await readPullRequest(get, repository, number);
        const source = {
          organizationId,
          organizationName,
          startedBy: `webhook:${key}`,
          trace: NO_TRACE,
        };
        if (polled) {
          await this.deps.pullRequests.compare(source, polled);
          return due.failedPolls > 0 ? await this.countFailures(due, 0) : undefined;
        }
        faults.push(`${connection}: GitHub answered 404`);
      } catch (error) {
        if (isUnavailable(error) || closing.aborted) throw error;
        faults.push(`${connection}: ${error instanceof Error ? error.message : String(error)}`);
      }
    }
    if (faults.length === 0) return;
    const about = { organization: organizationName, repository, number, faults };
    this.context.log.warn(about, 'Could not poll a pull request');
    await this.countFailures(due, due.failedPolls + 1, faults);
  }

  /** The notifier makes an alert of the entry in the audit log. */
  private async countFailures(due: Due, count: number, faults: string[] = []): Promise<void> {
    const { organizationId, repository, number } = due;
    await this.deps.runStore.write(async (transaction) => {
      await transaction.sql.query(
        `update pull_requests set failed_polls = $4
         where organization_id = $1 and repository = $2 and number = $3`,
        [organizationId, repository, number, count],
      );
      if (count !== FAILURES_TO_ALERT) return;
      const call = { caller: { organizationId, actor: 'penstock' }, trace: NO_TRACE };
      transaction.auditAs(call, POLL_FAILING, `${repository}#${number}`, { faults });
    });
  }
}
