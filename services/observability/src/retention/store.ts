import { firstIdAt, rowRemover, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { HOUR_MS } from '../metrics/rollups';

export async function markPipelineDeleted(sql: EntityManager, pipelineId: string, at: Date) {
  await sql.query(
    'insert into deleted_pipelines (pipeline_id, deleted_at) values ($1, $2) on conflict do nothing',
    [pipelineId, at],
  );
}

/** Whether the run that a row belongs to has gone. */
const RUN_IS_GONE = 'not exists (select from runs where runs.id = run_id)';

/** Removes history, and stops early when the service closes. */
export class Remover {
  private readonly remove: ReturnType<typeof rowRemover>;

  constructor(
    private readonly database: Database,
    closing: AbortSignal,
  ) {
    this.remove = rowRemover(database, closing);
  }

  async runsBefore(organizationId: string, timeMs: number): Promise<void> {
    const before = [organizationId, firstIdAt(timeMs)];
    await this.remove(
      'runs',
      'organization_id = $1 and id < $2 and (settled_at is null or settled_at < $3)',
      [...before, new Date(timeMs)],
      'id',
    );
    await this.remove('step_outputs', 'organization_id = $1 and run_id < $2', before);
    await this.remove(
      'run_parts',
      `organization_id = $1 and run_id < $2 and ${RUN_IS_GONE}`,
      before,
    );
    const lastHour = new Date(timeMs - HOUR_MS);
    await this.remove('rollups', 'organization_id = $1 and hour <= $2', [organizationId, lastHour]);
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
    await this.remove('runs', 'pipeline_id = any($1)', ids, 'id');
    for (const table of ['step_outputs', 'run_parts', 'rollups']) {
      await this.remove(table, 'pipeline_id = any($1)', ids);
    }
    const forgotten = [...ids, new Date(forgetBeforeMs)];
    await this.remove('deleted_pipelines', 'pipeline_id = any($1) and deleted_at < $2', forgotten);
  }
}
