import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable, RUN_EVENTS } from '@penstock/api';
import { Closers, repeat, type Database, type ServiceContext } from '@penstock/service-kit';
import { markResumed, type Wishes } from '../control/wishes';
import type { Ledger } from '../ledger/ledger';
import { HELD } from '../ledger/notes';
import type { RestateClient } from '../restate/client';
import { pauseFailureOf, statusesOf } from '../restate/tables';
import type { Ending } from './ending';
import { holdFor } from './holds';
import { liveAmong, liveRuns, type LiveRun } from './live-runs';
import { Suspects } from './suspects';

const STAGES = ['working', 'resting'] as const;
const INTERVAL_MS = 3000;
/** However many runs rest, comparing them takes only a little of a replica's time. */
const PAGE_PAUSE_MS = 500;
/** A run this young is most likely being ended by the replica that ran it. */
const GRACE_MS = 3000;
/** Each may load an outcome of several megabytes. */
const MENDED_AT_ONCE = 25;
const SUSPECT_MS = 250;
const MOST_REPORTED = 1000;

interface Parts {
  database: Database;
  ledger: Ledger;
  restate: RestateClient;
  ending: Ending;
  wishes: Wishes;
}

type Remedy = 'end' | 'drop' | 'pause' | 'resume' | 'rest';

export interface Difference {
  run: LiveRun;
  restateStatus: string;
  remedy: Remedy;
}

function remedyFor(
  { stage, status, wish, isWishPending }: LiveRun,
  restateStatus: string,
): Remedy | undefined {
  if (restateStatus === 'completed' || restateStatus === 'missing') return 'end';
  // It waits for its object's key, or could not say that it waits.
  if (stage === 'working' && (restateStatus === 'inboxed' || restateStatus === 'suspended')) {
    return 'rest';
  }
  const isPaused = restateStatus === 'paused';
  // A cancellation does not reach a run that cannot be replayed.
  if (wish === 'cancel' && !isWishPending && isPaused) return 'drop';
  if (wish !== null || isPaused === (status === 'PAUSED')) return undefined;
  return isPaused ? 'pause' : 'resume';
}

/** Compares live runs with Restate, so that none stays live because some news was lost. */
export class Reconciler {
  private readonly loops = new Closers();

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    const { log, clock } = context;
    for (const stage of STAGES) {
      const options = {
        task: `compare ${stage} runs with Restate`,
        log,
        pauseMs: INTERVAL_MS,
        retryMs: 1000,
      };
      const round = async (signal: AbortSignal) => {
        const startedBefore = new Date(clock() - GRACE_MS);
        for await (const page of liveRuns(parts.database, { stage, startedBefore })) {
          await this.mendAll(await this.compare(page));
          await sleep(PAGE_PAUSE_MS, undefined, { signal });
        }
        return 'later' as const;
      };
      this.loops.add(repeat(options, round));
    }
    const suspects = new Suspects(parts.ledger);
    this.loops.add(
      repeat({ task: 'look at runs that may have stopped', log, pauseMs: SUSPECT_MS }, async () => {
        const { ids, parentIds } = suspects.take();
        if (ids.length + parentIds.length === 0) return 'later';
        await this.mendAll(await this.compare(await liveAmong(parts.database, ids, parentIds)));
        return 'later';
      }),
    );
  }

  /** Goes through one organization's live runs now. */
  async reconcile(
    organizationId: string,
    { apply, signal }: { apply: boolean; signal: AbortSignal },
  ) {
    const startedBefore = new Date(this.context.clock());
    const reported: Difference[] = [];
    let compared = 0;
    for (const stage of STAGES) {
      for await (const page of liveRuns(this.parts.database, {
        stage,
        startedBefore,
        organizationId,
      })) {
        signal.throwIfAborted();
        const differences = await this.compare(page);
        compared += page.length;
        const visible = differences.filter(({ remedy }) => remedy !== 'rest');
        reported.push(...visible.slice(0, MOST_REPORTED - reported.length));
        if (apply) await this.mendAll(differences);
      }
    }
    return { compared, differences: reported };
  }

  close(): Promise<void> {
    return this.loops.close();
  }

  private async compare(runs: LiveRun[]): Promise<Difference[]> {
    const statuses = await statusesOf(
      this.parts.restate,
      runs.map((run) => run.invocationId),
    );
    return runs.flatMap((run) => {
      const restateStatus = statuses.get(run.invocationId) ?? 'missing';
      const remedy = remedyFor(run, restateStatus);
      return remedy ? { run, restateStatus, remedy } : [];
    });
  }

  /**
   * An outage ends the round. One run that cannot be mended for another cause holds up no other.
   */
  private async mendAll(differences: Difference[]): Promise<void> {
    const mendOne = (difference: Difference) =>
      this.mend(difference).catch((error: unknown) => {
        if (isUnavailable(error)) throw error;
        this.context.log.error(
          { err: error, run_id: difference.run.id },
          'Could not reconcile a run',
        );
      });
    for (let start = 0; start < differences.length; start += MENDED_AT_ONCE) {
      await Promise.all(differences.slice(start, start + MENDED_AT_ONCE).map(mendOne));
    }
  }

  private async mend({ run: seen, remedy }: Difference): Promise<void> {
    const { ending, ledger, wishes, restate } = this.parts;
    if (remedy === 'end') return ending.collect(seen, 'output');
    const isPaused = remedy === 'pause' || remedy === 'drop';
    const failure =
      seen.isCode && isPaused ? await pauseFailureOf(restate, seen.invocationId) : undefined;
    const hold = failure && holdFor(failure);

    await ledger.write(async (change) => {
      const [run] = await change.lockLive([seen.id]);
      // What Restate said may be older than a change of ours.
      if (run?.revision !== seen.revision || run.wish !== seen.wish) return;
      if (remedy === 'rest') return change.amend(run, { stage: 'resting' });
      if (remedy === 'resume') return markResumed(change, run);
      // Code that has been told of its cancellation is held like any other, to compensate later.
      if (remedy === 'drop' && (!hold || hold.errorClass === HELD.mismatch)) {
        return wishes.make(change, run, 'drop');
      }
      if (hold) change.note(run, { hold });
      const lastFailure =
        hold?.reason ?? run.lastFailure ?? 'Restate has paused the run. Its log says why';
      const state = { status: 'PAUSED', stage: 'resting', wish: null, lastFailure } as const;
      change.revise(run, RUN_EVENTS.paused, state);
    });
  }
}
