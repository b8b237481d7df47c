import type { Shadow, ShadowResult } from '@penstock/api';
import { printJson } from '@penstock/json';
import { execute, givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { sumMeasures } from '../measures/totals';
import { PAGE_SIZE, readRecords } from '../runs/records';

const LEASE_SECONDS = 10;
const MOST_CHANGED_EXAMPLES = 100;
const MOST_UNDECIDED_EXAMPLES = 20;

const OF_SHADOW = '(pipeline_id, number, organization_id) = ($1, $2, $3)';

type ShadowName = Pick<Shadow, 'pipelineId' | 'candidateNumber' | 'organizationId'>;

const keyOf = (shadow: ShadowName) => [
  shadow.pipelineId,
  shadow.candidateNumber,
  shadow.organizationId,
];

/** Leases runs of the shadow that has waited longest. Call it in a transaction. */
export async function takeShadowRuns(sql: EntityManager) {
  const [shadow] = await execute<ShadowName>(sql, {
    text: `select pipeline_id as "pipelineId", number as "candidateNumber", organization_id as "organizationId"
           from shadow_runs where due_at <= now() order by due_at limit 1`,
    values: [],
  });
  if (!shadow) return {};
  const due: { id: string }[] = await sql.query(
    `select run_id as id from shadow_runs where ${OF_SHADOW} and due_at <= now()
     order by due_at limit ${PAGE_SIZE} for update skip locked`,
    keyOf(shadow),
  );
  const ids = due.map(({ id }) => id);
  const runs = await readRecords(sql, shadow.organizationId, ids);
  // None of these runs is on record any more.
  if (runs.length === 0) await sql.query('delete from shadow_runs where run_id = any($1)', [ids]);
  await sql.query(
    `update shadow_runs set due_at = now() + interval '${LEASE_SECONDS} seconds' where run_id = any($1)`,
    [runs.map(({ id }) => id)],
  );
  return { shadow, runsJson: runs.map((run) => printJson(run)) };
}

/** Call it in a transaction. A run that has been erased meanwhile gets no example. */
export async function storeShadowResults(
  sql: EntityManager,
  shadow: ShadowName,
  results: ShadowResult[],
) {
  // The projection also locks a shadow before its runs.
  await sql.query(`select from shadows where ${OF_SHADOW} for no key update`, keyOf(shadow));
  const unchanged = results.flatMap(({ runId, exampleJson }) => (exampleJson ? [] : runId));
  await sql.query(
    `with gone as (delete from shadow_runs where ${OF_SHADOW} and run_id = any($4) and due_at is not null returning 1)
     update shadows set unchanged = unchanged + (select count(*) from gone) where ${OF_SHADOW}`,
    [...keyOf(shadow), unchanged],
  );
  const others = results.filter(({ exampleJson }) => exampleJson);
  if (others.length === 0) return;
  const { source, values } = givenRows(others, {
    id: ['uuid', ({ runId }) => runId],
    old: ['text', ({ before }) => before],
    new: ['text', ({ after }) => after],
    text: ['text', ({ exampleJson }) => exampleJson],
  });
  await execute(sql, {
    text: `with found as (select * from ${source})
           update shadow_runs set due_at = null, before = found.old, after = found.new,
             example = (select found.text from runs where runs.id = found.id and is_erased is not true)
           from found where run_id = found.id and due_at is not null`,
    values,
  });
}

/** Call it in a snapshot. */
export async function readShadow(sql: EntityManager, shadow: ShadowName) {
  const key = keyOf(shadow);
  const [counts]: { seen: string; skipped: string; unchanged: number }[] = await sql.query(
    `select seen, skipped, unchanged from shadows where ${OF_SHADOW}`,
    key,
  );
  if (!counts) return {};
  const groups: { before: string; after: string; ids: string[] }[] = await sql.query(
    `select before, after, array_agg(run_id) as ids from shadow_runs where ${OF_SHADOW} and due_at is null
     group by before, after order by count(*) desc, before, after`,
    key,
  );
  const changes = [];
  for (const { before, after, ids } of groups) {
    const measures =
      after && after !== before ? await sumMeasures(sql, shadow.organizationId, ids) : {};
    changes.push({ before, after, count: ids.length, measures });
  }
  const newest = (condition: string, most: number) =>
    `(select example from shadow_runs where ${OF_SHADOW} and example is not null and ${condition} order by run_id desc limit ${most})`;
  const examples: { example: string }[] = await sql.query(
    `${newest("after <> ''", MOST_CHANGED_EXAMPLES)} union all ${newest("after = ''", MOST_UNDECIDED_EXAMPLES)}`,
    key,
  );
  return {
    seen: BigInt(counts.seen),
    skipped: BigInt(counts.skipped),
    total: changes.reduce((sum, { count }) => sum + count, counts.unchanged),
    changes,
    examplesJson: examples.map(({ example }) => example),
  };
}
