import {
  gather,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { readShare } from '../../shared/restate/share';
import type { Backlog } from '../admission/backlog';
import type { Ending, RunEnd } from '../ending/ending';
import { engineOf, type ClaimedRun, type Engines, type StartResult } from '../store/engine';
import type { Run } from '../store/run';
import type { RunStore } from '../store/run-store';
import type { RunTransaction } from '../store/transaction';
import { claimRuns, shortenLeases } from './claims';

interface DispatcherDependencies {
  database: Database;
  runStore: RunStore;
  backlog: Backlog;
  engines: Engines;
  ending: Ending;
}

/** Leases the runs that are next in the queue, and has their engines start them. */
export class Dispatcher {
  private readonly share: number;
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: DispatcherDependencies,
  ) {
    this.share = readShare(context.env);
    this.loop = repeat({ task: 'dispatch runs', log: context.log, pauseMs: 250 }, () =>
      this.round(),
    );
    deps.runStore.on('committed', ({ queued, changed, groups }) => {
      if (queued + groups.size > 0 || [...changed].some((run) => this.mayLetOneStart(run))) {
        this.loop.wake();
      }
    });
  }

  wake(): void {
    this.loop.wake();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  /** A run that has changed may be ready itself, or may have made room in its organization's share. */
  private mayLetOneStart({ stage, organizationId, invocationId, metadata }: Run): boolean {
    const hasEndedEagerly = stage === null && invocationId === null && metadata?.eager;
    if (hasEndedEagerly) return this.deps.backlog.hasQueued(organizationId);
    return stage !== 'working' && stage !== 'eager';
  }

  private async round() {
    const { database, runStore } = this.deps;
    if (!database.isOpen) return 'later';
    const since = performance.now();
    const claimedAt = new Date(this.context.clock());
    const claimed = await claimRuns(database, this.share, claimedAt);
    const claimMs = performance.now() - since;
    if (claimed.length === 0) return 'later';

    const { results, errors } = await this.start(claimed);
    if (results.size > 0) {
      await runStore.write((transaction) => this.record(transaction, results, claimedAt));
    }
    if (errors.length === 0) {
      await gather(claimed.length, claimMs);
      return 'now';
    }
    await shortenLeases(
      database,
      claimed.flatMap(({ run }) => (results.has(run.id) ? [] : run.id)),
    );
    throw errors[0];
  }

  private async start(claimed: ClaimedRun[]) {
    const results = new Map<string, StartResult>();
    const errors: unknown[] = [];
    const starting = Object.entries(this.deps.engines).flatMap(([name, engine]) => {
      const theirs = claimed.filter(({ run }) => engineOf(run) === name);
      return engine.start(theirs).map((start, index) =>
        start.then(
          (result) => results.set(theirs[index]?.run.id ?? '', result),
          (error: unknown) => errors.push(error),
        ),
      );
    });
    await Promise.all(starting);
    return { results, errors };
  }

  private async record(
    transaction: RunTransaction,
    results: Map<string, StartResult>,
    claimedAt: Date,
  ) {
    const ends: RunEnd[] = [];
    for (const run of await transaction.lockLive([...results.keys()])) {
      const result = results.get(run.id);
      if (!result) continue;
      if (result.type === 'eager') {
        // If this dispatcher has been too slow, another has claimed the run, and given it to Restate.
        if (run.startedAt?.getTime() !== claimedAt.getTime()) continue;
        const { settings, execute } = result.start;
        if (!transaction.apply(run, { type: 'startedEagerly', settings })) continue;
        transaction.afterCommit.push(() => execute(run));
      } else if (result.type !== 'ended') transaction.apply(run, result);
      else if (run.stage === 'dispatching') ends.push({ run, outcome: result.outcome });
    }
    await this.deps.ending.end(transaction, ends);
  }
}
