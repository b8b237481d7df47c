import { isUnavailable } from '@penstock/api';
import type { ServiceContext } from '../server/service';
import type { Delivery } from './consumer';

/**
 * Handles a batch's events side by side. An outage brings the batch again. An event that cannot be
 * read is passed over, or it would hold the stream back for ever.
 */
export function eachReadable<Item extends { subject: string } = Delivery>(
  { log }: ServiceContext,
  handle: (delivery: Item) => Promise<void>,
) {
  const handleOne = (delivery: Item) =>
    handle(delivery).catch((error: unknown) => {
      if (isUnavailable(error)) throw error;
      // The error may quote the payload.
      log.error({ subject: delivery.subject }, 'Passed over an event that cannot be read');
    });
  return async (batch: Item[]) => {
    await Promise.all(batch.map(handleOne));
  };
}
