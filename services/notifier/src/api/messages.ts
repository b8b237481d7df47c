import { create, toJson } from '@bufbuild/protobuf';
import {
  fields,
  invalidField,
  MessageService,
  notFound,
  NOTIFIER_CHANGED_EVENT,
  OutgoingMessageSchema,
  plainRefs,
  PostService,
  timestampOf,
  type OutgoingMessage,
  type Thread,
} from '@penstock/api';
import { messageOptionsSchema, reachSchema } from '@penstock/graph';
import { isJsonObject } from '@penstock/json';
import {
  changeMadeEvent,
  checked,
  filtering,
  memberService,
  pageOf,
  readPage,
  rpcService,
  type Database,
  type Directory,
  type Outbox,
  type ResolvePeople,
  type ServiceContext,
} from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import { validate as isUuid, v7 as uuid } from 'uuid';
import { z } from 'zod';
import { requireKnownContext, setBinding } from '../agent/bindings';
import type { ChannelStore, Reach } from '../channels/store';
import { eraseMessages } from '../deliveries/erasure';
import { ownerRoutes } from '../deliveries/owners';
import type { Letter, Post } from '../deliveries/post';
import { botOf, routeOf } from '../deliveries/routing';
import { contentOf, DELIVERY_STATUSES, selectDeliveries, type Delivery } from '../deliveries/store';
import type { AccountLimits, Limit } from '../telegram-account/limits';
import { parseText } from '../text/parse';
import { plainText } from '../text/spans';
import { startLinkOf } from './start-links';

const rules = {
  send: z.object({ idempotencyKey: fields.line(200) }),
  about: z.object({ about: reachSchema }),
  to: z.object({ to: z.literal(['', 'owner'], 'This must be "owner", or empty.').optional() }),
  list: z.object({
    status: oneOf('status', DELIVERY_STATUSES).optional(),
    runId: z.uuid("A run's id is a UUID.").optional(),
  }),
};

interface MessagesApiDependencies {
  database: Database;
  directory: Directory;
  channels: ChannelStore;
  post: Post;
  outbox: Outbox;
  limits: AccountLimits;
  resolvePeople: ResolvePeople;
}

