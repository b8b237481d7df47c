import type { RunDocument } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { firstIdAt } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { parseRun, withoutDetails } from './rows';

/** A page ends with the run that takes it past this size. */
const PAGE_BYTES = 2 * 1024 * 1024;

const NOT_DELETED = `not exists (select from deleted_pipelines d where d.pipeline_id = runs.pipeline_id)`;

export async function readRun(sql: EntityManager, organizationId: string, id: string) {
  const [row]: { document: string }[] = await sql.query(
    `select document from runs where organization_id = $1 and id = $2 and ${NOT_DELETED}`,
    [organizationId, id],
  );
  if (!row) return undefined;

  const run = parseRun(row.document);
  const outputs: { position: number; output: string }[] = await sql.query(
    'select position, output from step_outputs where organization_id = $1 and run_id = $2',
    [organizationId, id],
  );
  for (const { position, output } of outputs) {
    const step = run.steps[position];
    if (step) step.output = parseJson(output);
  }
  return run;
}

/** A filter that is left out, or empty, matches every run. */
export interface RunSearch {
  pipelineId?: string | undefined;
  status?: string | undefined;
  subjectType?: string;
  subjectId?: string;
  correlationId?: string;
  traceId?: string;
  since?: Date | undefined;
  until?: Date | undefined;
  beforeId?: string | undefined;
  withDetails: boolean;
  limit: number;
}

/** The matches, newest first. Those that come after the page has filled up have no `run`. */
export async function searchRuns(
  sql: EntityManager,
  organizationId: string,
  search: RunSearch,
): Promise<{ id: string; run: RunDocument | undefined }[]> {
  const filters = [
    ['organization_id =', organizationId],
    ['pipeline_id =', search.pipelineId],
    ['status =', search.status],
    ['subject_type =', search.subjectType],
    ['subject_id =', search.subjectId],
    ['correlation_id =', search.correlationId],
    ['trace_id =', search.traceId],
    ['id >=', search.since && firstIdAt(search.since.getTime())],
    ['id <', search.until && firstIdAt(search.until.getTime())],
    ['id <', search.beforeId],
  ].filter(([, value]) => value);
  const conditions = filters.map(([test], index) => `${test} $${index + 2}`).join(' and ');

  const rows: { id: string; text: string | null }[] = await sql.query(
    `select id, case when sum(octet_length(text)) over (order by id desc) - octet_length(text) < ${PAGE_BYTES}
                then text end as text
     from (select id, ${search.withDetails ? 'document' : 'coalesce(summary, document)'} as text
           from runs where ${conditions} and kind <> 'TEST' and ${NOT_DELETED}
           order by id desc limit $1) as matches
     order by id desc`,
    [search.limit, ...filters.map(([, value]) => value)],
  );
  const read = (text: string) =>
    search.withDetails ? parseRun(text) : withoutDetails(parseRun(text));
  return rows.map(({ id, text }) => ({ id, run: text === null ? undefined : read(text) }));
}
