import { timestampDate } from '@bufbuild/protobuf/wkt';
import { PIPELINE_DELETED, type ChangeMade, type Event } from '@penstock/api';
import type { Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { insertAuditEntry } from '../audit/store';
import { addToRollups } from '../metrics/rollups';
import { markPipelineDeleted } from '../retention/store';
import { insertRuns } from '../runs/insert';
import { createPartitions, lacksPartition } from '../runs/partitions';
import { rowOf } from '../runs/rows';

/** Turns events into history. The result is the same in any order, and however often each comes. */
export class Projection {
  constructor(
    private readonly database: Database,
    private readonly onPipelineDeleted: () => void,
  ) {}

  /** Applies all of the events or, if it throws, none. */
  async apply(events: Event[]): Promise<void> {
    // A run's event without the run is news of one that was handed over whole.
    const runs = events.flatMap(({ organizationId, detail }) =>
      detail.case === 'runEnded' && detail.value.runJson
        ? rowOf(organizationId, detail.value.runJson)
        : [],
    );
    const changes = events.flatMap((event) =>
      event.detail.case === 'changeMade' ? { event, change: event.detail.value } : [],
    );
    const write = async (sql: EntityManager) => {
      await addToRollups(sql, await insertRuns(sql, runs));
      for (const { event, change } of changes) await applyChange(sql, event, change);
    };

    try {
      await this.database.transaction(write);
    } catch (error) {
      if (!lacksPartition(error)) throw error;
      const ids = runs.map(({ run }) => run.id);
      await this.database.transaction((sql) => createPartitions(sql, ids));
      await this.database.transaction(write);
    }
    if (changes.some(({ change }) => change.action === PIPELINE_DELETED)) this.onPipelineDeleted();
  }
}

async function applyChange(sql: EntityManager, event: Event, change: ChangeMade): Promise<void> {
  if (!event.occurredAt) throw new TypeError('The event has no time');
  const occurredAt = timestampDate(event.occurredAt);
  await insertAuditEntry(sql, event.organizationId, { ...change, id: event.id, occurredAt });
  if (change.action === PIPELINE_DELETED) await markPipelineDeleted(sql, change.target, occurredAt);
}
