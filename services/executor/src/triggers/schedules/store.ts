import { givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** The latest time at which a schedule has fired. */
export interface Fire {
  scheduleId: string;
  dueAt: Date;
  runId: string;
  late: boolean;
}

/** By the schedule's id. */
export async function lastFires(sql: EntityManager, organizationId: string) {
  const fires: Fire[] = await sql.query(
    `select schedule_id as "scheduleId", due_at as "dueAt", run_id as "runId", late
     from schedule_fires where organization_id = $1`,
    [organizationId],
  );
  return new Map(fires.map((fire) => [fire.scheduleId, fire]));
}

/** Moves each schedule on to a due time. Gives the fires that no replica had taken so far. */
export async function takeFires(sql: EntityManager, organizationId: string, fires: Fire[]) {
  const { names, source, values } = givenRows(fires, {
    schedule_id: ['uuid', ({ scheduleId }) => scheduleId],
    organization_id: ['uuid', () => organizationId],
    due_at: ['timestamptz', ({ dueAt }) => dueAt],
    run_id: ['uuid', ({ runId }) => runId],
    late: ['boolean', ({ late }) => late],
  });
  const taken: { id: string }[] = await sql.query(
    `insert into schedule_fires as last (${names}) select * from ${source} order by schedule_id
     on conflict (schedule_id) do update
     set due_at = excluded.due_at, run_id = excluded.run_id, late = excluded.late
     where last.due_at < excluded.due_at
     returning schedule_id as id`,
    values,
  );
  const ids = new Set(taken.map(({ id }) => id));
  return fires.filter(({ scheduleId }) => ids.has(scheduleId));
}
