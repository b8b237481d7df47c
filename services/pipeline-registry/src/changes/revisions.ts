import { execute } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** A follower that is further behind than this starts afresh. */
const KEPT_REVISIONS = 10_000;

export interface RevisionsSince {
  revision: bigint;
  topics: string[];
  everything: boolean;
}

/**
 * Lets one change happen at a time, until the transaction ends. Revisions are therefore committed
 * in order, and what a change has checked still holds when it writes.
 */
export async function lockRevisions(sql: EntityManager): Promise<void> {
  await sql.query(`select pg_advisory_xact_lock(hashtext('penstock.registry.revisions'))`);
}

/** Gives the newest of the revisions that it adds. */
export async function appendRevisions(
  sql: EntityManager,
  topics: string[],
): Promise<bigint | undefined> {
  const added: { revision: string }[] = await sql.query(
    `with latest as (select coalesce(max(revision), 0) as revision from changes),
     forgotten as (delete from changes where revision <= (select revision from latest) - $2)
     insert into changes
     select latest.revision + n, topic from latest, unnest($1::text[]) with ordinality as t (topic, n)
     returning revision`,
    [topics, KEPT_REVISIONS],
  );
  return added.map(({ revision }) => BigInt(revision)).at(-1);
}

export async function latestRevision(sql: EntityManager): Promise<string | undefined> {
  const text = 'select revision from changes order by revision desc limit 1';
  const [row] = await execute<{ revision: string }>(sql, { text, values: [] });
  return row?.revision;
}

export async function revisionsSince(sql: EntityManager, since: bigint): Promise<RevisionsSince> {
  const [row]: { revision: string; topics: string[] }[] = await sql.query(
    `select coalesce(max(revision), 0) as revision,
            array(select topic from changes where revision > $1 and $1 >= 0) as topics
     from changes`,
    [since],
  );
  const revision = BigInt(row?.revision ?? 0);
  const topics = row?.topics ?? [];
  // Fewer rows than revisions: some were forgotten. More: the database was restored.
  const everything = since < 0n || BigInt(topics.length) !== revision - since;
  return { revision, topics: everything ? [] : topics, everything };
}
