import type { Database } from './database';

/** Small enough that no statement holds locks or the disk for long. */
const ROWS_AT_ONCE = 2000;

/** Removes the rows that meet a condition, a few at a time. It stops early if `closing` aborts. */
export function rowRemover(database: Database, closing: AbortSignal) {
  return async (table: string, condition: string, values: unknown[], key = 'ctid') => {
    let removed = ROWS_AT_ONCE;
    while (removed === ROWS_AT_ONCE) {
      closing.throwIfAborted();
      const [row] = await database.query<{ removed: number }>(
        `with gone as (
           delete from ${table}
           where ${key} = any(array(select ${key} from ${table} where ${condition} limit ${ROWS_AT_ONCE}))
           returning 1
         )
         select count(*)::int as removed from gone`,
        values,
      );
      removed = row?.removed ?? 0;
    }
  };
}
