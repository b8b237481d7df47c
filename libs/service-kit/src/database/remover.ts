import type { EntityManager } from 'typeorm';
import type { Database } from './database';

/** Small enough that no statement holds locks or the disk for long. */
const ROWS_AT_ONCE = 2000;

/**
 * Makes the rest of a transaction read through indexes. After a large removal the statistics still
 * promise many matches, and Postgres would read a whole table in search of the first few.
 */
export async function preferIndexes(sql: EntityManager): Promise<void> {
  await sql.query(
    'set local enable_seqscan = off; set local enable_sort = off; set local enable_incremental_sort = off',
  );
}

/**
 * Removes the rows that meet a condition, a few at a time. An index must be able to find exactly
 * those rows, unless the table is small. It stops early if `closing` aborts.
 */
export function rowRemover(database: Database, closing: AbortSignal) {
  return async (table: string, condition: string, values: unknown[], key = 'ctid') => {
    let removed = ROWS_AT_ONCE;
    while (removed >= ROWS_AT_ONCE) {
      closing.throwIfAborted();
      const [row]: { removed: number }[] = await database.transaction(async (sql) => {
        await preferIndexes(sql);
        return sql.query(
          `with gone as (
             delete from ${table}
             where ${key} = any(array(select ${key} from ${table} where ${condition} limit ${ROWS_AT_ONCE}))
               and ${condition}
             returning 1
           )
           select count(*)::int as removed from gone`,
          values,
        );
      });
      removed = row?.removed ?? 0;
    }
  };
}

/** A range of an index on `(organization_id, key)` or, without an organization, on `(key)`. */
export interface IndexRange {
  table: string;
  organizationId?: string;
  key: string;
  /** The range ends below this value of the key. Without one, it is the whole index. */
  before?: string | Date;
  /** The condition of a partial index. */
  indexedIf?: string;
}

/**
 * Walks a range of an index once, and removes the rows in it that meet a condition. Each statement
 * looks at a few rows only, so it stays quick however many of them have to be kept.
 */
export function rangeRemover(database: Database, closing: AbortSignal) {
  return async (range: IndexRange, condition = 'true', values: unknown[] = []) => {
    let after: string | undefined;
    do {
      closing.throwIfAborted();
      after = await database.transaction(async (sql) => {
        await preferIndexes(sql);
        const keys = await nextKeys(sql, range, after);
        if (keys.length === 0) return undefined;
        const batch = within(range, [[`${range.key} = any`, keys]], values);
        await sql.query(
          `delete from ${range.table} where ${batch.conditions} and (${condition})`,
          batch.values,
        );
        return keys.length === ROWS_AT_ONCE ? keys.at(-1) : undefined;
      });
    } while (after !== undefined);
  };
}

async function nextKeys(sql: EntityManager, range: IndexRange, after: string | undefined) {
  const { table, organizationId, key, before } = range;
  const { conditions, values } = within(range, [
    [`${key} >`, after],
    [`${key} <`, before],
  ]);
  // As text, since a `Date` would lose the microseconds.
  const rows: { text: string }[] = await sql.query(
    `select ${key}::text as text from ${table} where ${conditions}
     order by ${organizationId ? 'organization_id, ' : ''}${key} limit ${ROWS_AT_ONCE}`,
    values,
  );
  return rows.map(({ text }) => text);
}

/** About a second's reading of rows with large texts. */
const ROWS_IN_A_SCAN = 100_000;

/**
 * Runs a statement over a whole range of an index, a page at a time, so that none takes long.
 * `statementFor` gets the conditions of a page, whose parameters come after its own `values`.
 */
export async function scanRange<Row>(
  database: Database,
  range: IndexRange,
  statementFor: (conditions: string) => string,
  values: unknown[],
): Promise<Row[]> {
  const { table, key } = range;
  const found: Row[][] = [];
  let after: string | undefined;
  do {
    after = await database.transaction(async (sql) => {
      await preferIndexes(sql);
      const rest = within(range, [[`${key} >`, after]]);
      const [last]: { text: string }[] = await sql.query(
        `select ${key}::text as text from ${table} where ${rest.conditions}
         order by organization_id, ${key} offset ${ROWS_IN_A_SCAN} limit 1`,
        rest.values,
      );
      const page = within(
        range,
        [
          [`${key} >`, after],
          [`${key} <=`, last?.text],
        ],
        values,
      );
      found.push(await sql.query(statementFor(page.conditions), page.values));
      return last?.text;
    });
  } while (after !== undefined);
  return found.flat();
}

type Test = [comparison: string, value: unknown];

/** Joins a range's own conditions and the tests that have a value. Their parameters come last. */
function within(
  { organizationId, indexedIf = 'true' }: IndexRange,
  tests: Test[],
  first: unknown[] = [],
) {
  // With a plain "=", Postgres could also get its order from an index that all organizations share.
  const ofOrganization: Test = ['organization_id = any', organizationId && [organizationId]];
  const given = [ofOrganization, ...tests].filter(([, value]) => value !== undefined);
  const conditions = given.map(([test], index) => `${test} ($${first.length + index + 1})`);
  return {
    conditions: [indexedIf, ...conditions].join(' and '),
    values: [...first, ...given.map(([, value]) => value)],
  };
}
