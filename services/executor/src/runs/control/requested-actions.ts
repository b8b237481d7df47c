import { RUN_EVENTS } from '@penstock/api';
import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { RestateClient } from '../../shared/restate/client';
import type { End } from '../../triggers/events/end-effects';
import { delegationsOf } from '../children/delegations';
import { cancelDelegated } from '../children/release';
import type { Ending } from '../ending/ending';
import { stoppedOutcome } from '../ending/outcomes';
import { HELD, restingStatus } from '../store/metadata';
import { selectRuns } from '../store/rows';
import { isKill, isStop, QUEUED_STAGES, type Run, type Wish } from '../store/run';
import type { Ledger } from '../store/run-store';
import type { Change } from '../store/transaction';

const BATCH_RUNS = 200;
/** A wish that has not been carried out by then is tried again, by any replica. */
const RETRY_MS = 1000;

const GRANTED = { wish: null, wishDueAt: null };

interface Parts {
  database: Database;
  ledger: Ledger;
  restate: RestateClient;
  ending: Ending;
}

/** Notes that Restate is running a locked run again. */
export function markResumed(change: Change, run: Run): void {
  if (run.notes?.hold) change.note(run, { hold: undefined });
  const status = restingStatus(run.notes);
  change.revise(run, RUN_EVENTS.resumed, { ...GRANTED, status, lastFailure: null });
}

/**
 * Carries out what has been asked of runs. A wish is stored first, so that a crash cannot lose it.
 */
export class Wishes {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    this.loop = repeat({ task: 'control runs', log: context.log, pauseMs: 250 }, () =>
      this.round(),
    );
  }

  /** Stores a wish for a run that the change has locked. */
  make(change: Change, run: Run, wish: Wish): void {
    change.amend(run, { wish, wishDueAt: change.now });
    change.afterCommit.push(() => this.loop.wake());
  }

  /**
   * Pauses a run that its code cannot replay, until a build can, and says whether that changed
   * anything. One that a person has paused stays theirs, so that no later build resumes it.
   */
  holdForFix(change: Change, run: Run, reason: string): boolean {
    const isPaused = run.wish === 'pause' || run.status === 'PAUSED';
    if (isPaused && (!run.notes?.hold || run.notes.hold.reason === reason)) return false;
    change.note(run, { hold: { errorClass: HELD.mismatch, reason } });
    change.amend(run, { lastFailure: reason });
    this.make(change, run, 'pause');
    return true;
  }

  async pauseForFault(runId: string, reason: string): Promise<void> {
    await this.parts.ledger.write(async (change) => {
      const [run] = await change.lockLive([runId]);
      if (!run || isKill(run.wish)) return;
      change.amend(run, { lastFailure: reason });
      // A run that cannot be replayed cannot be told of its cancellation either.
      this.make(change, run, run.wish === 'cancel' ? 'drop' : 'pause');
    });
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database, ledger } = this.parts;
    const now = new Date(this.context.clock());
    // The newest first, so that none waits behind the whole backlog of a deleted pipeline.
    const due = 'wish_due_at <= $1 order by wish_due_at desc';
    if (!database.isOpen) return 'later';
    if ((await database.query(`select from runs where ${due} limit 1`, [now])).length === 0) {
      return 'later';
    }

    const runs = await ledger.write(async (change) => {
      const taken = await selectRuns(
        change.sql,
        `${due} limit ${BATCH_RUNS} for update skip locked`,
        [now],
      );
      await this.grantQueued(change, taken);
      return taken;
    });
    const results = await Promise.allSettled(runs.map((run) => this.tellRestate(run)));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return runs.length === BATCH_RUNS ? 'now' : 'later';
  }

  /** A run that Restate cannot have is dealt with here. The others are leased. */
  private async grantQueued(change: Change, runs: Run[]): Promise<void> {
    const ends: End[] = [];
    for (const run of runs) {
      const { stage, wish } = run;
      if (!QUEUED_STAGES.includes(stage)) {
        change.amend(run, { wishDueAt: new Date(change.now.getTime() + RETRY_MS) });
      } else if (isStop(wish)) ends.push({ run, outcome: stoppedOutcome(run) });
      else if (wish === 'pause') {
        const next = stage === 'held' ? 'held' : 'paused';
        change.revise(run, RUN_EVENTS.paused, { ...GRANTED, status: 'PAUSED', stage: next });
      } else {
        const next = stage === 'held' ? 'held' : 'ready';
        change.revise(run, RUN_EVENTS.resumed, { ...GRANTED, status: 'QUEUED', stage: next });
      }
    }
    await this.parts.ending.end(change, ends);
  }

  /** One that is being handed over has no invocation yet, and comes round again. */
  private async tellRestate(wished: Run): Promise<void> {
    const { database, restate, ledger, ending } = this.parts;
    const { id, organizationId, invocationId, wish, facts, notes } = wished;
    if (!invocationId || !wish) return;
    // Read before the run hears, so that what it starts to compensate is left alone.
    const isCaller = wish === 'cancel' && notes?.hasDelegated;
    const delegated = isCaller ? await database.use((sql) => delegationsOf(sql, id)) : [];
    const isTaken = await restate.control(invocationId, isKill(wish) ? 'kill' : wish);
    if (isStop(wish)) {
      ending.expect({ id, organizationId, invocationId, isCode: Boolean(facts.code) });
    }
    if (!isTaken) return;

    await ledger.write(async (change) => {
      const [run] = await change.lockLive([id]);
      if (run?.wish !== wish) return;
      await cancelDelegated(change, delegated);
      // The wish stays, since it decides how the end is recorded.
      if (isStop(wish)) return change.amend(run, { wishDueAt: null });
      if (wish === 'pause') {
        change.revise(run, RUN_EVENTS.paused, { ...GRANTED, status: 'PAUSED', stage: 'resting' });
      } else markResumed(change, run);
    });
  }
}
