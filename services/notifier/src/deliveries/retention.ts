import {
  firstIdAt,
  rangeRemover,
  repeatSweep,
  rowRemover,
  type Database,
  type Directory,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';

const DAY_MS = 86_400_000;
/** This is as long as the stream can hold the event that a start's form has closed. */
const CHAT_START_DAYS = 30;

/**
 * Removes old deliveries, but none that waits to be sent or may yet be edited. A request's card
 * whose channel has been deleted is removed too, since nothing would ever mark it as closed.
 */
export function startRetention(
  { log, clock }: ServiceContext,
  { database, directory }: { database: Database; directory: Directory },
): Loop {
  return repeatSweep({ task: 'remove old messages', log }, directory, async (days, closing) => {
    const remove = rowRemover(database, closing);
    const removeIn = rangeRemover(database, closing);
    const ago = (count: number) => new Date(clock() - count * DAY_MS);
    for (const [organizationId, kept] of Object.entries(days)) {
      const range = { organizationId, before: firstIdAt(ago(kept).getTime()) };
      await removeIn(
        { ...range, table: 'cards', key: 'run_id' },
        'touched_at < $1 and due_at is null',
        [ago(kept)],
      );
      await removeIn(
        { ...range, table: 'deliveries', key: 'id' },
        `status <> 'QUEUED'
         and not (is_live and channel_id in (select id from channels))
         and not (kind = 'card' and exists (select from cards where run_id = deliveries.run_id))`,
      );
    }
    await remove('lanes', 'not has_work and due_at < $1', [ago(1)]);
    await remove('chat_starts', 'request_id < $1', [firstIdAt(ago(CHAT_START_DAYS).getTime())]);
    await remove('telegram_sign_ins', 'expires_at < $1', [ago(0)]);
    await remove('alerts', 'opened_at < $1', [ago(1)]);
    await remove('alerted', 'at < $1', [ago(1)]);
  });
}
