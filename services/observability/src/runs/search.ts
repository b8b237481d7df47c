import type { ValueTest } from '@penstock/api';
import type { EntityManager } from 'typeorm';
import { Conditions, type RunSearch } from './conditions';
import { readingsOf } from './readings';

const LARGEST_CHUNK = 5000;

/** A range of values with more matches than this is common, and so is soon met among the newest runs. */
const MOST_SORTED = 10_000;

/** Gives the ids of the newest runs that meet one part of a search, through an index. */
type Source = (search: RunSearch, limit: number) => Promise<string[]>;

/**
 * Finds the ids of the newest matches. Postgres cannot tell which of several filters is the rarest
 * among recent runs, so this reads a few ids for each, and follows the one whose ids lie furthest apart.
 */
export async function findRuns(
  sql: EntityManager,
  search: RunSearch,
  limit: number,
): Promise<string[]> {
  if (search.text) {
    return (await inEachReading(sql, search, (each) => findRuns(sql, each, limit))).slice(0, limit);
  }
  const { valueTests = [] } = search;
  if (valueTests.length === 0) return byLabels(sql, search, limit, { isWhole: true });

  const sources: Source[] = [
    ...valueTests.map(
      (test): Source =>
        (within, most) =>
          byValue(sql, within, test, most),
    ),
    (within, most) => byLabels(sql, within, most, { isWhole: false }),
  ];
  let size = limit;
  let best: { source: Source; ids: string[] } | undefined;
  // A source that has fewer ids than were asked for has no more, and is the rarest.
  const reach = (ids: string[]) => (ids.length < size ? '' : (ids.at(-1) ?? ''));
  for (const source of sources) {
    const ids = await source(search, size);
    if (!best || reach(ids) < reach(best.ids)) best = { source, ids };
    if (ids.length < size) break;
  }

  const found: string[] = [];
  let ids = best?.ids ?? [];
  for (;;) {
    found.push(...(await matchesAmong(sql, search, ids)));
    if (!best || found.length >= limit || ids.length < size) return found.slice(0, limit);
    size = Math.min(4 * size, LARGEST_CHUNK);
    ids = await best.source({ ...search, beforeId: ids.at(-1) }, size);
  }
}

/** Those of these runs that match, newest first. */
export async function matchesAmong(
  sql: EntityManager,
  search: RunSearch,
  ids: string[],
): Promise<string[]> {
  if (ids.length === 0) return [];
  if (search.text) return inEachReading(sql, search, (each) => matchesAmong(sql, each, ids));
  const where = new Conditions(search);
  const all = `${where.labels()} and (${where.statuses().join(' or ')}) and ${where.rest()}`;
  // "is true" keeps Postgres to the index of ids.
  const text = `select id from runs where id = any(${where.parameter(ids)}) and (${all}) is true order by id desc`;
  return idsOf(sql, text, where);
}

async function inEachReading(
  sql: EntityManager,
  search: RunSearch,
  find: (reading: RunSearch) => Promise<string[]>,
) {
  const found = new Set<string>();
  for (const reading of await readingsOf(sql, search)) {
    for (const id of await find(reading)) found.add(id);
  }
  return [...found].toSorted().toReversed();
}

/** Those of these runs that history does not have. */
export async function unknownAmong(sql: EntityManager, ids: string[]): Promise<string[]> {
  const known = new Set(
    await idsOf(sql, 'select id from runs where id = any($1)', { values: [ids] }),
  );
  return ids.filter((id) => !known.has(id));
}

/** An index gives each status in order, so several are read apart. */
function byLabels(
  sql: EntityManager,
  search: RunSearch,
  limit: number,
  { isWhole }: { isWhole: boolean },
) {
  const where = new Conditions(search);
  const common = isWhole ? `${where.labels()} and ${where.rest()}` : where.labels();
  const newest = `order by id desc limit ${limit}`;
  const parts = where
    .statuses()
    .map((status) => `(select id from runs where ${common} and ${status} ${newest})`);
  return idsOf(sql, `select id from (${parts.join(' union ')}) as found ${newest}`, where);
}

async function byValue(sql: EntityManager, search: RunSearch, test: ValueTest, limit: number) {
  const where = new Conditions(search);
  const [range, value] = [where.range('run_id'), where.value(test)];
  const select = `select run_id as id from run_values where ${range}`;
  const newest = `order by id desc limit ${limit}`;
  if (test.comparison === '=') return idsOf(sql, `${select} and ${value} ${newest}`, where);

  const [few]: { ids: string[] | null }[] = await sql.query(
    `select (array_agg(id order by id desc))[:${limit}] as ids
     from (${select} and ${value} limit ${MOST_SORTED}) as found having count(*) < ${MOST_SORTED}`,
    where.values,
  );
  return few ? (few.ids ?? []) : idsOf(sql, `${select} and (${value}) is true ${newest}`, where);
}

async function idsOf(sql: EntityManager, text: string, { values }: { values: unknown[] }) {
  const rows: { id: string }[] = await sql.query(text, values);
  return rows.map(({ id }) => id);
}
