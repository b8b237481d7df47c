import type { SubjectDocument } from '@penstock/api';
import { keyText, type StatusEntry } from '@penstock/graph';
import { parseOwnJson, printJson } from '@penstock/json';
import { givenRows, type Columns } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { RunTransaction } from '../../runs/store/transaction';

const MOST_ENTRIES_READ = 10_000;

interface OfSubject {
  organizationId: string;
  subject: SubjectDocument;
}

export interface NewEntry extends OfSubject {
  entry: StatusEntry;
  runId?: string;
  /** An entry is written once for each effect key. */
  effect?: string | undefined;
}

const SUBJECT_COLUMNS: Columns<OfSubject> = {
  organization_id: ['uuid', ({ organizationId }) => organizationId],
  type: ['text', ({ subject }) => subject.type],
  id: ['text', ({ subject }) => subject.id],
};

/** Makes sure of subjects, and sets the keys that they come with. Of two values, the later wins. */
export async function registerSubjects(
  { sql }: RunTransaction,
  subjects: OfSubject[],
): Promise<void> {
  if (subjects.length === 0) return;
  const given = givenRows(subjects, SUBJECT_COLUMNS);
  await sql.query(
    `insert into subjects select * from ${given.source} order by 1, 2, 3 on conflict do nothing`,
    given.values,
  );

  const keys = subjects.flatMap((each, turn) =>
    Object.entries(each.subject.keys ?? {}).map(([name, value]) => ({
      ...each,
      name,
      value,
      turn,
    })),
  );
  if (keys.length === 0) return;
  const { source, values } = givenRows(keys, {
    ...SUBJECT_COLUMNS,
    name: ['text', ({ name }) => name],
    value: ['text', ({ value }) => keyText(value)],
    turn: ['int', ({ turn }) => turn],
  });
  await sql.query(
    `insert into subject_keys
     select distinct on (1, 2, 3, 4) organization_id, type, id, name, value from ${source}
     order by 1, 2, 3, 4, turn desc
     on conflict (organization_id, type, id, name) do update set value = excluded.value
     where subject_keys.value <> excluded.value`,
    values,
  );
}

/** Adds to the histories of registered subjects, in order. Says how many entries were new. */
export async function appendEntries(
  { sql, now }: RunTransaction,
  entries: NewEntry[],
): Promise<number> {
  if (entries.length === 0) return 0;
  const { names, source, values } = givenRows(entries, {
    ...SUBJECT_COLUMNS,
    effect: ['uuid', ({ effect }) => effect],
    entry: ['text', ({ entry }) => printJson(entry)],
    run_id: ['uuid', ({ runId }) => runId],
    written_at: ['timestamptz', () => now],
  });
  const inserted: unknown[] = await sql.query(
    `insert into status_entries (${names}) select * from ${source} on conflict do nothing returning 1`,
    values,
  );
  return inserted.length;
}

/**
 * The ids of the subjects with a key of this value. Two are enough to show that there are several.
 */
export async function subjectsWithKey(
  sql: EntityManager,
  organizationId: string,
  { type, key, value }: { type: string; key: string; value: string },
): Promise<string[]> {
  const rows: { id: string }[] = await sql.query(
    `select id from subject_keys
     where organization_id = $1 and type = $2 and name = $3 and value = $4 limit 2`,
    [organizationId, type, key, value],
  );
  return rows.map(({ id }) => id).toSorted();
}

export async function readSubject(
  sql: EntityManager,
  organizationId: string,
  type: string,
  id: string,
) {
  const [row]: { keys: Record<string, string> | null }[] = await sql.query(
    `select (select json_object_agg(name, value order by name) from subject_keys
             where organization_id = $1 and type = $2 and id = $3) as keys
     from subjects where organization_id = $1 and type = $2 and id = $3`,
    [organizationId, type, id],
  );
  return row && { type, id, keys: row.keys ?? {} };
}

/** Oldest first. */
export async function readHistory(
  sql: EntityManager,
  organizationId: string,
  type: string,
  id: string,
) {
  const rows: { entry: string; runId: string | null; at: Date }[] = await sql.query(
    `select entry, run_id as "runId", written_at as at from status_entries
     where organization_id = $1 and type = $2 and id = $3
     order by position desc limit ${MOST_ENTRIES_READ}`,
    [organizationId, type, id],
  );
  return rows.toReversed().map((row) => ({ ...row, entry: parseOwnJson<StatusEntry>(row.entry) }));
}
