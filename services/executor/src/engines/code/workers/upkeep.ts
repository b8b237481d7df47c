import {
  readConfig,
  repeat,
  setting,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { RequestedActions } from '../../../runs/control/requested-actions';
import { requeue, suspendRunsWithoutWorker } from '../../../runs/store/bulk-updates';
import { PAUSE_CLASSES } from '../../../runs/store/metadata';
import { selectRuns } from '../../../runs/store/rows';
import type { RunStore } from '../../../runs/store/run-store';
import { IS_HELD, LEASE_COLUMNS, RUN_SOURCE, SERVED_IDS, type Lease } from './store';

const DROPPED_AT_ONCE = 500;
/** Each replica resumes this many a second, so that a worker which is back is not overrun. */
const RESUMED_AT_ONCE = 50;
const ROUND_MS = 1000;

interface UpkeepDependencies {
  database: Database;
  runStore: RunStore;
  requestedActions: RequestedActions;
  onRequeued: () => void;
}

/** Looks after the runs whose workers have gone or come back, or whose files have been removed. */
export class Upkeep {
  private readonly goneAfterMs: number;
  private readonly loop: Loop;
  private resumedAt = 0;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: UpkeepDependencies,
  ) {
    this.goneAfterMs = readConfig(context.env, {
      PENSTOCK_REMOVED_AFTER: setting.duration(),
    }).PENSTOCK_REMOVED_AFTER;
    const options = { task: 'look after code runs', log: context.log, pauseMs: ROUND_MS };
    this.loop = repeat(options, () => this.round());
  }

  wake(): void {
    this.loop.wake();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database } = this.deps;
    if (!database.isOpen) return 'later';
    const leases = await database.query<Lease & { isHeld: boolean }>(
      `select ${LEASE_COLUMNS}, ${IS_HELD} as "isHeld" from worker_leases`,
    );
    if (leases.length === 0) return 'idle';
    const requeued = await requeue(database, 'workerReturned', SERVED_IDS);
    if (requeued.hasMoved) this.deps.onRequeued();
    await suspendRunsWithoutWorker(database, SERVED_IDS);
    await this.resume();
    // Only while a worker is there to say that the file is still gone.
    for (const lease of leases.filter(({ isHeld }) => isHeld)) await this.dropRemoved(lease);
    return requeued.mayHaveMore ? 'now' : 'later';
  }

  private async resume(): Promise<void> {
    const { runStore, requestedActions } = this.deps;
    if (performance.now() - this.resumedAt < ROUND_MS) return;
    this.resumedAt = performance.now();
    await runStore.write(async (transaction) => {
      const runs = await selectRuns(
        transaction.sql,
        `stage is not null and error_class = '${PAUSE_CLASSES.unavailable}' and wish is null
         and pipeline_id in (${SERVED_IDS}) limit ${RESUMED_AT_ONCE} for update skip locked`,
        [],
      );
      for (const run of runs) requestedActions.request(transaction, run, 'resume');
    });
  }

  private async dropRemoved({ organizationId, gone }: Lease): Promise<void> {
    const { runStore, requestedActions } = this.deps;
    const before = this.context.clock() - this.goneAfterMs;
    const removed = Object.keys(gone).filter((source) => (gone[source] ?? Infinity) <= before);
    if (removed.length === 0) return;
    await runStore.write(async (transaction) => {
      const runs = await selectRuns(
        transaction.sql,
        `organization_id = $1 and target is not null and stage is not null and ${RUN_SOURCE} = any($2)
         and coalesce(wish, '') not in ('drop', 'kill') limit ${DROPPED_AT_ONCE} for update skip locked`,
        [organizationId, removed],
      );
      for (const run of runs) {
        const reason = `The file of the pipeline "${run.spec.pipelineKey}" has been removed`;
        requestedActions.stop(transaction, run, 'drop', { errorClass: 'pipeline_removed', reason });
      }
    });
  }
}
