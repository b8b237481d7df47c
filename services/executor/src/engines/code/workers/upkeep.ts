import {
  readConfig,
  repeat,
  setting,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Wishes } from '../../../runs/control/requested-actions';
import { HELD } from '../../../runs/store/metadata';
import { selectRuns } from '../../../runs/store/rows';
import type { Ledger } from '../../../runs/store/run-store';
import { IS_HELD, LEASE_COLUMNS, RUN_SOURCE, SERVED_IDS, type Lease } from './store';

const REQUEUED_AT_ONCE = 5000;
const DROPPED_AT_ONCE = 500;
/** Each replica resumes this many a second, so that a worker which is back is not overrun. */
const RESUMED_AT_ONCE = 50;
const ROUND_MS = 1000;

interface Parts {
  database: Database;
  ledger: Ledger;
  wishes: Wishes;
  onRequeued: () => void;
}

/** Looks after the runs whose workers have gone or come back, or whose files have been removed. */
export class Upkeep {
  private readonly goneAfterMs: number;
  private readonly loop: Loop;
  private resumedAt = 0;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    this.goneAfterMs = readConfig(context.env, {
      PENSTOCK_REMOVED_AFTER: setting.duration().default(5 * 60_000),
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
    const { database } = this.parts;
    if (!database.isOpen) return 'later';
    const leases = await database.query<Lease & { isHeld: boolean }>(
      `select ${LEASE_COLUMNS}, ${IS_HELD} as "isHeld" from worker_leases`,
    );
    if (leases.length === 0) return 'later';
    const requeued = await this.requeue();
    await this.setAside();
    await this.resume();
    // Only while a worker is there to say that the file is still gone.
    for (const lease of leases.filter(({ isHeld }) => isHeld)) await this.dropRemoved(lease);
    return requeued >= REQUEUED_AT_ONCE ? 'now' : 'later';
  }

  private async requeue(): Promise<number> {
    const moved = await this.parts.database.query(
      `with moved as (
         update runs set stage = 'ready' where id = any(array(
           select next.id from (${SERVED_IDS}) as served, lateral (
             select id from runs where pipeline_id = served.id and stage = 'unserved'
             order by position limit ${REQUEUED_AT_ONCE} for update skip locked
           ) as next
         ))
         returning 1
       )
       table moved`,
    );
    if (moved.length > 0) this.parts.onRequeued();
    return moved.length;
  }

  /** Runs that wait for a worker take none of their organization's share, which its graphs need. */
  private async setAside(): Promise<void> {
    await this.parts.database.query(
      `update runs set stage = 'resting' where id = any(array(
         select id from runs
         where stage = 'working' and target is not null and pipeline_id not in (${SERVED_IDS})
         for update skip locked
       ))`,
    );
  }

  private async resume(): Promise<void> {
    const { ledger, wishes } = this.parts;
    if (performance.now() - this.resumedAt < ROUND_MS) return;
    this.resumedAt = performance.now();
    await ledger.write(async (change) => {
      const runs = await selectRuns(
        change.sql,
        `stage is not null and error_class = '${HELD.unavailable}' and wish is null
         and pipeline_id in (${SERVED_IDS}) limit ${RESUMED_AT_ONCE} for update skip locked`,
        [],
      );
      for (const run of runs) wishes.make(change, run, 'resume');
    });
  }

  private async dropRemoved({ organizationId, gone }: Lease): Promise<void> {
    const { ledger, wishes } = this.parts;
    const before = this.context.clock() - this.goneAfterMs;
    const removed = Object.keys(gone).filter((source) => (gone[source] ?? Infinity) <= before);
    if (removed.length === 0) return;
    await ledger.write(async (change) => {
      const runs = await selectRuns(
        change.sql,
        `organization_id = $1 and target is not null and stage is not null and ${RUN_SOURCE} = any($2)
         and coalesce(wish, '') not in ('drop', 'kill') limit ${DROPPED_AT_ONCE} for update skip locked`,
        [organizationId, removed],
      );
      for (const run of runs) {
        const reason = `The file of the pipeline "${run.facts.pipelineKey}" has been removed`;
        change.note(run, { fate: { errorClass: 'pipeline_removed', reason } });
        wishes.make(change, run, 'drop');
      }
    });
  }
}
