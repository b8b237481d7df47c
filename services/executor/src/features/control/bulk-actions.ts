import { failedPrecondition, notFound } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import { derivedId, type Database, type MemberCall } from '@penstock/service-kit';
import { v7 as uuid } from 'uuid';
import type { RequestedActions } from '../../runs/control/requested-actions';
import { requestOfAction } from '../../runs/store/bulk-updates';
import { lockNames } from '../../runs/store/locks';
import type { RunStore } from '../../runs/store/run-store';
import {
  controlledRuns,
  findBulkAction,
  insertBulkAction,
  type StoredBulkAction,
} from './bulk-store';
import { isNeeded, VERBS, type Verb } from './verbs';

/** A bulk action writes to all of its runs in one transaction, so their number is bounded. */
export const MOST_RUNS_AT_ONCE = 100_000;

interface BulkActionsDependencies {
  database: Database;
  runStore: RunStore;
  requestedActions: RequestedActions;
}

export interface BulkRequest {
  action: Verb;
  runIds: string[];
  /** How the runs were chosen, for the audit log. */
  choice: JsonObject;
  chosenAt: Date;
  dryRun: boolean;
  idempotencyKey: string;
}

/**
 * Requests one action for many runs in one transaction. From then on it is carried out like any other
 * requested action, so a crash loses none of it, and no queued run starts in the meantime.
 */
export class BulkActions {
  constructor(private readonly deps: BulkActionsDependencies) {}

  start(call: MemberCall, request: BulkRequest): Promise<StoredBulkAction> {
    const { organizationId, actor } = call.caller;
    const { action, runIds, choice, chosenAt: createdAt, dryRun, idempotencyKey } = request;
    if (runIds.length > MOST_RUNS_AT_ONCE) {
      throw failedPrecondition(
        `${runIds.length} runs match, and one action takes at most ${MOST_RUNS_AT_ONCE}. Divide them with --since and --until.`,
      );
    }
    const id = idempotencyKey
      ? derivedId(organizationId, `${actor} ${action} ${idempotencyKey}`)
      : uuid();
    return this.deps.runStore.write(async (transaction) => {
      const { sql, now } = transaction;
      await lockNames(sql, [id]);
      const earlier = await findBulkAction(sql, organizationId, id);
      if (earlier) return earlier;

      const runs = await controlledRuns(sql, organizationId, runIds, { lock: !dryRun });
      const known = new Set(runs.map((run) => run.id));
      const unknown = runIds.find((each) => !known.has(each));
      if (unknown) throw notFound('durable run', unknown);
      const ids = runs.flatMap((run) => (run.isLive && isNeeded(run, action) ? run.id : []));
      const counts = { total: ids.length, skipped: runs.length - ids.length };
      const started = { id: dryRun ? '' : id, action, ...counts, done: 0, createdAt };
      if (dryRun) return started;

      await insertBulkAction(sql, organizationId, started, ids);
      transaction.lastWrites.push(requestOfAction(ids, action, now));
      transaction.auditAs(call, VERBS[action].action.replace('run', 'runs'), id, {
        ...counts,
        ...choice,
      });
      transaction.afterCommit.push(() => this.deps.requestedActions.wake());
      return started;
    });
  }

  async get({ caller }: MemberCall, id: string): Promise<StoredBulkAction> {
    const found = await this.deps.database.use((sql) =>
      findBulkAction(sql, caller.organizationId, id),
    );
    if (!found) throw notFound('bulk action', id);
    return found;
  }
}
