import type { RunDocument } from '@penstock/api';
import { parseJson, parseOwnJson } from '@penstock/json';
import { filtering, firstIdAt } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { assembleRuns } from './assemble';
import { withoutDetails } from './rows';

/** A page ends with the run that takes it past this size. */
const PAGE_BYTES = 2 * 1024 * 1024;

/** As a join, this would have Postgres expect no match where one pipeline has most runs, and sort them all. */
const NOT_DELETED = `coalesce(runs.pipeline_id <> all(array(select pipeline_id from deleted_pipelines)), true)`;

const PART_BYTES = `(
  select coalesce(sum(octet_length(coalesce(p.summary, p.part))), 0) from run_parts p
  where runs.kind = 'DURABLE' and p.organization_id = runs.organization_id and p.run_id = runs.id)`;

/** A run that release 0.1.0 recorded has no `violations`. */
function parseRun(text: string): RunDocument {
  const run = parseOwnJson<RunDocument>(text);
  run.violations ??= [];
  return run;
}

/** Unless it is to be `whole`, its large outputs are left out. */
export async function readRun(
  sql: EntityManager,
  organizationId: string,
  id: string,
  { whole = true } = {},
) {
  const [row]: { document: string }[] = await sql.query(
    `select document from runs where organization_id = $1 and id = $2 and ${NOT_DELETED}`,
    [organizationId, id],
  );
  if (!row) return undefined;

  const run = parseRun(row.document);
  await assembleRuns(sql, organizationId, [run], { whole });
  if (!whole) return run;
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

/** A run without its payloads and steps. */
export async function readSummary(sql: EntityManager, organizationId: string, id: string) {
  const [row]: { text: string }[] = await sql.query(
    'select coalesce(summary, document) as text from runs where organization_id = $1 and id = $2',
    [organizationId, id],
  );
  return row && withoutDetails(parseRun(row.text));
}

/** A filter that is left out, or empty, matches every run. */
export interface RunSearch {
  pipelineId?: string | undefined;
  status?: string | undefined;
  subjectType?: string;
  subjectId?: string;
  correlationId?: string;
  traceId?: string;
  /** This also matches a run whose payload has such a member, so check the runs that it gives. */
  startedBy?: string | undefined;
  since?: Date | undefined;
  until?: Date | undefined;
  beforeId?: string | undefined;
  /** Only runs that have succeeded or failed, and have not been erased. */
  isDecided?: boolean;
  withDetails: boolean;
  limit: number;
}

/** A pattern for the JSON text that has a member, at any depth. */
export function containing(name: string, value: string): string {
  const member = `${JSON.stringify(name)}:${JSON.stringify(value)}`;
  return `%${member.replace(/[\\%_]/g, '\\$&')}%`;
}

function conditionsOf(organizationId: string, search: RunSearch) {
  const { conditions, values } = filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', search.pipelineId],
    ['status =', search.status],
    ['subject_type =', search.subjectType],
    ['subject_id =', search.subjectId],
    ['correlation_id =', search.correlationId],
    ['trace_id =', search.traceId],
    [
      'coalesce(summary, document) like',
      search.startedBy && containing('startedBy', search.startedBy),
    ],
    ['id >=', search.since && firstIdAt(search.since.getTime())],
    ['id <', search.until && firstIdAt(search.until.getTime())],
    ['id <', search.beforeId],
  ]);
  const decided = search.isDecided
    ? ` and status in ('SUCCEEDED', 'FAILED') and is_erased is null`
    : '';
  return { conditions: `${conditions} and kind <> 'TEST' and ${NOT_DELETED}${decided}`, values };
}

/** Counts no further than the search's limit. */
export async function countRuns(sql: EntityManager, organizationId: string, search: RunSearch) {
  const { conditions, values } = conditionsOf(organizationId, search);
  const [row]: { count: number }[] = await sql.query(
    `select count(*)::int from (select from runs where ${conditions} limit ${search.limit}) as matches`,
    values,
  );
  return row?.count ?? 0;
}

/** The matches, newest first. Those that come after the page has filled up have no `run`. */
export async function searchRuns(
  sql: EntityManager,
  organizationId: string,
  search: RunSearch,
): Promise<{ id: string; run: RunDocument | undefined }[]> {
  const { conditions, values } = conditionsOf(organizationId, search);
  const column = search.withDetails ? 'document' : 'coalesce(summary, document)';
  const rows: { id: string; text: string | null }[] = await sql.query(
    `select id, case when sum(bytes) over (order by id desc) - bytes < ${PAGE_BYTES} then text end as text
     from (select id, ${column} as text, octet_length(${column}) + ${search.withDetails ? PART_BYTES : 0} as bytes
           from runs where ${conditions}
           order by id desc limit ${search.limit}) as matches
     order by id desc`,
    values,
  );
  const read = (text: string) =>
    search.withDetails ? parseRun(text) : withoutDetails(parseRun(text));
  const matches = rows.map(({ id, text }) => ({ id, run: text === null ? undefined : read(text) }));
  const runs = matches.flatMap(({ run }) => run ?? []);
  if (search.withDetails) await assembleRuns(sql, organizationId, runs, { whole: false });
  return matches;
}
