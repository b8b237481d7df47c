import type { EntityManager } from 'typeorm';

/**
 * Locks things that may have no row yet, until the transaction ends. They are taken in one order,
 * so that two calls cannot deadlock.
 */
export async function lockNames(sql: EntityManager, names: string[]): Promise<void> {
  await sql.query(
    `select pg_advisory_xact_lock(key)
     from (select distinct hashtextextended(name, 0) as key from unnest($1::text[]) as name order by 1) as keys`,
    [names],
  );
}
