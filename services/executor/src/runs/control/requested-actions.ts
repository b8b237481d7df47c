import type { RestateClient } from '@penstock/restate/client';
import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import { delegationsOf } from '../children/delegations';
import { cancelDelegated } from '../children/release';
import type { Ending, RunEnd } from '../ending/ending';
import type { OutcomeCollector } from '../ending/outcome-collector';
import { stoppedOutcome } from '../ending/outcomes';
import { engineOf } from '../store/engine';
import { PAUSE_CLASSES, type StopReason } from '../store/metadata';
import { selectRuns } from '../store/rows';
import { isKill, isStop, type RequestedAction, type Run } from '../store/run';
import type { RunStore } from '../store/run-store';
import { isQueued } from '../store/stages';
import type { RunTransaction } from '../store/transaction';

const BATCH_RUNS = 200;
/** An action that has not been carried out by then is tried again, by any replica. */
const RETRY_MS = 1000;

interface RequestedActionsDependencies {
  database: Database;
  runStore: RunStore;
  restate: RestateClient;
  ending: Ending;
  outcomes: OutcomeCollector;
}

/**
 * Carries out what has been asked of runs. A requested action is stored first, so that a crash cannot lose it.
 */
export class RequestedActions {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: RequestedActionsDependencies,
  ) {
    this.loop = repeat({ task: 'control runs', log: context.log, pauseMs: 250 }, () =>
      this.round(),
    );
  }

  /** Stores a requested action for a run that the transaction has locked. */
  request(
    transaction: RunTransaction,
    run: Run,
    action: RequestedAction,
    lastFailure?: string,
  ): void {
    transaction.apply(run, { type: 'actionRequested', action, lastFailure });
    transaction.afterCommit.push(() => this.loop.wake());
  }

  /** Stops a locked run by Penstock's own decision. The reason goes into the run's outcome. */
  stop(
    transaction: RunTransaction,
    run: Run,
    action: 'kill' | 'drop',
    stopReason: StopReason,
  ): void {
    transaction.annotate(run, { stopReason });
    this.request(transaction, run, action);
  }

  /**
   * Pauses a run that its code cannot replay, until a build can, and says whether that changed
   * anything. One that a person has paused stays theirs, so that no later build resumes it.
   */
  pauseForFix(transaction: RunTransaction, run: Run, reason: string): boolean {
    const isPaused = run.requestedAction === 'pause' || run.status === 'PAUSED';
    const earlier = run.metadata?.pauseReason;
    if (isPaused && (!earlier || earlier.reason === reason)) return false;
    transaction.annotate(run, { pauseReason: { errorClass: PAUSE_CLASSES.mismatch, reason } });
    this.request(transaction, run, 'pause', reason);
    return true;
  }

  async pauseForFault(runId: string, reason: string): Promise<void> {
    await this.deps.runStore.write(async (transaction) => {
      const [run] = await transaction.lockLive([runId]);
      if (!run || isKill(run.requestedAction)) return;
      // A run that cannot be replayed cannot be told of its cancellation either.
      this.request(transaction, run, run.requestedAction === 'cancel' ? 'drop' : 'pause', reason);
    });
  }

  wake(): void {
    this.loop.wake();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database, runStore } = this.deps;
    const now = new Date(this.context.clock());
    // The newest first, so that none waits behind the whole backlog of a deleted pipeline.
    const due = 'wish_due_at <= $1 order by wish_due_at desc';
    if (!database.isOpen) return 'later';
    if ((await database.query(`select from runs where ${due} limit 1`, [now])).length === 0) {
      return 'idle';
    }

    const runs = await runStore.write(async (transaction) => {
      const taken = await selectRuns(
        transaction.sql,
        `${due} limit ${BATCH_RUNS} for update skip locked`,
        [now],
      );
      await this.applyToQueued(transaction, taken);
      return taken;
    });
    const results = await Promise.allSettled(runs.map((run) => this.sendToRestate(run)));
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return runs.length === BATCH_RUNS ? 'now' : 'later';
  }

  /** A run that Restate cannot have is dealt with here. The others are leased. */
  private async applyToQueued(transaction: RunTransaction, runs: Run[]): Promise<void> {
    const retryAt = new Date(transaction.now.getTime() + RETRY_MS);
    const ends: RunEnd[] = [];
    for (const run of runs) {
      // An eager run's own runner cancels it, so that its current step fails.
      const isEager = run.stage === 'eager' && run.requestedAction !== 'cancel';
      if (!isQueued(run.stage) && !isEager) {
        transaction.apply(run, { type: 'actionClaimed', retryAt });
      } else if (isStop(run.requestedAction)) ends.push({ run, outcome: stoppedOutcome(run) });
      else transaction.apply(run, { type: run.requestedAction === 'pause' ? 'paused' : 'resumed' });
    }
    await this.deps.ending.end(transaction, ends);
  }

  /** One that is being handed over has no invocation yet, and comes round again. */
  private async sendToRestate(requested: Run): Promise<void> {
    const { database, restate, runStore, outcomes } = this.deps;
    const { id, organizationId, invocationId, requestedAction, metadata } = requested;
    if (!invocationId || !requestedAction) return;
    // These are read before the run is cancelled, so that what it starts to compensate is left
    // alone.
    const isCaller = requestedAction === 'cancel' && metadata?.hasDelegated;
    const delegated = isCaller ? await database.use((sql) => delegationsOf(sql, id)) : [];
    const isTaken = await restate.control(
      invocationId,
      isKill(requestedAction) ? 'kill' : requestedAction,
    );
    if (isStop(requestedAction)) {
      outcomes.expect({ id, organizationId, invocationId, engine: engineOf(requested) });
    }
    if (!isTaken) return;

    await runStore.write(async (transaction) => {
      const [run] = await transaction.lockLive([id]);
      if (run?.requestedAction !== requestedAction) return;
      await cancelDelegated(transaction, delegated);
      if (isStop(requestedAction)) transaction.apply(run, { type: 'stopDelivered' });
      else transaction.apply(run, { type: requestedAction === 'pause' ? 'paused' : 'resumed' });
    });
  }
}
