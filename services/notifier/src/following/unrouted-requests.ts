import { fromBinary } from '@bufbuild/protobuf';
import { EventSchema, isoOf, REQUEST_EVENTS, type DeskService } from '@penstock/api';
import {
  consumeEvents,
  eachReadable,
  type Bus,
  type Database,
  type Delivery,
  type Peer,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Reach } from '../channels/store';
import type { Post } from '../deliveries/post';
import { isForOwners, missedByAll, missedLetter, type TracedRequest } from './missed-requests';
import type { RequestCards } from './request-cards';

interface UnroutedRequestsDependencies {
  bus: Bus;
  database: Database;
  hitl: Peer<typeof DeskService>;
  post: Post;
  requestCards: RequestCards;
}

type OpenedRequest = TracedRequest & { subject: string; openedAt: string | null };

const NO_CHANNELS: Reach = { channels: [], statusSurface: undefined, level: 'none' };
/** This keeps one insert far below Postgres's limit of 65,535 parameters. */
const REQUESTS_AT_ONCE = 500;

/**
 * Logs the approval requests that opened while their organization had no channel and no status
 * surface. `Following` never sees those.
 */
export function logUnroutedRequests(context: ServiceContext, deps: UnroutedRequestsDependencies) {
  const { bus, database, hitl, post, requestCards } = deps;
  const logForOwners = eachReadable(context, (request: OpenedRequest) =>
    requestCards.show(NO_CHANNELS, { ...request, isReminder: false }),
  );

  async function log(opened: OpenedRequest[]): Promise<void> {
    const unseen = await notFollowed(database, opened);
    if (unseen.length === 0) return;
    const organizationIds = Object.fromEntries(
      unseen.map((each) => [each.id, each.organizationId]),
    );
    const { summaries } = await hitl(undefined, (desk, options) =>
      desk.summarizeRequests({ organizationIds }, options),
    );
    const letters = [];
    for (const request of unseen) {
      const summary = summaries[request.id];
      if (isForOwners(summary)) await logForOwners([request]);
      else if (summary) letters.push(missedLetter(request, summary, missedByAll(NO_CHANNELS)));
    }
    await post.log(letters);
  }

  return consumeEvents(context, bus, {
    name: 'unrouted-requests',
    only: { type: REQUEST_EVENTS.requested },
    isReady: () => database.isOpen,
    async handle(batch) {
      const opened = await readOpened(context, batch);
      while (opened.length > 0) await log(opened.splice(0, REQUESTS_AT_ONCE));
    },
  });
}

async function readOpened(context: ServiceContext, batch: Delivery[]): Promise<OpenedRequest[]> {
  const opened: OpenedRequest[] = [];
  await eachReadable(context, async ({ subject, payload, trace }: Delivery) => {
    const { organizationId, occurredAt, detail } = fromBinary(EventSchema, payload);
    if (detail.case !== 'requestChanged') return;
    const id = detail.value.requestId;
    opened.push({ organizationId, id, trace, subject, openedAt: isoOf(occurredAt) });
  })(batch);
  return opened;
}

/** Leaves out the requests that `Following` sees, and those that have been shown since they opened. */
async function notFollowed(database: Database, opened: OpenedRequest[]): Promise<OpenedRequest[]> {
  const rows = await database.query<{ id: string }>(
    `select id from unnest($1::uuid[], $2::uuid[], $3::timestamptz[]) as opened (id, organization_id, at)
     where not exists (select from organizations where id = opened.organization_id and followed_since <= at)
       and not exists (select from deliveries where request_id = opened.id and lane is not null)`,
    [
      opened.map(({ id }) => id),
      opened.map(({ organizationId }) => organizationId),
      opened.map(({ openedAt }) => openedAt),
    ],
  );
  const ids = new Set(rows.map(({ id }) => id));
  return opened.filter(({ id }) => ids.has(id));
}
