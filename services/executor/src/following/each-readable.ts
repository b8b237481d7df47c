import { isUnavailable } from '@penstock/api';
import type { Delivery, ServiceContext } from '@penstock/service-kit';

/**
 * Handles a batch's events side by side. An outage brings the batch again. An event that cannot be
 * read is passed over, or it would hold the stream back for ever.
 */
export function eachReadable(
  { log }: ServiceContext,
  handle: (delivery: Delivery) => Promise<void>,
) {
  const handleOne = (delivery: Delivery) =>
    handle(delivery).catch((error: unknown) => {
      if (isUnavailable(error)) throw error;
      // The error may quote the payload.
      log.error({ subject: delivery.subject }, 'Passed over an event that cannot be read');
    });
  return async (batch: Delivery[]) => {
    await Promise.all(batch.map(handleOne));
  };
}
