import { fromBinary } from '@bufbuild/protobuf';
import { EventSchema, REQUEST_EVENTS, RunKind, SUBMITTED_EVENT, type Event } from '@penstock/api';
import {
  eachReadable,
  followEach,
  type Bus,
  type Database,
  type Delivery,
  type ReceivedEvent,
  type ServiceContext,
} from '@penstock/service-kit';
import { ConsumerSet } from '@penstock/service-kit/bus/consumer-set';
import type { ChatAgent } from '../agent/chat-agent';
import type { ChannelStore, Reach } from '../channels/store';
import type { ChatStarts } from '../chat/starts';
import type { Alerts } from './alerts';
import type { RequestCards } from './request-cards';
import type { RunCards } from './run-cards';

interface FollowingDependencies {
  bus: Bus;
  database: Database;
  channels: ChannelStore;
  starts: ChatStarts;
  agent: ChatAgent;
  requestCards: RequestCards;
  runCards: RunCards;
  alerts: Alerts;
}

type FollowedEvent = ReceivedEvent & { subject: string };

/**
 * Keeps a consumer for each organization that has a channel or a status surface, from when it got one. Of
 * the others' events, the notifier reads only those that open an approval request.
 */
export class Following {
  private readonly consumers: ConsumerSet;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: FollowingDependencies,
  ) {
    this.consumers = new ConsumerSet(context, deps.bus, {
      task: 'follow organizations',
      pauseMs: 1000,
      prefix: 'notify-',
      wanted: () => this.wanted(),
    });
  }

  wake(): void {
    this.consumers.wake();
  }

  close(): Promise<void> {
    return this.consumers.close();
  }

  private async wanted() {
    const { database } = this.deps;
    if (!database.isOpen) return undefined;
    const rows = await database.query<{ id: string; since: Date }>(
      'select id, followed_since as since from organizations where followed_since is not null',
    );
    return rows.map(({ id: organizationId, since }) => ({
      name: `${organizationId}-${since.getTime()}`,
      only: { organizationId, since },
      isReady: () => database.isOpen,
      handle: (batch: Delivery[]) => this.handle(organizationId, batch),
    }));
  }

  private async handle(organizationId: string, batch: Delivery[]): Promise<void> {
    const events: FollowedEvent[] = [];
    await eachReadable(this.context, async ({ subject, payload, trace }: Delivery) => {
      const event = fromBinary(EventSchema, payload);
      if (!isInline(event)) events.push({ subject, event, trace });
    })(batch);
    if (events.length === 0) return;

    const reach = await this.deps.channels.reachOf(organizationId);
    const follow = followEach(this.context, (each: FollowedEvent) => this.handleEvent(reach, each));
    // One at a time, so that a chat gets its requests in the order in which they opened.
    for (const each of events) await follow([each]);
    await this.deps.runCards.touch(organizationId, reach, events);
  }

  private async handleEvent(reach: Reach, { event, trace }: ReceivedEvent): Promise<void> {
    const { requestCards, alerts, starts, agent } = this.deps;
    const { organizationId, type, detail } = event;
    if (type === SUBMITTED_EVENT) return agent.handleSubmit(reach, { event, trace });
    if (detail.case !== 'requestChanged') return alerts.handleEvent(reach, { event, trace });
    const { requestId: id } = detail.value;
    const isReminder = type === REQUEST_EVENTS.reminded;
    await requestCards.show(reach, { organizationId, id, isReminder, trace });
    if (type === REQUEST_EVENTS.responded) {
      await starts.handleOutcome(organizationId, detail.value, trace);
    }
  }
}

/** Gates and tests have no card and raise no alert. */
function isInline({ detail }: Event): boolean {
  return detail.case === 'runChanged' && detail.value.kind !== RunKind.DURABLE;
}
