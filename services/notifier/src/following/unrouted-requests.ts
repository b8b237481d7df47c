import { fromBinary } from '@bufbuild/protobuf';
import { EventSchema, isoOf, REQUEST_EVENTS } from '@penstock/api';
import {
  consumeEvents,
  followEach,
  type Bus,
  type Database,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Reach } from '../channels/store';
import type { RequestCards } from './request-cards';

const NO_CHANNELS: Reach = { channels: [], statusSurface: undefined, level: 'none' };

/**
 * Logs the approval requests that opened while their organization had no channel and no status
 * surface. `Following` never sees those.
 */
export function logUnroutedRequests(
  context: ServiceContext,
  { bus, database }: { bus: Bus; database: Database },
  requestCards: RequestCards,
) {
  const log = followEach(context, async ({ payload, trace }) => {
    const { organizationId, occurredAt, detail } = fromBinary(EventSchema, payload);
    if (detail.case !== 'requestChanged') return;
    const followed = await database.query(
      'select from organizations where id = $1 and followed_since <= $2',
      [organizationId, isoOf(occurredAt)],
    );
    if (followed.length > 0) return;
    const id = detail.value.requestId;
    await requestCards.show(NO_CHANNELS, { organizationId, id, isReminder: false, trace });
  });
  return consumeEvents(context, bus, {
    name: 'unrouted-requests',
    only: { type: REQUEST_EVENTS.requested },
    isReady: () => database.isOpen,
    async handle(batch) {
      // One at a time, so that a burst of requests leaves connections free for deliveries.
      for (const each of batch) await log([each]);
    },
  });
}
