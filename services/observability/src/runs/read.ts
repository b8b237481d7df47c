import type { RunDocument } from '@penstock/api';
import { parseJson, parseOwnJson } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { assembleRuns } from './assemble';
import { withoutDetails } from './rows';

/** A page ends with the run that takes it past this size. */
const PAGE_BYTES = 2 * 1024 * 1024;

/** As a join, this would have Postgres expect no match where one pipeline has most runs, and sort them all. */
export const NOT_DELETED = `coalesce(runs.pipeline_id <> all(array(select pipeline_id from deleted_pipelines)), true)`;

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

/** Reads the runs that a search has found. Those that come after the page has filled up have no `run`. */
export async function readPageOfRuns(
  sql: EntityManager,
  organizationId: string,
  ids: string[],
  { withDetails }: { withDetails: boolean },
): Promise<{ id: string; run: RunDocument | undefined }[]> {
  if (ids.length === 0) return [];
  const column = withDetails ? 'document' : 'coalesce(summary, document)';
  const rows: { id: string; text: string | null }[] = await sql.query(
    `select id, case when sum(bytes) over (order by id desc) - bytes < ${PAGE_BYTES} then text end as text
     from (select id, ${column} as text, octet_length(${column}) + ${withDetails ? PART_BYTES : 0} as bytes
           from runs where id = any($1)) as matches
     order by id desc`,
    [ids],
  );
  const read = (text: string) => (withDetails ? parseRun(text) : withoutDetails(parseRun(text)));
  const matches = rows.map(({ id, text }) => ({ id, run: text === null ? undefined : read(text) }));
  const runs = matches.flatMap(({ run }) => run ?? []);
  if (withDetails) await assembleRuns(sql, organizationId, runs, { whole: false });
  return matches;
}