export function messageHandlers({ clock }: ServiceContext, deps: MessagesApiDependencies) {
  const { database, directory, channels, post, outbox, resolvePeople, limits } = deps;

  async function send(
    message: OutgoingMessage | undefined,
    origin: Pick<Letter, 'organizationId' | 'key' | 'runId' | 'trace'>,
    thread?: Thread,
  ) {
    const { to: audience } = checked(rules.to, { to: message?.to });
    const { text, parseMode, surface: named, chatId, buttons, file } = optionsOf(message);
    const spans = parseText(text, parseMode);
    if (plainText(spans).trim() === '') {
      throw invalidField('text', 'This has only markup, and no text to show.');
    }
    const reach = await channels.reachOf(origin.organizationId);
    const { about } = checked(rules.about, { about: plainRefs(message?.about ?? []) });
    const content = {
      spans,
      ...(buttons && { buttons }),
      ...(file && { fileName: file.name }),
      ...(file?.voice && { isVoice: true }),
      ...((thread || about.length > 0) && { about }),
      ...(thread?.messageId && { thread: { id: thread.id, messageId: thread.messageId } }),
    };
    const attachment = file && Buffer.from(file.base64, 'base64');
    const letter = { ...origin, kind: 'message', content, attachment } as const;
    if (audience === 'owner' && !named && !chatId) return sendToOwners(reach, letter);
    const surface = named ?? (chatId ? { kind: 'telegram' as const, chatId } : reach.statusSurface);
    const to = (surface && routeOf(reach, surface)) ?? { surface };
    const delivery = await post.put({ ...letter, to });
    return delivery && toMessage(delivery);
  }

  /** Each address has a key of its own, so a retry queues only what is still missing. */
  async function sendToOwners(reach: Reach, letter: Omit<Letter, 'to'>) {
    const { people } = await resolvePeople(letter.organizationId, letter.trace);
    let first: Delivery | undefined;
    for (const { name, to } of ownerRoutes(reach, people)) {
      const delivery = await post.put({ ...letter, key: `owner/${name}/${letter.key}`, to });
      first ??= delivery;
    }
    return first && toMessage(first);
  }

  async function telegramStatus(organizationId: string, account: string) {
    const bot = botOf(await channels.reachOf(organizationId), account);
    if (!bot) throw notFound('Telegram bot', account || 'for the organization');
    const limit = await (bot.kind === 'telegram-account' ? limits.read(bot.id) : botLimit(bot.id));
    if (!limit) return { status: { status: 'ok' } };
    return {
      status: {
        status: 'limited',
        reason: limit.reason,
        since: timestampOf(limit.since),
        until: timestampOf(limit.until),
        lastCheck: timestampOf(limit.lastCheck),
        nextCheckAt: timestampOf(limit.nextCheckAt),
      },
    };
  }

  /** Nothing checks a bot's limit. It ends at the time that Telegram has named. */
  async function botLimit(channelId: string): Promise<Limit | undefined> {
    const [limit] = await database.query<Limit>(
      `select 'FLOOD_WAIT' as reason, limited_since as since, limited_until as until,
         limited_since as "lastCheck", limited_until as "nextCheckAt"
       from channels where id = $1 and limited_until > $2`,
      [channelId, new Date(clock())],
    );
    return limit;
  }

  const forUsers = memberService(MessageService, {
    async sendMessage(request, { caller: { organizationId }, trace }) {
      const key = `key/${checked(rules.send, request).idempotencyKey || uuid()}`;
      return { delivery: await send(request.message, { organizationId, key, trace }) };
    },

    async listDeliveries(request, { caller }) {
      const page = readPage(request, isUuid);
      const { status, runId } = checked(rules.list, {
        status: request.status || undefined,
        runId: request.runId || undefined,
      });
      const { conditions, values } = filtering([
        ['organization_id =', caller.organizationId],
        ['status =', status],
        ['run_id =', runId],
        ['kind <>', caller.permissions.includes('request:read') ? undefined : 'request'],
        ['id <', page.after],
      ]);
      const rows = await database.use((sql) =>
        selectDeliveries(sql, `${conditions} order by id desc limit ${page.limit}`, values),
      );
      const { items, nextPageToken } = pageOf(rows, page.size, ({ id }) => id);
      return { deliveries: items.map(toMessage), nextPageToken };
    },

    getTelegramStatus: ({ account }, { caller }) => telegramStatus(caller.organizationId, account),

    async getTelegramStartLink(request, call) {
      const pipeline = await directory.pipeline(call, request.pipeline);
      return { url: startLinkOf(await channels.reachOf(call.caller.organizationId), pipeline) };
    },

    async setBinding(request, call) {
      const { organizationId } = call.caller;
      if (!request.remove) await requireKnownContext(directory, call, request.binding);
      const { context: target, ...detail } = await setBinding(database, organizationId, request);
      const action = request.remove ? 'context.unbound' : 'context.bound';
      const made = { organizationId, action, target, detail };
      const event = changeMadeEvent(NOTIFIER_CHANGED_EVENT, call, new Date(clock()), made);
      await outbox.send([{ event, trace: call.trace }]);
      return {};
    },
  });

  const forRuns = rpcService(PostService, {
    eraseMessages: async ({ organizationId, runIds }) => ({
      removed: await eraseMessages(database, organizationId, runIds),
    }),

    async sendOnBehalf({ organizationId, message, key, runId, thread }, { trace }) {
      return { id: (await send(message, { organizationId, key, runId, trace }, thread))?.id };
    },
    async bindOnBehalf(request) {
      await setBinding(database, request.organizationId, request);
      return {};
    },
    readTelegramStatus: ({ organizationId, account }) => telegramStatus(organizationId, account),
  });
  return [forUsers, forRuns];
}

function optionsOf(message = create(OutgoingMessageSchema)) {
  const given = toJson(OutgoingMessageSchema, message);
  const rows = message.buttons.map(({ buttons }) =>
    buttons.map(({ kind, text, url }) => ({ kind, text, url })),
  );
  return checked(messageOptionsSchema, { ...(isJsonObject(given) && given), buttons: rows });
}

function toMessage(delivery: Delivery) {
  const { id, kind, surface, status, runId, requestId, attempts, error } = delivery;
  return {
    id,
    kind,
    surface: surface ?? undefined,
    status,
    text: plainText(contentOf(delivery).spans, { withUrls: true }).toWellFormed(),
    runId: runId ?? '',
    requestId: requestId ?? '',
    attempts,
    error,
    createdAt: timestampOf(delivery.createdAt),
    sentAt: timestampOf(delivery.sentAt),
  };
}
