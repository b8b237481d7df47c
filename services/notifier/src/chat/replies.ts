import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '@penstock/service-kit';
import { selectDeliveries, type Delivery } from '../deliveries/store';

const LOOKS = 10;
const PAUSE_MS = 100;

/**
 * The delivery that a provider knows by this name, if it takes replies. One can come before the
 * name has been stored, so while the channel is sending, this looks again for a second.
 */
export async function repliedTo(
  database: Database,
  channelId: string,
  ref: string,
): Promise<Delivery | undefined> {
  const takesReplies = '(request_id is not null or is_heard)';
  for (let looks = 1; ; looks++) {
    const sending = await database.query(
      'select from lanes where has_work and holder is not null and starts_with(id, $1) limit 1',
      [channelId],
    );
    const [found] = await database.use((sql) =>
      selectDeliveries(sql, `${takesReplies} and refs @> array[$2] and channel_id = $1`, [
        channelId,
        ref,
      ]),
    );
    if (found || sending.length === 0 || looks === LOOKS) return found;
    await sleep(PAUSE_MS);
  }
}
