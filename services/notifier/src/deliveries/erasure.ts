import type { Database } from '@penstock/service-kit';

/** Removes the cards of some runs, and their messages, sent or not. Says how many messages those were. */
export async function eraseMessages(database: Database, organizationId: string, runIds: string[]) {
  const gone = await database.query(
    `with uncarded as (delete from cards where organization_id = $1 and run_id = any($2)),
     gone as (delete from deliveries where organization_id = $1 and run_id = any($2) returning 1)
     table gone`,
    [organizationId, runIds],
  );
  return gone.length;
}
