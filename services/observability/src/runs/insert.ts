import { execute, givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { InlineRow, RunRow } from './rows';

/** Stores runs in one statement. Gives the ids of those that are new, or of a newer revision. */
export async function upsertRuns(sql: EntityManager, batch: RunRow[]): Promise<Set<string>> {
  if (batch.length === 0) return new Set();
  const { names, source, values } = givenRows(batch, {
    id: ['uuid', ({ run }) => run.id],
    organization_id: ['uuid', ({ organizationId }) => organizationId],
    pipeline_id: ['uuid', ({ run }) => run.pipelineId],
    version: ['int', ({ run }) => run.version],
    kind: ['text', ({ run }) => run.kind],
    status: ['text', ({ run }) => run.status],
    error_class: ['text', ({ run }) => run.errorClass],
    subject_type: ['text', ({ run }) => run.subject?.type],
    subject_id: ['text', ({ run }) => run.subject?.id],
    correlation_id: ['text', ({ run }) => run.correlationId],
    trace_id: ['uuid', ({ run }) => run.traceId || null],
    revision: ['int', ({ durable }) => durable?.revision],
    parent_id: ['uuid', ({ durable }) => durable?.parentId],
    rerun_of: ['uuid', ({ durable }) => durable?.rerunOf],
    settled_at: ['timestamptz', ({ durable }) => durable?.settledAt],
    summary: ['text', ({ summary }) => summary],
    document: ['text', ({ document }) => document],
  });
  // In order of id, so that two replicas with the same runs cannot deadlock.
  const written = await execute<{ id: string }>(sql, {
    text: `insert into runs as stored (${names})
     select distinct on (id) * from ${source} order by id, revision desc
     on conflict (id) do update
     set status = excluded.status, error_class = excluded.error_class,
        revision = excluded.revision, settled_at = excluded.settled_at,
         summary = excluded.summary, document = excluded.document
     where excluded.revision > stored.revision
     returning id`,
    values,
  });
  return new Set(written.map(({ id }) => id));
}

export async function insertLargeOutputs(sql: EntityManager, fresh: InlineRow[]): Promise<void> {
  for (const { run, organizationId, largeOutputs } of fresh) {
    for (const { position, output } of largeOutputs) {
      await sql.query(
        `insert into step_outputs (run_id, position, organization_id, pipeline_id, output)
         values ($1, $2, $3, $4, $5) on conflict do nothing`,
        [run.id, position, organizationId, run.pipelineId, output],
      );
    }
  }
}
