import { create } from '@bufbuild/protobuf';
import {
  CHAT_HEARD_EVENT,
  EventSchema,
  permissionDenied,
  timestampOf,
  type ChatHeard,
} from '@penstock/api';
import type { ContextRef, SurfaceDocument } from '@penstock/graph';
import {
  derivedId,
  type Database,
  type Outbox,
  type ReceivedEvent,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { Channel, Reach } from '../channels/store';
import { contentOf, selectDeliveries } from '../deliveries/store';
import { addressOf } from '../providers/provider';
import { boundTo } from './bindings';

/** A turn costs money, so a viewer cannot ask for one. */
const MAY_TALK = ['request:answer', 'run:execute'];

/** A message in a chat. */
export interface Remark {
  surface: SurfaceDocument;
  text: string;
  thread: { id: string; messageId: string };
  /** Telegram numbers each chain of replies in a group. One can be bound, and is no conversation of its own. */
  chain?: string;
  /** The provider's name for the message that it replies to. */
  repliesTo?: string | undefined;
}

type IncomingRemark = Remark &
  Pick<ChatHeard, 'actor' | 'name' | 'permissions'> & { reach: ContextRef[]; quoted?: string };

/** Hands the chat's agent what is said to it. Only the executor starts runs, so that is told by an event. */
export class ChatAgent {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: { database: Database; outbox: Outbox },
  ) {}

  /**
   * The contexts of a remark, or nothing if it is not for the agent. What it replies to is `about`
   * some. In Slack all of a thread replies to its first message, so the thread's own come before those.
   */
  async reachOf(channel: Channel, remark: Remark, about: ContextRef[] | undefined) {
    const { surface, thread, chain = thread.id } = remark;
    const { ofThread, ofChat } = await boundTo(
      this.deps.database,
      channel,
      addressOf(surface),
      chain,
    );
    const nearest = channel.kind === 'slack' ? [ofThread, about ?? []] : [about ?? [], ofThread];
    const reach: ContextRef[] = [];
    for (const refs of [...nearest, ofChat]) {
      reach.push(...refs.filter(({ context }) => !reach.some((each) => each.context === context)));
    }
    return about || reach.length > 0 ? reach.slice(0, 100) : undefined;
  }

  /** A message that a provider sends twice is answered once. */
  async handleMessage(
    { channel, trace }: { channel: Channel; trace: Trace },
    heard: IncomingRemark,
    id?: string,
  ) {
    const { surface, thread, permissions, text } = heard;
    if (!MAY_TALK.some((each) => permissions.includes(each))) {
      throw permissionDenied(`Talking to the agent needs ${MAY_TALK.join(' or ')}.`);
    }
    if (text.trim() === '') return;
    const event = create(EventSchema, {
      id: id ?? derivedId(channel.id, `heard ${addressOf(surface)}/${thread.messageId || text}`),
      organizationId: channel.organizationId,
      type: CHAT_HEARD_EVENT,
      occurredAt: timestampOf(new Date(this.context.clock())),
      detail: { case: 'chatHeard', value: heard },
    });
    await this.deps.outbox.send([{ event, trace }]);
  }

  /** A submit counts as a reply to its widget's card, in the person's own chat or else a shared one. */
  async handleSubmit({ channels }: Reach, { event: { id, detail }, trace }: ReceivedEvent) {
    if (detail.case !== 'chatHeard') return;
    const { actor, name, permissions, text, widgetId } = detail.value;
    const cards = await this.deps.database.use((sql) =>
      selectDeliveries(
        sql,
        `request_id = $1 and surface->>'kind' in ('telegram', 'slack') order by id`,
        [widgetId],
      ),
    );
    const card =
      cards.find((each) => contentOf(each).reader === actor) ??
      cards.find((each) => !contentOf(each).reader);
    const channel = channels.find((each) => each.id === card?.channelId);
    if (!card?.surface || !channel) {
      return this.context.log.warn(
        { widget_id: widgetId },
        'No chat shows a widget that delivers to one',
      );
    }

    const [chat = addressOf(card.surface), messageId = ''] = card.refs[0]?.split('/') ?? [];
    const isSlack = channel.kind === 'slack';
    const remark: Remark = {
      surface: isSlack
        ? { kind: 'slack', channel: chat.startsWith('D') ? addressOf(card.surface) : chat }
        : { kind: 'telegram', chatId: chat, botId: channel.name },
      text,
      thread: { id: contentOf(card).thread?.id ?? (isSlack ? messageId : ''), messageId },
    };
    const reach = (await this.reachOf(channel, remark, contentOf(card).about)) ?? [];
    const heard = { ...remark, actor, name, permissions, reach };
    await this.handleMessage({ channel, trace }, heard, derivedId(id, 'heard'));
  }
}
