import {
  isNotFound,
  memberActor,
  specOf,
  surfaceDocument,
  type DescribeRequestResponse,
  type DeskService,
  type Recipient,
  type Request,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import { traceFrom, type Database, type Job, type Peer } from '@penstock/service-kit';
import type { ChannelStore, Reach } from '../channels/store';
import { ownerRoutes } from '../deliveries/owners';
import type { Post } from '../deliveries/post';
import { addressesOf, routesOf, type Route } from '../deliveries/routing';
import { selectDeliveries, type Delivery } from '../deliveries/store';
import { PROVIDERS } from '../providers/catalog';
import { addressOf } from '../providers/provider';
import { isForOwners, missedByAll, missedLetter, type TracedRequest } from './missed-requests';
import { requestContent, type Occasion } from './request-content';

interface RequestCardsDependencies {
  database: Database;
  channels: ChannelStore;
  post: Post;
  publicUrl: string;
  hitl: Peer<typeof DeskService>;
}

interface RequestUpdate extends TracedRequest {
  isReminder: boolean;
}

/**
 * Shows a request wherever it belongs, as it is now. Each place and occasion has one key, so an
 * event that comes twice or late sends nothing twice.
 */
export class RequestCards {
  constructor(private readonly deps: RequestCardsDependencies) {}

  /** Runs after a card has failed for good. If all have, the status surface gets the request. */
  async showRefused({ headers }: Job): Promise<void> {
    const { organizationId = '', requestId: id = '' } = headers;
    const update = {
      organizationId,
      id,
      isReminder: false,
      trace: traceFrom((name) => headers[name]),
    };
    await this.show(await this.deps.channels.reachOf(organizationId), update);
  }

  async show(
    reach: Reach,
    { organizationId, id, isReminder, trace }: RequestUpdate,
  ): Promise<void> {
    const { database, post, hitl, publicUrl } = this.deps;
    const statusAddress = reach.statusSurface ? addressOf(reach.statusSurface) : '';
    const described = await hitl(trace, (desk, options) =>
      desk.describeRequest({ organizationId, id, statusAddress }, options),
    ).catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
    });
    const request = described?.request;
    if (!request) return;
    const { recipients } = described;
    const isOpen = request.status === 'PENDING';
    const consoleUrl = `${publicUrl}/console/inbox/${id}?organization=${organizationId}`;

    const put = (to: Route, occasion: Occasion) => {
      const reader = readerAt(to.surface, recipients);
      const first = `request/${id}/${to.destination}/asked`;
      return post.put({
        organizationId,
        key: `request/${id}/${to.destination}/${occasion}`,
        kind: 'request',
        to,
        content: {
          ...requestContent(request, {
            kind: to.channel.kind,
            occasion,
            reader,
            first,
            consoleUrl,
          }),
          ...threadAt(to.surface, request),
        },
        revision: request.revision,
        isLive: isOpen,
        runId: request.runId,
        requestId: id,
        trace,
      });
    };

    const shown = await database.use((sql) => selectDeliveries(sql, 'request_id = $1', [id]));
    for (const delivery of shown) {
      const to = routeTaken(reach, delivery);
      const occasion = (['asked', 'reminded'] as const).find((each) => delivery.key.endsWith(each));
      if (!to || !occasion) continue;
      await put(to, occasion);
      if (occasion !== 'asked') continue;
      // What cannot be edited is told of the end in a message of its own.
      if (!isOpen && !PROVIDERS[to.surface.kind].canEdit) await put(to, 'closed');
      const reader = readerAt(to.surface, recipients);
      if (isOpen && isReminder && !hasVoted(request, reader)) await put(to, 'reminded');
    }
    const routes = routesOf(reach, surfacesOf(reach, described, request, shown));
    // It waits in the inbox, and the log of messages shows who has not been told.
    const isUntold = routes.length === 0 && shown.length === 0;
    const summary = { title: specOf(request).title, runId: request.runId };
    for (const missed of isOpen ? missedBy(reach, described, isUntold) : []) {
      await post.log([missedLetter({ organizationId, id, trace }, summary, missed)]);
    }
    for (const to of routes) {
      if (shown.some(({ destination }) => destination === to.destination)) continue;
      if (isOpen) await put(to, 'asked');
      // A program wants to hear of it, however soon it has closed.
      else if (to.surface.kind === 'webhook') await put(to, 'closed');
    }
  }
}

/** The status surface gets what would reach nobody else. */
function surfacesOf(
  reach: Reach,
  { recipients }: DescribeRequestResponse,
  request: Request,
  shown: Delivery[],
) {
  const own = recipients.flatMap(({ member, isWrittenTo }) =>
    isWrittenTo ? addressesOf(member) : [],
  );
  const all = [...specOf(request).surfaces.map(surfaceDocument), ...own];
  const isRefused = ({ destination }: Route) =>
    shown.some(
      (each) =>
        each.destination === destination && each.status === 'FAILED' && each.refs.length === 0,
    );
  return routesOf(reach, all).every(isRefused) ? [reach.statusSurface] : all;
}

/** The owners whom a request is for and does not reach, or else an entry if it reaches nobody. */
function missedBy(
  reach: Reach,
  { request, recipients }: DescribeRequestResponse,
  isUntold: boolean,
) {
  const owners = isForOwners(request?.spec) ? ownerRoutes(reach, recipients) : [];
  const missed = owners.flatMap(({ name, to }) =>
    to.channel ? [] : { name: `unrouted/${name}`, to },
  );
  if (missed.length > 0 || !isUntold) return missed;
  return [missedByAll(reach)];
}

/** The member whose own address a surface is. Nobody else reads what goes there. */
function readerAt(surface: SurfaceDocument, recipients: Recipient[]): Recipient | undefined {
  const isIt = (own: SurfaceDocument) =>
    own.kind === surface.kind && addressOf(own) === addressOf(surface);
  return recipients.find(({ member }) => addressesOf(member).some(isIt));
}

/** A chat's agent asks where it was spoken to. */
function threadAt(surface: SurfaceDocument, request: Request) {
  const {
    thread,
    surfaces: [own],
  } = specOf(request);
  const isThere = own && addressOf(surfaceDocument(own)) === addressOf(surface);
  return isThere && thread?.messageId
    ? { thread: { id: thread.id, messageId: thread.messageId } }
    : {};
}

function hasVoted({ votes }: Request, reader: Recipient | undefined): boolean {
  return votes.some(({ by }) => by === memberActor(reader?.member?.email ?? ''));
}

/** A card stays with the bot that sent it, whichever is the default by now. */
function routeTaken(
  reach: Reach,
  { surface, channelId, destination }: Delivery,
): Route | undefined {
  const channel = reach.channels.find(({ id }) => id === channelId);
  return surface && channel && destination ? { surface, channel, destination } : undefined;
}
