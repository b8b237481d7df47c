import { PIPELINE_DELETED, RunKind, type ChangeMade, type Event } from '@penstock/api';
import type { Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { insertAuditEntry } from '../audit/store';
import { addToRollups } from '../metrics/rollups';
import { countViolations } from '../metrics/violations';
import { markPipelineDeleted } from '../retention/store';
import { eraseLateArrivals } from '../runs/erasure';
import { insertLargeOutputs, upsertRuns } from '../runs/insert';
import { createPartitions, lacksPartition } from '../runs/partitions';
import { insertParts, rowOfSteps, rowsOfChange, timeOf, type PartRow } from '../runs/parts';
import { inlineRowOf, type InlineRow, type RunRow } from '../runs/rows';
import { insertValues } from '../runs/values';
import { queueForShadows } from '../shadows/sampling';

/** Turns events into history. The result is the same in any order, and however often each comes. */
export class Projection {
  constructor(
    private readonly database: Database,
    private readonly onPipelineDeleted: () => void,
  ) {}

  /** Applies all of the events or, if it throws, none. */
  async apply(events: Event[]): Promise<void> {
    const { inline, durable, parts, changes } = rowsOf(events);
    const runs = [...inline, ...durable];
    const write = async (sql: EntityManager) => {
      const written = await upsertRuns(sql, runs);
      // Taking the id out passes over a run that came twice in this batch.
      const fresh = inline.filter(({ run }) => written.delete(run.id));
      await insertLargeOutputs(sql, fresh);
      const gates = fresh.filter(({ run }) => run.kind !== 'TEST');
      const counted = [...gates, ...(await insertParts(sql, parts))];
      await insertValues(sql, counted);
      await addToRollups(sql, counted);
      await countViolations(sql, counted);
      await queueForShadows(sql, counted);
      await eraseLateArrivals(sql, [...runs, ...parts]);
      for (const { event, change } of changes) await applyChange(sql, event, change);
    };

    try {
      await this.database.pipelined(write);
    } catch (error) {
      if (!lacksPartition(error)) throw error;
      const ids = [...runs, ...parts].map(({ run }) => run.id);
      await this.database.transaction((sql) => createPartitions(sql, ids));
      await this.database.pipelined(write);
    }
    if (changes.some(({ change }) => change.action === PIPELINE_DELETED)) this.onPipelineDeleted();
  }
}

/**
 * An event without its run or its steps is skipped. It stands for one that was too large for the
 * stream, and that has come through `recordEvent`.
 */
function rowsOf(events: Event[]) {
  const inline: InlineRow[] = [];
  const durable = new Map<string, RunRow>();
  const parts: PartRow[] = [];
  const changes: { event: Event; change: ChangeMade }[] = [];
  for (const event of events) {
    const { detail } = event;
    if (detail.case === 'changeMade') changes.push({ event, change: detail.value });
    if (detail.case === 'stepsChanged' && detail.value.stepsJson) {
      parts.push(rowOfSteps(event, detail.value));
    }
    if (detail.case !== 'runChanged' || !detail.value.runJson) continue;
    if (detail.value.kind === RunKind.DURABLE) {
      const { run, part } = rowsOfChange(event, detail.value);
      const known = durable.get(run.run.id)?.durable?.revision ?? -1;
      if (detail.value.revision > known) durable.set(run.run.id, run);
      parts.push(part);
    } else inline.push(inlineRowOf(event.organizationId, detail.value));
  }
  return { inline, durable: [...durable.values()], parts, changes };
}

async function applyChange(sql: EntityManager, event: Event, change: ChangeMade): Promise<void> {
  const occurredAt = timeOf(event);
  await insertAuditEntry(sql, event.organizationId, { ...change, id: event.id, occurredAt });
  if (change.action === PIPELINE_DELETED) await markPipelineDeleted(sql, change.target, occurredAt);
}
