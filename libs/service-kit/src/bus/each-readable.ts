import { isUnavailable } from '@penstock/api';
import type { ServiceContext } from '../server/service';
import { consumerSpanOf, errorTypeOf, markFailed } from '../telemetry/conventions';
import type { Delivery } from './consumer';

type Arrival = Pick<Delivery, 'subject' | 'trace'>;

/**
 * Handles a batch's events side by side. An outage brings the batch again. An event that cannot be
 * read is passed over, or it would hold the stream back for ever.
 */
export function eachReadable<Item extends Arrival = Delivery>(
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

/**
 * Like `eachReadable`, with a span for each event. The work that an event starts outlives that
 * span, which a crash can lose, so that work is the span's sibling in the trace and not its child.
 */
export function followEach<Item extends Arrival = Delivery>(
  context: ServiceContext,
  handle: (delivery: Item) => Promise<void>,
) {
  return eachReadable(context, async (delivery: Item) => {
    const { name, ...options } = consumerSpanOf('follow', delivery.subject);
    const span = context.tracer.startSpan(name, options, delivery.trace);
    try {
      await handle(delivery);
    } catch (error) {
      markFailed(span, errorTypeOf(error));
      throw error;
    } finally {
      span.end();
    }
  });
}
