import type { EntityManager } from 'typeorm';
import type { RunRow } from './rows';

/** Stores runs in one statement, and gives back those that were not there already. */
export async function insertRuns(sql: EntityManager, batch: RunRow[]): Promise<RunRow[]> {
  // In order of id, so that two replicas with the same runs cannot deadlock.
  const rows = [...new Map(batch.map((row) => [row.run.id, row])).values()].toSorted(
    (left, right) => (left.run.id < right.run.id ? -1 : 1),
  );
  if (rows.length === 0) return [];

  const inserted: { id: string }[] = await sql.query(
    `insert into runs (id, organization_id, pipeline_id, kind, status, subject_type, subject_id,
                       correlation_id, trace_id, summary, document)
     select * from rows from (
       unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::uuid[]), unnest($4::text[]),
       unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]),
       unnest($9::uuid[]), unnest($10::text[]), string_to_table($11, E'\\n'))
     on conflict (id) do nothing
     returning id`,
    [
      rows.map(({ run }) => run.id),
      rows.map(({ organizationId }) => organizationId),
      rows.map(({ run }) => run.pipelineId),
      rows.map(({ run }) => run.kind),
      rows.map(({ run }) => run.status),
      rows.map(({ run }) => run.subject?.type),
      rows.map(({ run }) => run.subject?.id),
      rows.map(({ run }) => run.correlationId),
      rows.map(({ run }) => run.traceId || null),
      rows.map(({ summary }) => summary),
      // Each document is one line, and joining them saves escaping every quote for an array.
      rows.map(({ document }) => document).join('\n'),
    ],
  );

  const ids = new Set(inserted.map(({ id }) => id));
  const fresh = rows.filter(({ run }) => ids.has(run.id));
  for (const { run, organizationId, largeOutputs } of fresh) {
    for (const { position, output } of largeOutputs) {
      await sql.query(
        `insert into step_outputs (run_id, position, organization_id, pipeline_id, output)
         values ($1, $2, $3, $4, $5) on conflict do nothing`,
        [run.id, position, organizationId, run.pipelineId, output],
      );
    }
  }
  return fresh;
}
