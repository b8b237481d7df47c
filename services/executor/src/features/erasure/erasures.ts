import { setTimeout as sleep } from 'node:timers/promises';
import {
  failedPrecondition,
  isUnavailable,
  SUBJECT_ERASED,
  timestampOf,
  unavailable,
  type SubjectDocument,
} from '@penstock/api';
import type { RestateClient } from '@penstock/restate/client';
import {
  NO_TRACE,
  repeat,
  timeOfId,
  type Loop,
  type MemberCall,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import pLimit from 'p-limit';
import { v7 as uuid } from 'uuid';
import type { RequestedActions } from '../../runs/control/requested-actions';
import { inBatches } from '../../runs/store/batches';
import { emptyRuns, runsFollowing } from '../../runs/store/erasure';
import type { RunStore } from '../../runs/store/run-store';
import { Blobs } from '../blobs/blobs';
import type { People } from '../people/people';
import {
  BATCH_SIZE,
  coveredRuns,
  coveredSubjects,
  liveIdsAmong,
  recordedRuns,
  type SearchDependencies,
} from './search';
import {
  claimDue,
  emptyEvents,
  insertErasure,
  markFinished,
  postpone,
  removeErasure,
  removeSubjects,
  saveProgress,
  saveRunIds,
  type Erasure,
} from './store';

const KILL_TIMEOUT_MS = 30_000;
/** Restate keeps the outcome of a graph's run for this long. */
const RESTATE_RETENTION_MS = 86_400_000;
const PURGES_AT_ONCE = 16;

interface ErasuresDependencies extends SearchDependencies {
  runStore: RunStore;
  restate: RestateClient;
  requestedActions: RequestedActions;
  people: People;
  blobs: Blobs;
}

/**
 * Erases subjects from every service. What is to be erased is stored first, and each part of the work
 * can be done twice, so any runner can finish an erasure that another has begun.
 */
export class Erasures {
  private readonly loop: Loop;
  private readonly underWay = new Set<string>();

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: ErasuresDependencies,
  ) {
    const { database } = deps;
    this.loop = repeat({ task: 'finish erasures', log: context.log, pauseMs: 5000 }, async () => {
      const erasure = database.isOpen && (await claimDue(database, [...this.underWay]));
      if (!erasure) return 'later';
      await (erasure.subjects
        ? this.carryOut(erasure, erasure.subjects, NO_TRACE)
        : this.finishOff(erasure));
      return 'now';
    });
  }

  async erase(
    { caller, trace }: MemberCall,
    subject: SubjectDocument,
    { kill }: { kill: boolean },
  ) {
    const { database } = this.deps;
    const { organizationId, actor } = caller;
    const createdAt = new Date(this.context.clock());
    const subjects = await coveredSubjects(this.deps, organizationId, subject);
    const runIds = await coveredRuns(this.deps, organizationId, subjects);
    const live = await liveIdsAmong(database, runIds);
    if (live.length > 0 && !kill) {
      const which =
        live.length === 1
          ? `The run ${live[0]} is`
          : `${live.length} runs, such as ${live[0]}, are`;
      throw failedPrecondition(
        `${which} still live, so nothing was erased. Wait, or erase with --kill.`,
      );
    }

    const receipt = {
      subjects: subjects.length,
      runs: 0,
      statusEntries: 0,
      events: 0,
      requests: 0,
      messages: 0,
    };
    const erasure = { id: uuid(), organizationId, actor, subjects, runIds, receipt, createdAt };
    await insertErasure(database, erasure);
    const streamRetentionMs = await this.carryOut(erasure, subjects, trace).catch(
      (error: unknown) => {
        if (!isUnavailable(error)) throw error;
        throw unavailable(
          `The erasure ${erasure.id} has begun, and will finish by itself. ${error.message}`,
        );
      },
    );
    const after = (ms: number) => timestampOf(new Date(this.context.clock() + ms));
    return {
      id: erasure.id,
      removed: receipt,
      natsExpiresAt: after(streamRetentionMs),
      restateExpiresAt: after(RESTATE_RETENTION_MS),
    };
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  /** Gives the time for which the stream keeps its copies. */
  private async carryOut(
    erasure: Erasure,
    subjects: SubjectDocument[],
    trace: Trace,
  ): Promise<number> {
    const { database, runStore } = this.deps;
    const { id, organizationId, actor, receipt } = erasure;
    this.underWay.add(id);
    try {
      await this.killLiveRuns(erasure, subjects);
      const streamRetentionMs = await this.markInHistory(erasure, subjects);
      await this.emptyAll(erasure);
      const removed = await removeSubjects(database, organizationId, subjects);
      receipt.runs = erasure.runIds.length;
      receipt.events += removed.events;
      receipt.statusEntries += removed.statusEntries;
      await runStore.write(async (transaction) => {
        if (!(await markFinished(transaction.sql, erasure))) return;
        const call = { caller: { organizationId, actor }, trace };
        transaction.auditAs(call, SUBJECT_ERASED, id, {
          type: subjects[0]?.type ?? '',
          ...receipt,
        });
      });
      return streamRetentionMs;
    } finally {
      this.underWay.delete(id);
    }
  }

  /**
   * Goes over a finished erasure again. Since the first pass, the end of one of its runs may have
   * sent an alert or a card, or started another run through a lifecycle event.
   */
  private async finishOff(erasure: Erasure): Promise<void> {
    const { database } = this.deps;
    if (erasure.runIds.length > 0) {
      await this.include(
        erasure,
        await runsFollowing(database, erasure.organizationId, erasure.runIds),
      );
    }
    const { hasLiveRuns } = await this.emptyAll(erasure);
    // Such a run is left to end, and is erased at a later look.
    if (hasLiveRuns) return postpone(database, erasure);
    await removeErasure(database, erasure);
  }

  /**
   * Only an erasure that may kill has live runs. Once they have ended, it searches again, since
   * they may have started children.
   */
  private async killLiveRuns(erasure: Erasure, subjects: SubjectDocument[]): Promise<void> {
    const { database, runStore, requestedActions } = this.deps;
    const giveUpAt = performance.now() + KILL_TIMEOUT_MS;
    let live = await liveIdsAmong(database, erasure.runIds);
    if (live.length === 0) return;
    while (live.length > 0) {
      if (performance.now() > giveUpAt || this.context.draining.aborted) {
        throw unavailable('Its runs have not ended yet.');
      }
      for (const ids of inBatches(live, BATCH_SIZE)) {
        await runStore.write(async (transaction) => {
          const runs = await transaction.lockLive(ids);
          for (const run of runs) {
            if (run.requestedAction !== 'kill') requestedActions.request(transaction, run, 'kill');
          }
        });
      }
      await saveProgress(database, erasure);
      await sleep(100);
      live = await liveIdsAmong(database, erasure.runIds);
      if (live.length > 0) continue;
      await this.include(erasure, await coveredRuns(this.deps, erasure.organizationId, subjects));
      live = await liveIdsAmong(database, erasure.runIds);
    }
  }

  /**
   * Has history erase these subjects' records as they arrive from now on, and adds the runs that
   * have arrived since the search.
   */
  private async markInHistory(erasure: Erasure, all: SubjectDocument[]): Promise<number> {
    const { organizationId, createdAt } = erasure;
    let retentionMs = 0;
    for (const subjects of inBatches(all, BATCH_SIZE)) {
      const answer = await this.deps.history(undefined, (client, options) =>
        client.eraseHistory({ organizationId, subjects, before: timestampOf(createdAt) }, options),
      );
      retentionMs = answer.streamRetentionMs;
    }
    const recorded = await recordedRuns(this.deps, organizationId, all);
    await this.include(
      erasure,
      recorded.filter((id) => timeOfId(id) <= createdAt.getTime()),
    );
    return retentionMs;
  }

  /** An erased run cannot be found by its subject again, so its id is stored first. */
  private async include(erasure: Erasure, runIds: string[]): Promise<void> {
    const all = new Set(erasure.runIds.concat(runIds));
    if (all.size === erasure.runIds.length) return;
    erasure.runIds = [...all];
    await saveRunIds(this.deps.database, erasure);
  }

  /** Passes over the runs that are live. */
  private async emptyAll(erasure: Erasure): Promise<{ hasLiveRuns: boolean }> {
    const { database, runStore, restate } = this.deps;
    const live = new Set<string>();
    for (const runIds of inBatches(erasure.runIds, BATCH_SIZE)) {
      const { runs, events } = await runStore.write(async (transaction) => {
        const locked = await transaction.lock(runIds);
        for (const { id, stage } of locked) if (stage !== null) live.add(id);
        const ended = locked.filter(({ stage }) => stage === null);
        await emptyRuns(transaction, ended);
        const eventIds = ended.flatMap(({ spec }) => spec.event?.id ?? []);
        return {
          runs: ended,
          events: await emptyEvents(transaction.sql, erasure.organizationId, eventIds),
        };
      });
      erasure.receipt.events += events;
      await this.eraseElsewhere(
        erasure,
        runIds.filter((id) => !live.has(id)),
      );
      // Code can ask Restate to keep its journal and its workflow's state for longer than a day.
      const invocationIds = runs.flatMap(
        ({ spec, invocationId }) => (spec.code && invocationId) || [],
      );
      await pLimit(PURGES_AT_ONCE).map(invocationIds, (id) => restate.control(id, 'purge'));
      await saveProgress(database, erasure);
    }
    return { hasLiveRuns: live.size > 0 };
  }

  private async eraseElsewhere(
    { organizationId, receipt }: Erasure,
    runIds: string[],
  ): Promise<void> {
    const { history, people, blobs } = this.deps;
    const runs = { organizationId, runIds };
    await history(undefined, (client, options) => client.eraseHistory(runs, options));
    const requests = await people.hitl(undefined, (desk, options) =>
      desk.eraseRequests(runs, options),
    );
    const messages = await people.notifier(undefined, (post, options) =>
      post.eraseMessages(runs, options),
    );
    receipt.requests += requests.removed;
    receipt.messages += messages.removed;
    await blobs.removeOfRuns(runIds);
  }
}
