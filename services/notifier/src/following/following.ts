import { fromBinary } from '@bufbuild/protobuf';
import { EventSchema, REQUEST_EVENTS, RunKind, type Event } from '@penstock/api';
import {
  consumeEvents,
  eachReadable,
  removeConsumers,
  repeat,
  type Bus,
  type Closers,
  type Database,
  type Delivery,
  type Loop,
  type ServiceContext,
  type TracedEvent,
} from '@penstock/service-kit';
import type { ChannelStore } from '../channels/store';
import type { ChatStarts } from '../chat/starts';
import type { Alerts } from './alerts';
import type { RequestCards } from './request-cards';
import type { RunCards } from './run-cards';

const PREFIX = 'notify-';

interface Parts {
  bus: Bus;
  database: Database;
  channels: ChannelStore;
  starts: ChatStarts;
  requestCards: RequestCards;
  runCards: RunCards;
  alerts: Alerts;
}

/**
 * Keeps a consumer for each organization that has a channel, from when it got its first. The
 * events of the others cost the notifier nothing.
 */
export class Following {
  private readonly consumers = new Map<string, Closers>();
  private readonly loop: Loop;
  private followed: string | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    const options = { task: 'follow organizations', log: context.log, pauseMs: 1000 };
    this.loop = repeat(options, () => this.round());
  }

  wake(): void {
    this.loop.wake();
  }

  async close(): Promise<void> {
    await this.loop.close();
    await Promise.all([...this.consumers.values()].map((consumer) => consumer.close()));
  }

  private async round() {
    const { bus, database } = this.parts;
    const { session } = bus;
    if (!session || !database.isOpen) return 'later' as const;
    const rows = await database.query<{ id: string; since: Date }>(
      'select id, followed_since as since from organizations where followed_since is not null order by id',
    );
    const wanted = new Map(rows.map((row) => [`${PREFIX}${row.id}-${row.since.getTime()}`, row]));
    const names = [...wanted.keys()];
    if (names.join() === this.followed) return 'later' as const;

    for (const [name, consumer] of this.consumers) {
      if (wanted.has(name)) continue;
      await consumer.close();
      this.consumers.delete(name);
    }
    await removeConsumers(session, PREFIX, names);
    for (const [name, { id: organizationId, since }] of wanted) {
      if (this.consumers.has(name)) continue;
      const consumer = consumeEvents(this.context, bus, {
        name,
        only: { organizationId, since },
        isReady: () => database.isOpen,
        handle: (batch) => this.handle(organizationId, batch),
      });
      this.consumers.set(name, consumer);
    }
    this.followed = names.join();
    return 'later' as const;
  }

  private async handle(organizationId: string, batch: Delivery[]): Promise<void> {
    const { channels, runCards, requestCards, alerts, starts } = this.parts;
    const news: (TracedEvent & { subject: string })[] = [];
    await eachReadable(this.context, async ({ subject, payload, trace }: Delivery) => {
      const event = fromBinary(EventSchema, payload);
      if (!isInline(event)) news.push({ subject, event, trace });
    })(batch);
    if (news.length === 0) return;

    const reach = await channels.reachOf(organizationId);
    const handleOne = eachReadable(
      this.context,
      async ({ event, trace }: (typeof news)[number]) => {
        if (event.detail.case !== 'requestChanged') return alerts.hear(reach, { event, trace });
        const changed = event.detail.value;
        const isReminder = event.type === REQUEST_EVENTS.reminded;
        await requestCards.show(reach, {
          organizationId,
          id: changed.requestId,
          isReminder,
          trace,
        });
        if (event.type === REQUEST_EVENTS.responded) {
          await starts.hear(organizationId, changed, trace);
        }
      },
    );
    // One at a time, so that a chat gets its requests in the order in which they opened.
    for (const each of news) await handleOne([each]);
    await runCards.touch(organizationId, reach, news);
  }
}

/** Gates and tests have no card and raise no alert. */
function isInline({ detail }: Event): boolean {
  return detail.case === 'runChanged' && detail.value.kind !== RunKind.DURABLE;
}
