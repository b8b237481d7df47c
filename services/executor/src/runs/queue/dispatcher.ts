import {
  gather,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Catalog } from '../../shared/catalog/catalog';
import { readShare } from '../../shared/restate/share';
import type { Backlog } from '../admission/backlog';
import type { Ending, RunEnd } from '../ending/ending';
import { engineOf, type ClaimedRun, type Engines, type StartResult } from '../store/engine';
import { LEASE_MS } from '../store/rows';
import type { Run } from '../store/run';
import type { RunStore } from '../store/run-store';
import { isStartable } from '../store/state-machine';
import type { RunTransaction } from '../store/transaction';
import { claimOf, shortenLeases } from './claims';
import { heldAmong } from './holds';

interface DispatcherDependencies {
  database: Database;
  runStore: RunStore;
  catalog: Catalog;
  backlog: Backlog;
  engines: Engines;
  ending: Ending;
}

interface Started {
  result: StartResult;
  claimedAt: number | undefined;
}

/** How soon a run that another replica has queued is noticed. */
const POLL_MS = 250;

/** Has the engines start the runs that are next in the queue, and those that have skipped it. */
export class Dispatcher {
  private readonly share: number;
  private readonly loop: Loop;
  /** The runs that were leased to this dispatcher by the transactions that accepted or freed them. */
  private readonly leased: { claimed: ClaimedRun; leasedAt: number }[] = [];
  private claimDueAt = 0;
  private hasPutOffClaim = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: DispatcherDependencies,
  ) {
    this.share = readShare(context.env);
    this.loop = repeat({ task: 'dispatch runs', log: context.log, pauseMs: POLL_MS }, () =>
      this.round(),
    );
    // The next run of a concurrency group is claimed by the transaction that gives it its slot.
    deps.runStore.on('committing', ({ groups, leased, now }, last) => {
      if (groups.size === 0 || context.draining.aborted) return;
      last.push(claimOf(this.share, now, (claimed) => leased.push(...claimed)));
    });
    deps.runStore.on('committed', ({ queued, leased, changed, groups, now }) => {
      if (leased.length > 0) {
        for (const claimed of leased) this.leased.push({ claimed, leasedAt: now.getTime() });
        this.loop.wake();
      }
      this.loop.nudge();
      const hasClaimed = groups.size > 0 && leased.length <= 1;
      if (hasClaimed) return;
      if (queued + groups.size > 0 || [...changed].some((run) => this.mayLetOneStart(run))) {
        this.wake();
      }
    });
  }

  /** Has it look at the queue now. */
  wake(): void {
    this.claimDueAt = 0;
    this.loop.wake();
  }

  async close(): Promise<void> {
    await this.loop.close();
    // Another replica takes these within a second, or else when their leases run out.
    const ids = this.leased.splice(0).map(({ claimed }) => claimed.run.id);
    await shortenLeases(this.deps.database, ids).catch(() => {});
  }

  /** A run that has changed may be ready itself, or may have made room in its organization's share. */
  private mayLetOneStart({ stage, organizationId }: Run): boolean {
    if (stage === 'working' || stage === 'eager') return false;
    return isStartable(stage) || this.deps.backlog.hasQueued(organizationId);
  }

  private async round() {
    const { database, runStore } = this.deps;
    if (!database.isOpen) return 'later';
    const since = performance.now();
    const claimed = await this.take();
    const claimMs = performance.now() - since;
    if (claimed.length === 0) return 'idle';

    const { results, errors } = await this.start(claimed);
    if (results.size > 0) {
      await runStore.write((transaction) => this.record(transaction, claimed, results));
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

  /** Gives the runs to start, in the order in which they were accepted. */
  private async take(): Promise<ClaimedRun[]> {
    const now = this.context.clock();
    let queued: ClaimedRun[] = [];
    // Runs that are leased already do not wait for a claim, but they put it off only once.
    const isDue = performance.now() >= this.claimDueAt;
    this.hasPutOffClaim = isDue && this.leased.length > 0 && !this.hasPutOffClaim;
    if (isDue && !this.hasPutOffClaim) {
      // A timer can fire a little early.
      this.claimDueAt = performance.now() + POLL_MS / 2;
      await this.deps.database.execute(
        claimOf(this.share, new Date(now), (taken) => (queued = taken)),
      );
      if (queued.length > 0) this.claimDueAt = 0;
    }
    // One whose lease has run out is claimed like any other that has been abandoned.
    const leased = this.leased
      .splice(0)
      .flatMap(({ claimed, leasedAt }) => (now - leasedAt < LEASE_MS ? claimed : []));
    // A run is leased only while its organization has nothing queued.
    const abandoned = queued.filter(({ isFirstClaim }) => !isFirstClaim);
    return [...abandoned, ...leased, ...queued.filter(({ isFirstClaim }) => isFirstClaim)];
  }

  private async start(claimed: ClaimedRun[]) {
    const results = new Map<string, Started>();
    const errors: unknown[] = [];
    const held = await heldAmong(this.deps.catalog, claimed).catch((error: unknown) => {
      errors.push(error);
    });
    if (!held) return { results, errors };
    for (const { run } of held) {
      results.set(run.id, { result: { type: 'held' }, claimedAt: run.startedAt?.getTime() });
    }
    const starting = Object.entries(this.deps.engines).flatMap(([name, engine]) => {
      const theirs = claimed.filter((each) => engineOf(each.run) === name && !held.has(each));
      return engine.start(theirs).map((start, index) =>
        start.then(
          (result) => {
            const { id = '', startedAt } = theirs[index]?.run ?? {};
            results.set(id, { result, claimedAt: startedAt?.getTime() });
          },
          (error: unknown) => errors.push(error),
        ),
      );
    });
    await Promise.all(starting);
    return { results, errors };
  }

  private async record(
    transaction: RunTransaction,
    claimed: ClaimedRun[],
    results: Map<string, Started>,
  ) {
    const ends: RunEnd[] = [];
    const known = claimed.flatMap(({ run }) => (results.has(run.id) ? run : []));
    // A run that Restate has been given may have changed its own row by now.
    const areEager = [...results.values()].every(({ result }) => result.type === 'eager');
    const locked = await (areEager
      ? transaction.lockKnown(known)
      : transaction.lockLive([...results.keys()]));
    for (const run of locked) {
      const { result, claimedAt } = results.get(run.id) ?? {};
      if (!result) continue;
      // It may have skipped the queue, and so not been counted yet.
      if (result.type === 'workerMissing') this.deps.backlog.noteQueued(run.organizationId);
      if (result.type === 'eager') {
        // If this dispatcher has been too slow, another has claimed the run, and given it to Restate.
        if (run.startedAt?.getTime() !== claimedAt) continue;
        const { settings, execute } = result.start;
        if (!transaction.apply(run, { type: 'startedEagerly', settings })) continue;
        transaction.afterCommit.push(() => execute(run));
      } else if (result.type === 'held') {
        if (run.startedAt?.getTime() === claimedAt) transaction.apply(run, { type: 'held' });
      } else if (result.type !== 'ended') transaction.apply(run, result);
      else if (run.stage === 'dispatching') ends.push({ run, outcome: result.outcome });
    }
    await this.deps.ending.end(transaction, ends);
  }
}
