import { timestampDate } from '@bufbuild/protobuf/wkt';
import { REQUEST_EVENTS } from '@penstock/api';
import {
  firstIdAt,
  traceFrom,
  type Bus,
  type Database,
  type Loop,
  type Outbox,
  type ServiceContext,
  type TracedEvent,
} from '@penstock/service-kit';
import { republishOnNewStream } from '@penstock/service-kit/bus/republishing';
import { eventOf } from './book';
import { selectRequests, type Stored } from './store';

const BATCH_REQUESTS = 100;

interface RepublishingDependencies {
  database: Database;
  bus: Bus;
  outbox: Outbox;
}

/** Tells a new stream of the requests that opened or closed just before the old one was lost. */
export function startRepublishing(
  context: ServiceContext,
  { database, bus, outbox }: RepublishingDependencies,
): Loop {
  async function republish(since: Date, closing: AbortSignal): Promise<void> {
    const changed = await database.query<{ id: string }>(
      'select id from requests where id >= $1 or closed_at >= $2 order by id',
      [firstIdAt(since.getTime()), since],
    );
    for (let start = 0; start < changed.length; start += BATCH_REQUESTS) {
      closing.throwIfAborted();
      const ids = changed.slice(start, start + BATCH_REQUESTS).map(({ id }) => id);
      const publish = await database.use(async (sql) => {
        const batch = await selectRequests(sql, 'id = any($1) order by id', [ids]);
        return outbox.add(sql, batch.flatMap(eventsOf));
      });
      publish();
    }
  }
  return republishOnNewStream(context, { bus, database, republish });
}

/** The event that closed a request or, while it is open, the one that opened it. */
function eventsOf(stored: Stored): TracedEvent[] {
  const { request, inside } = stored;
  const { closedAt, createdAt } = request;
  const at = closedAt ?? createdAt;
  if (!at) return [];
  const type = closedAt ? REQUEST_EVENTS.responded : REQUEST_EVENTS.requested;
  const told = closedAt ? stored : { ...stored, request: { ...request, revision: 1 } };
  const trace = traceFrom((name) => inside.trace[name]);
  return [{ event: eventOf(told, type, timestampDate(at)), trace }];
}
