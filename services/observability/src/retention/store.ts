import { firstIdAt, rangeRemover, rowRemover, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { HOUR_MS } from '../metrics/rollups';
import { RUN_ID_COLUMNS } from '../runs/partitions';

export async function markPipelineDeleted(sql: EntityManager, pipelineId: string, at: Date) {
  await sql.query(
    'insert into deleted_pipelines (pipeline_id, deleted_at) values ($1, $2) on conflict do nothing',
    [pipelineId, at],
  );
}

/** Whether the run that a row belongs to has gone. As a join, this could read all runs. */
const RUN_IS_GONE = '(select true from runs where runs.id = run_id) is null';

const HOURLY_TABLES = ['rollups', 'violation_counts'];

/** Removes history, and stops early when the service closes. */
export class Remover {
  private readonly remove: ReturnType<typeof rowRemover>;
  private readonly removeIn: ReturnType<typeof rangeRemover>;

  constructor(
    private readonly database: Database,
    closing: AbortSignal,
  ) {
    this.remove = rowRemover(database, closing);
    this.removeIn = rangeRemover(database, closing);
  }

  /** Removes the runs that were accepted before `acceptedMs`, and settled before `timeMs`. */
  async runsBefore(organizationId: string, timeMs: number, acceptedMs: number): Promise<void> {
    const range = { organizationId, before: firstIdAt(acceptedMs) };
    await this.removeIn(
      { ...range, table: 'runs', key: 'id' },
      `coalesce(settled_at, '-infinity') < $1`,
      [new Date(timeMs)],
    );
    for (const table of ['step_outputs', 'run_parts', 'run_values']) {
      await this.removeIn({ ...range, table, key: 'run_id' }, RUN_IS_GONE);
    }
    await this.remove('measures', 'organization_id = $1 and recorded_at < $2', [
      organizationId,
      new Date(timeMs),
    ]);
    await this.remove('measure_runs', 'organization_id = $1 and run_id < $2', [
      organizationId,
      range.before,
    ]);
    await this.remove('shadows', 'organization_id = $1 and seen_at < $2', [
      organizationId,
      new Date(timeMs),
    ]);
    await this.database.query(
      'update shadow_runs set example = null where run_id < $2 and organization_id = $1 and example is not null',
      [organizationId, range.before],
    );
    const lastHour = new Date(timeMs - HOUR_MS);
    for (const table of HOURLY_TABLES) {
      await this.remove(table, 'organization_id = $1 and hour <= $2', [organizationId, lastHour]);
    }
  }

  async replacedShadows(): Promise<void> {
    await this.remove(
      'shadows',
      '(pipeline_id, number) not in (select pipeline_id, max(number) from shadows group by 1)',
      [],
    );
  }

  async erasureMarksBefore(timeMs: number): Promise<void> {
    await this.remove('erasures', 'erased_at < $1', [new Date(timeMs)]);
  }

  async auditEntriesBefore(timeMs: number): Promise<void> {
    await this.remove('audit_entries', 'id < $1', [firstIdAt(timeMs)], 'id');
  }

  /** A mark outlives the history that it hides, because a late event may bring more. */
  async deletedPipelines(forgetBeforeMs: number): Promise<void> {
    const marks = await this.database.query<{ id: string }>(
      'select pipeline_id as id from deleted_pipelines',
    );
    const ids = [marks.map(({ id }) => id)];
    if (marks.length === 0) return;
    for (const [table, key] of Object.entries(RUN_ID_COLUMNS)) {
      await this.remove(table, 'pipeline_id = any($1)', ids, key);
    }
    for (const table of [...HOURLY_TABLES, 'measure_runs', 'shadows']) {
      await this.remove(table, 'pipeline_id = any($1)', ids);
    }
    const forgotten = [...ids, new Date(forgetBeforeMs)];
    await this.remove('deleted_pipelines', 'pipeline_id = any($1) and deleted_at < $2', forgotten);
  }
}
