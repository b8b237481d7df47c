import {
  repeatSweep,
  rowRemover,
  type Database,
  type Directory,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';

const DAY_MS = 86_400_000;

/** Removes closed requests once their organization's retention is over, and never an open one. */
export function startRetention(
  { log, clock }: ServiceContext,
  database: Database,
  directory: Directory,
): Loop {
  return repeatSweep({ task: 'remove old requests', log }, directory, async (days, closing) => {
    const remove = rowRemover(database, closing);
    for (const [organizationId, kept] of Object.entries(days)) {
      const before = new Date(clock() - kept * DAY_MS);
      await remove('requests', 'organization_id = $1 and closed_at < $2', [organizationId, before]);
    }
    // Sealed data is kept for an hour after its request closes, in case a run that was restored from
    // a backup asks for the outcome again.
    await database.query(
      `update requests set inside = inside::jsonb - 'sealedData' - 'sealedOutcome'
       where organization_id = any($1) and closed_at between $2::timestamptz - interval '7 days' and $2
         and inside::text like '%"sealedData"%'`,
      [Object.keys(days), new Date(clock() - 3_600_000)],
    );
    await remove('ended_runs', 'ended_at < $1', [new Date(clock() - DAY_MS)]);
  });
}
