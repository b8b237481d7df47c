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
    await remove('ended_runs', 'ended_at < $1', [new Date(clock() - DAY_MS)]);
  });
}
