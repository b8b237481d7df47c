import {
  alreadyExists,
  ChannelService,
  failedPrecondition,
  fields,
  invalidField,
  notFound,
  NOTIFIER_CHANGED_EVENT,
  plainSurface,
  surfaceLabel,
  timestampOf,
  type SetChannelRequest,
} from '@penstock/api';
import { surfaceSchema } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import {
  changeMadeEvent,
  checked,
  derivedId,
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Database,
  type MemberCall,
  type Outbox,
  type ServiceContext,
} from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { checkChannel } from '../channels/check';
import { LEVELS, reachOf, type Channel, type ChannelStore, type Reach } from '../channels/store';
import { channelEtag, statusEtag, updatedChannel } from '../channels/updates';
import { routeOf } from '../deliveries/routing';
import { PROVIDERS } from '../providers/catalog';
import type { Fault } from '../providers/fault';
import type { Wire } from '../providers/wire';
import { resetAccount } from '../telegram-account/limits';
import type { SignIns } from '../telegram-account/sign-ins';

const MOST_CHANNELS = 100;

const nameRule = z.object({ name: fields.key });

const statusRule = z.object({ surface: surfaceSchema.optional(), level: oneOf('level', LEVELS) });

interface Made {
  action: string;
  target: string;
  detail?: JsonObject;
}

interface ChannelsApiDependencies {
  database: Database;
  outbox: Outbox;
  channels: ChannelStore;
  wire: Wire;
  signIns: SignIns;
  publicUrl: string;
  onChange: () => void;
}

