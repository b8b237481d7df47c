// What an erasure does to history. The executor decides what is erased, and sees it through.
import type { RunDocument, SubjectDocument } from '@penstock/api';
import { parseOwnJson, printJson } from '@penstock/json';
import {
  derivedId,
  execute,
  firstIdAt,
  scanRange,
  timeOfId,
  type Database,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { containing } from './conditions';
import { withoutDetails } from './rows';

/** The last `subject` of a record is the run's own, since its payloads all come before that. */
const OWN_SUBJECT = String.raw`substring(coalesce(summary, document) from '.*"subject":(\{.*),"correlationId":')`;

/**
 * Reads all of an organization's records. `run_values` would be quicker, but it lacks the keys of the
 * runs that release 0.1.0 has stored after a rollback.
 */
export async function subjectsWithKey(
  database: Database,
  organizationId: string,
  name: string,
  value: string,
) {
  const forms = [...new Set([value, value.normalize('NFC'), value.normalize('NFD')])];
  const rows = await scanRange<{ subject: string }>(
    database,
    { table: 'runs', organizationId, key: 'id' },
    (page) => `select ${OWN_SUBJECT} as subject from runs
      where ${page} and subject_id is not null and coalesce(summary, document) like any($1)`,
    [forms.map((form) => containing(name, form))],
  );
  return [...new Set(rows.map(({ subject }) => subject))]
    .map((subject): SubjectDocument => JSON.parse(subject))
    .filter(({ keys }) => forms.includes(keys?.[name] ?? ''))
    .map(({ type, id }) => ({ type, id }));
}

export async function runsOfSubjects(
  sql: EntityManager,
  organizationId: string,
  subjects: SubjectDocument[],
) {
  const rows: { id: string }[] = await sql.query(
    `select id from runs
     where organization_id = $1 and subject_id = any($3)
       and (subject_type, subject_id) in (select * from unnest($2::text[], $3::text[]))`,
    [organizationId, subjects.map(({ type }) => type), subjects.map(({ id }) => id)],
  );
  return rows.map(({ id }) => id);
}

function digestsOf(organizationId: string, { type, id, keys = {} }: SubjectDocument): string[] {
  const names = [
    ['subject', type, id],
    ...Object.entries(keys).map(([name, value]) => ['key', name, value.normalize()]),
  ];
  return names.map((name) => derivedId(organizationId, JSON.stringify(name)));
}

/**
 * Has the records of these subjects erased as they arrive. The lock waits for the batches that are
 * being stored, so each record is either there by the end of this, or sees the mark.
 */
export async function markErased(
  sql: EntityManager,
  organizationId: string,
  subjects: SubjectDocument[],
  at: Date,
) {
  await sql.query('lock table erasures');
  await sql.query(
    `insert into erasures select distinct $1::uuid, unnest($2::uuid[]), $3::timestamptz
     on conflict (organization_id, digest) do update
       set erased_at = greatest(erasures.erased_at, excluded.erased_at)`,
    [organizationId, subjects.flatMap((subject) => digestsOf(organizationId, subject)), at],
  );
  await sql.query(
    `delete from measures
     where organization_id = $1 and subject_id = any($3) and recorded_at <= $4
       and (subject_type, subject_id) in (select * from unnest($2::text[], $3::text[]))`,
    [organizationId, subjects.map(({ type }) => type), subjects.map(({ id }) => id), at],
  );
}

/** Erases any of the runs that have just been written, if an earlier erasure covers them. */
export async function eraseLateArrivals(
  sql: EntityManager,
  written: { organizationId: string; run: { id: string } }[],
) {
  if (written.length === 0) return;
  const latest = await execute<{ organizationId: string; at: Date | null }>(sql, {
    text: `select id as "organizationId", (select max(erased_at) from erasures where organization_id = id) as at
           from unnest($1::uuid[]) as id`,
    values: [[...new Set(written.map(({ organizationId }) => organizationId))]],
  });
  for (const { organizationId, at } of latest) {
    if (!at) continue;
    const end = firstIdAt(at.getTime() + 1);
    const older = written.filter(
      (each) => each.organizationId === organizationId && each.run.id < end,
    );
    if (older.length === 0) continue;
    const ids = older.map(({ run }) => run.id);
    await eraseRuns(sql, organizationId, await coveredAmong(sql, organizationId, ids));
  }
}

async function coveredAmong(
  sql: EntityManager,
  organizationId: string,
  ids: string[],
): Promise<string[]> {
  const rows: { id: string; isErased: boolean | null; subject: string | null; kind: string }[] =
    await sql.query(
      `select id, kind, is_erased as "isErased", case when subject_id is not null then ${OWN_SUBJECT} end as subject
     from runs where organization_id = $1 and id = any($2) order by id for update`,
      [organizationId, ids],
    );
  const runs = rows.map((row) => {
    const digests = row.subject ? digestsOf(organizationId, JSON.parse(row.subject)) : [];
    // The executor knew the keys of a durable run's subject, and whether they had since been changed.
    return { ...row, digests: row.kind === 'DURABLE' ? digests.slice(0, 1) : digests };
  });
  const marks: { digest: string; at: Date }[] = await sql.query(
    'select digest, erased_at as at from erasures where organization_id = $1 and digest = any($2)',
    [organizationId, runs.flatMap(({ digests }) => digests)],
  );
  const erasedAt = new Map(marks.map(({ digest, at }) => [digest, at.getTime()]));
  return runs
    .filter(
      ({ id, isErased, digests }) =>
        isErased || digests.some((each) => timeOfId(id) <= (erasedAt.get(each) ?? 0)),
    )
    .map(({ id }) => id);
}

/** The rows of a run's events stay, with its timeline, so that an event which comes again still counts once. */
export async function eraseRuns(
  sql: EntityManager,
  organizationId: string,
  ids: string[],
): Promise<void> {
  if (ids.length === 0) return;
  const values = [organizationId, ids];
  const rows: { id: string; text: string }[] = await sql.query(
    `select id, coalesce(summary, document) as text from runs
     where organization_id = $1 and id = any($2) order by id for update`,
    values,
  );
  await sql.query(
    `update runs
     set document = given.document, summary = null, is_erased = true,
       subject_type = null, subject_id = null, correlation_id = null
     from unnest($2::uuid[], $3::text[]) as given (id, document)
     where organization_id = $1 and runs.id = given.id and runs.id = any($2)`,
    [
      organizationId,
      rows.map(({ id }) => id),
      rows.map(({ text }) => printJson(emptied(parseOwnJson(text)))),
    ],
  );
  await sql.query(
    String.raw`update run_parts
     set summary = null, part = coalesce(substring(part from '^\{"change":\{[^}]*\}'), '{') || '}'
     where organization_id = $1 and run_id = any($2)`,
    values,
  );
  await sql.query(
    'update shadow_runs set example = null where organization_id = $1 and run_id = any($2)',
    values,
  );
  for (const table of ['step_outputs', 'run_values', 'measures']) {
    await sql.query(`delete from ${table} where organization_id = $1 and run_id = any($2)`, values);
  }
  await sql.query(
    `delete from parked_events
     where exists (select from unnest($1::text[]) as run where position(convert_to(run, 'UTF8') in payload) > 0)`,
    [ids],
  );
}

function emptied(run: RunDocument): RunDocument {
  return {
    ...withoutDetails(run),
    reasons: [],
    violations: [],
    subject: null,
    correlationId: null,
    lastFailure: null,
    targetKey: null,
    progress: null,
    summary: null,
    index: undefined,
  };
}
