import { valueNames } from '@penstock/api';
import { execute, givenRows, timeOfId } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { hoursOf, startOfHour, type Measured, type RollupQuery } from './rollups';

const LONGEST_KEY = 600;

/** A violation's code may be any text, but a key in Postgres is short and holds no NUL. */
export function storable(text: string): string {
  return text.replaceAll('\0', '\uFFFD').normalize().slice(0, LONGEST_KEY).toWellFormed();
}

/** Counts the violations of the runs that have just ended. */
export async function countViolations(sql: EntityManager, rows: Measured[]): Promise<void> {
  const found = rows.flatMap((of) =>
    of.values.flatMap(({ name, value }) =>
      name === valueNames.violation ? { of, code: value } : [],
    ),
  );
  if (found.length === 0) return;
  const { names, source, values } = givenRows(found, {
    pipeline_id: ['uuid', ({ of }) => of.run.pipelineId],
    hour: ['timestamptz', ({ of }) => new Date(startOfHour(timeOfId(of.run.id)))],
    version: ['int', ({ of }) => of.run.version],
    code: ['text', ({ code }) => storable(code)],
    organization_id: ['uuid', ({ of }) => of.organizationId],
  });
  // In the key's order, so that two replicas cannot deadlock.
  await execute(sql, {
    text: `insert into violation_counts as stored (${names}, runs)
      select ${names}, count(*) from ${source} group by ${names} order by ${names}
      on conflict (pipeline_id, hour, version, code) do update set runs = stored.runs + excluded.runs`,
    values,
  });
}

/** The most frequent first. The totals of all versions have the version 0. */
export async function readViolations(
  sql: EntityManager,
  organizationId: string,
  query: RollupQuery,
) {
  const { conditions, values } = hoursOf(organizationId, query);
  const rows: { version: number; code: string; runs: string }[] = await sql.query(
    `select coalesce(version, 0) as version, code, sum(runs) as runs from violation_counts
     where ${conditions} group by code, rollup (version) order by 3 desc, code`,
    values,
  );
  return rows.map((row) => ({ ...row, runs: BigInt(row.runs) }));
}
