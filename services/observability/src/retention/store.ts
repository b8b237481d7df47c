import { firstIdAt, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { HOUR_MS } from '../metrics/rollups';

/** Small enough that no statement holds locks or the disk for long. */
const ROWS_AT_ONCE = 2000;

export async function markPipelineDeleted(sql: EntityManager, pipelineId: string, at: Date) {
  await sql.query(
    'insert into deleted_pipelines (pipeline_id, deleted_at) values ($1, $2) on conflict do nothing',
    [pipelineId, at],
  );
}

/** Removes rows a few at a time, and stops early when the service closes. */
export class Remover {
  constructor(
    private readonly database: Database,
    private readonly closing: AbortSignal,
  ) {}

  async runsBefore(organizationId: string, timeMs: number): Promise<void> {
    const before = [organizationId, firstIdAt(timeMs)];
    await this.remove('runs', 'id', 'organization_id = $1 and id < $2', before);
    await this.remove('step_outputs', 'ctid', 'organization_id = $1 and run_id < $2', before);
    const lastHour = new Date(timeMs - HOUR_MS);
    await this.remove('rollups', 'ctid', 'organization_id = $1 and hour <= $2', [
      organizationId,
      lastHour,
    ]);
  }

  async auditEntriesBefore(timeMs: number): Promise<void> {
    await this.remove('audit_entries', 'id', 'id < $1', [firstIdAt(timeMs)]);
  }

  /** A mark outlives the history that it hides, because a late event may bring more. */
  async deletedPipelines(forgetBeforeMs: number): Promise<void> {
    const marks = await this.database.query<{ id: string }>(
      'select pipeline_id as id from deleted_pipelines',
    );
    const ids = [marks.map(({ id }) => id)];
    await this.remove('runs', 'id', 'pipeline_id = any($1)', ids);
    await this.remove('step_outputs', 'ctid', 'pipeline_id = any($1)', ids);
    await this.remove('rollups', 'ctid', 'pipeline_id = any($1)', ids);
    const forgotten = [...ids, new Date(forgetBeforeMs)];
    await this.remove(
      'deleted_pipelines',
      'ctid',
      'pipeline_id = any($1) and deleted_at < $2',
      forgotten,
    );
  }

  private async remove(table: string, key: string, condition: string, values: unknown[]) {
    let removed = ROWS_AT_ONCE;
    while (removed === ROWS_AT_ONCE) {
      this.closing.throwIfAborted();
      const [row] = await this.database.query<{ removed: number }>(
        `with gone as (
           delete from ${table}
           where ${key} = any(array(select ${key} from ${table} where ${condition} limit ${ROWS_AT_ONCE}))
           returning 1
         )
         select count(*)::int as removed from gone`,
        values,
      );
      removed = row?.removed ?? 0;
    }
  }
}
