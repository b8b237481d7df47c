import {
  firstIdAt,
  repeatSweep,
  rowRemover,
  type Database,
  type Directory,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';

const DAY_MS = 86_400_000;

/** Removes old deliveries, but none that waits to be sent or belongs to something still open. */
export function startRetention(
  { log, clock }: ServiceContext,
  { database, directory }: { database: Database; directory: Directory },
): Loop {
  return repeatSweep({ task: 'remove old messages', log }, directory, async (days, closing) => {
    const remove = rowRemover(database, closing);
    const ago = (count: number) => new Date(clock() - count * DAY_MS);
    for (const [organizationId, kept] of Object.entries(days)) {
      await remove(
        'cards',
        'organization_id = $1 and touched_at < $2 and due_at is null',
        [organizationId, ago(kept)],
        'run_id',
      );
      await remove(
        'deliveries',
        `organization_id = $1 and id < $2 and status <> 'QUEUED' and not is_live
         and not exists (select from cards where kind = 'card' and run_id = deliveries.run_id)`,
        [organizationId, firstIdAt(ago(kept).getTime())],
      );
    }
    await remove('lanes', 'not has_work and due_at < $1', [ago(1)]);
    await remove('alerts', 'opened_at < $1', [ago(1)]);
    await remove('alerted', 'at < $1', [ago(1)]);
  });
}