export function channelHandlers({ clock }: ServiceContext, deps: ChannelsApiDependencies) {
  const { database, outbox, channels, wire, signIns, publicUrl } = deps;

  /**
   * An organization's changes take turns on its row, and each commits with the audit event that its
   * work gives. Gives what there is afterwards.
   */
  async function commit(
    call: MemberCall,
    work: (sql: EntityManager, reach: Reach) => Promise<Made>,
  ): Promise<Reach> {
    const { organizationId } = call.caller;
    const now = new Date(clock());
    const { publish, after } = await database.transaction(async (sql) => {
      await sql.query(
        'insert into organizations (id) values ($1) on conflict (id) do update set id = $1',
        [organizationId],
      );
      const made = await work(sql, await reachOf(sql, organizationId));
      await sql.query(
        `update organizations set followed_since = (
           select coalesce(followed_since, $2)
           where status_surface is not null or exists (select from channels where organization_id = $1)
         ) where id = $1`,
        [organizationId, now],
      );
      const event = changeMadeEvent(NOTIFIER_CHANGED_EVENT, call, now, { organizationId, ...made });
      return {
        publish: await outbox.add(sql, [{ event, trace: call.trace }]),
        after: await reachOf(sql, organizationId),
      };
    });
    publish();
    deps.onChange();
    return after;
  }

  async function wholeOf(request: SetChannelRequest, organizationId: string) {
    if (!request.updateMask?.paths.length) return request;
    const name = request.channel?.name ?? '';
    const stored = await channels.open(channelId(organizationId, name));
    if (!stored) throw notFound('channel', name);
    return updatedChannel(request, stored);
  }

  function toMessage(channel: Channel) {
    const { id, name, kind, url, from, receive, oauth, botId, updatedAt } = channel;
    const isCalled = kind === 'slack' || receive === 'webhook';
    const callbackUrl = isCalled ? `${publicUrl}/channels/${kind}/${id}` : '';
    return {
      name,
      kind,
      url,
      from,
      receive,
      oauth,
      botId,
      username: channel.botName,
      callbackUrl,
      updatedAt: timestampOf(updatedAt),
      etag: channelEtag(channel),
    };
  }

  return memberService(ChannelService, {
    async setChannel(sent, call) {
      const { organizationId } = call.caller;
      const request = await wholeOf(sent, organizationId);
      const given = checkChannel(request, publicUrl);
      const { name, kind } = given;
      const id = channelId(organizationId, name);
      const channel = { ...given, id, organizationId, botId: '', updatedAt: new Date(clock()) };
      const requireFit = (reach: Reach) => {
        const former = reach.channels.find((each) => each.id === id);
        if (former && sent.createOnly) throw alreadyExists('channel name', name);
        requireEtag(request.channel?.etag, former && { etag: channelEtag(former) });
        requireRoomFor(channel, reach);
      };
      // Greeting a bot points its updates here, so it must not be one that is then refused.
      requireFit(await channels.reachOf(organizationId));
      const provider = await PROVIDERS[kind].load();
      const bot = await provider
        .greet({ channel, wire }, toMessage(channel).callbackUrl)
        .catch(({ message }: Fault) => {
          throw failedPrecondition(`The channel does not work, and was not stored. ${message}.`);
        });

      await commit(call, async (sql, reach) => {
        requireFit(reach);
        await channels.save(sql, { ...channel, ...bot });
        return { action: 'channel.set', target: name, detail: { kind } };
      });
      const isMade = kind === 'webhook' && !request.secret;
      return { channel: toMessage({ ...channel, ...bot }), secret: isMade ? channel.secret : '' };
    },

    async startTelegramSignIn(request, { caller: { organizationId } }) {
      const { name } = checked(nameRule, request);
      const reach = await channels.reachOf(organizationId);
      requireRoomFor({ name, kind: 'telegram-account', botId: '', secret: '' }, reach);
      const place = { id: channelId(organizationId, name), organizationId, name };
      return { codeSentBy: await signIns.start(place, request) };
    },

    async finishTelegramSignIn(request, call) {
      const { organizationId } = call.caller;
      const { name } = checked(nameRule, request);
      const place = { id: channelId(organizationId, name), organizationId, name };
      const kind = 'telegram-account' as const;
      const before = await channels.reachOf(organizationId);
      const account = await signIns.finish(place, request, (botId) =>
        requireRoomFor({ name, kind, botId, secret: '' }, before),
      );
      const unused = { from: '', receive: '', signingSecret: '' };
      const channel = { ...place, ...account, ...unused, kind, updatedAt: new Date(clock()) };
      await commit(call, async (sql, reach) => {
        requireRoomFor(channel, reach);
        await channels.save(sql, channel);
        await resetAccount(sql, channel.id);
        return { action: 'channel.set', target: name, detail: { kind } };
      });
      return { channel: toMessage(channel) };
    },

    async listChannels(request, { caller }) {
      const { size, after = '' } = readPage(request);
      const rest = (await channels.reachOf(caller.organizationId)).channels
        .filter(({ name }) => name > after)
        .toSorted((one, other) => (one.name < other.name ? -1 : 1));
      const { items, nextPageToken } = pageOf(rest, size, ({ name }) => name);
      return { channels: items.map(toMessage), nextPageToken };
    },

    async deleteChannel({ name }, call) {
      await commit(call, async (sql, reach) => {
        const channel = reach.channels.find((each) => each.name === name);
        if (!channel) throw notFound('channel', name);
        await sql.query('delete from channels where id = $1', [channel.id]);
        return { action: 'channel.deleted', target: name };
      });
      return {};
    },

    async getStatusSurface(_, { caller: { organizationId } }) {
      return { status: statusOf(organizationId, await channels.reachOf(organizationId)) };
    },

    async setStatusSurface({ status, updateMask }, call) {
      const { organizationId } = call.caller;
      const covers = maskedFields(updateMask, { surface: true, level: true });
      const after = await commit(call, async (sql, reach) => {
        requireEtag(status?.etag, { etag: statusEtag(organizationId, reach) });
        const { surface, level } = checked(statusRule, {
          surface: covers('surface') ? plainSurface(status?.surface) : reach.statusSurface,
          level: covers('level') ? status?.level || 'failures' : reach.level,
        });
        const target = surface ? surfaceLabel(surface) : 'none';
        const isReached = !surface || routeOf({ ...reach, statusSurface: undefined }, surface);
        if (covers('surface') && !isReached) {
          throw invalidField('surface', `No channel reaches ${target}. Set one first.`);
        }
        await sql.query('update organizations set status_surface = $2, level = $3 where id = $1', [
          organizationId,
          surface ? JSON.stringify(surface) : null,
          level,
        ]);
        return { action: 'status-surface.set', target, detail: { level } };
      });
      return { status: statusOf(organizationId, after) };
    },
  });
}

function channelId(organizationId: string, name: string): string {
  return derivedId(organizationId, `channel ${name}`);
}

function statusOf(organizationId: string, reach: Reach) {
  const { statusSurface: surface, level } = reach;
  return { surface, level, etag: statusEtag(organizationId, reach) };
}

/** A Slack or mail surface names no channel, so there is one of each. */
function requireRoomFor(
  { name, kind, botId, secret }: Pick<Channel, 'name' | 'kind' | 'botId'> & { secret: string },
  reach: Reach,
): void {
  const others = reach.channels.filter((each) => each.name !== name);
  const former = reach.channels.find((each) => each.name === name && each.kind !== kind);
  if (former) throw failedPrecondition(`"${name}" is a ${former.kind} channel. Delete it first.`);
  const isSame = (other: Channel) => {
    if (kind === 'telegram') return secret.startsWith(`${other.botId}:`);
    return kind === 'telegram-account' ? botId === other.botId : kind !== 'webhook';
  };
  const rival = others.find((each) => each.kind === kind && isSame(each));
  if (rival) throw failedPrecondition(`"${rival.name}" is that ${kind} channel already.`);
  if (others.length >= MOST_CHANNELS) {
    throw failedPrecondition(`There can be no more than ${MOST_CHANNELS} channels.`);
  }
}
