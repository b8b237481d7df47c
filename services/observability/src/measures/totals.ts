import { filtering, firstIdAt } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** Adds up the measures of some runs and of their subjects. Each value counts once. */
export async function sumMeasures(sql: EntityManager, organizationId: string, runIds: string[]) {
  const rows: { name: string; sum: number }[] = await sql.query(
    `select name, sum(value)::float8 as sum from (
       select name, value from measures where organization_id = $1 and run_id = any($2)
       union all
       select name, value from measures
       where organization_id = $1 and (subject_id, subject_type) in (
         select subject_id, subject_type from runs where organization_id = $1 and id = any($2))
     ) as theirs group by name order by name collate "C"`,
    [organizationId, runIds],
  );
  return Object.fromEntries(rows.map(({ name, sum }) => [name, sum]));
}

interface TotalsQuery {
  pipelineId: string;
  /** 0 or unset for all. */
  version?: number;
  /** These bound when the runs were accepted, and not when their measures were recorded. */
  since?: Date | undefined;
  until?: Date | undefined;
}

/** A pipeline's measures, the newest version first. */
export function readMeasureTotals(
  sql: EntityManager,
  organizationId: string,
  { pipelineId, version, since, until }: TotalsQuery,
) {
  const { conditions, values } = filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', pipelineId],
    ['version =', version ? String(version) : undefined],
    ['run_id >=', since && firstIdAt(since.getTime())],
    ['run_id <', until && firstIdAt(until.getTime())],
  ]);
  return sql.query<{ version: number; name: string; count: number; sum: number; mean: number }[]>(
    `select version, name, count(*)::int, sum(value)::float8, avg(value)::float8 as mean
     from measure_runs where ${conditions}
     group by version, name order by version desc, name collate "C"`,
    values,
  );
}
