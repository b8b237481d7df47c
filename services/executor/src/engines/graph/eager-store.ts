import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable } from '@penstock/api';
import { SizedBatcher, type Database, type TracedEvent } from '@penstock/service-kit';
import type { EndHook, Ending, RunEnd } from '../../runs/ending/ending';
import {
  commitEntries,
  leaseStateOf,
  removalOfEntries,
  type EagerEntry,
  type LeaseState,
} from '../../runs/store/eager-leases';
import type { Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';

const OUTAGE_PAUSE_MS = 250;

/** The lease of a run that has been removed. */
const GONE: LeaseState = {
  isHeld: false,
  isStopped: false,
  isPaused: false,
  requestedAction: null,
};

export interface EagerEnd extends Omit<RunEnd, 'run'> {
  /** They tell of the steps that have not been published yet. */
  stepEvents: TracedEvent[];
}

interface Commit extends EagerEntry {
  lease: LeaseState;
}

interface Release {
  /** As it was when it started. */
  started: Run;
  /** Nothing has been seen to change it since. */
  isUntouched: boolean;
  end: EagerEnd | undefined;
  result: 'ended' | 'handedOver' | LeaseState;
}

/** The writes of eager runs. Those that come together share a statement or a transaction. */
export class EagerStore {
  private readonly commits: SizedBatcher<Commit>;
  private readonly releases: SizedBatcher<Release>;

  constructor(
    private readonly deps: { database: Database; runStore: RunStore; ending: Ending },
    private readonly draining: AbortSignal,
  ) {
    this.commits = new SizedBatcher(async (commits) => {
      const leases = await commitEntries(deps.database, commits);
      for (const commit of commits) commit.lease = leases.get(commit.runId) ?? GONE;
    });
    this.releases = new SizedBatcher((releases) =>
      deps.runStore.write((transaction) => this.releaseAll(transaction, releases)),
    );
  }

  /** Waits out an outage of Postgres, since a result that is dropped has its effect repeated. */
  async commit(entry: EagerEntry): Promise<LeaseState> {
    const commit = { ...entry, lease: GONE };
    for (;;) {
      try {
        await this.commits.add(commit, entry.text.length);
        return commit.lease;
      } catch (error) {
        if (!isUnavailable(error) || this.draining.aborted) throw error;
        await sleep(OUTAGE_PAUSE_MS);
      }
    }
  }

  /**
   * Ends a run or, without an `end`, hands it over to Restate. One that has been paused is handed
   * over too. If the run is no longer eager, this does nothing, and says how it stands.
   */
  async release(run: Omit<Release, 'result'>, bytes: number): Promise<Release['result']> {
    const release: Release = { ...run, result: GONE };
    await this.releases.add(release, bytes);
    return release.result;
  }

  private async releaseAll(transaction: RunTransaction, releases: Release[]): Promise<void> {
    const known = releases.map(({ started }) => started);
    const locked = await (releases.every(({ isUntouched }) => isUntouched)
      ? transaction.lockKnown(known)
      : transaction.lock(known.map(({ id }) => id)));
    const runs = new Map(locked.map((run) => [run.id, run]));
    const ends: RunEnd[] = [];
    for (const release of releases) {
      const run = runs.get(release.started.id);
      if (run?.stage !== 'eager') release.result = run ? leaseStateOf(run) : GONE;
      else if (release.end && (run.status !== 'PAUSED' || run.requestedAction === 'cancel')) {
        const { stepEvents, ...end } = release.end;
        transaction.events.push(...stepEvents);
        ends.push({ ...end, run });
        release.result = 'ended';
      } else {
        transaction.apply(run, { type: 'handedOver' });
        release.result = 'handedOver';
      }
    }
    await this.deps.ending.end(transaction, ends);
  }
}

/** Removes the entries of runs that began eagerly, wherever they have ended. */
export const forgetEagerEntries: EndHook = async ({ lastWrites }, ends) => {
  const ids = ends.flatMap(({ run }) => (run.metadata?.eager ? run.id : []));
  if (ids.length > 0) lastWrites.push(removalOfEntries(ids));
};
