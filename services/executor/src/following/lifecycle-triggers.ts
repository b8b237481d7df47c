import { timestampDate } from '@bufbuild/protobuf/wkt';
import { topics, type ListLifecycleTriggersResponse } from '@penstock/api';
import {
  consumeEvents,
  eachReadable,
  removeConsumers,
  repeat,
  type Bus,
  type Closers,
  type Database,
  type Directory,
  type DirectoryCache,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Catalog } from '../catalog/catalog';
import type { EventIntake } from '../intake/events';
import { startFromLifecycle } from './lifecycle-runs';

const PREFIX = 'trigger-';

interface Parts {
  bus: Bus;
  database: Database;
  directory: Directory;
  catalog: Catalog;
  intake: EventIntake;
}

/**
 * Keeps a consumer for each lifecycle event that some pipeline has as its trigger, from when that
 * was saved. The events that nobody listens for, which are most, cost the runner nothing.
 */
export class LifecycleTriggers {
  private readonly inUse: DirectoryCache<ListLifecycleTriggersResponse>;
  private readonly consumers = new Map<string, Closers>();
  private readonly loop: Loop;
  private followed: ListLifecycleTriggersResponse | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    this.inUse = parts.directory.cache(1024 * 1024);
    this.loop = repeat({ task: 'follow lifecycle triggers', log: context.log, pauseMs: 250 }, () =>
      this.round(),
    );
  }

  async close(): Promise<void> {
    await this.loop.close();
    await Promise.all([...this.consumers.values()].map((consumer) => consumer.close()));
  }

  private async round() {
    const { session } = this.parts.bus;
    const inUse = await this.inUse.get(topics.lifecycleTriggers, undefined, (registry, options) =>
      registry.listLifecycleTriggers({}, options),
    );
    if (!session || inUse === this.followed) return 'later' as const;

    for (const [type, consumer] of this.consumers) {
      if (type in inUse.since) continue;
      await consumer.close();
      this.consumers.delete(type);
    }
    await removeConsumers(session, PREFIX, Object.keys(inUse.since).map(consumerName));
    for (const [type, since] of Object.entries(inUse.since)) {
      if (!this.consumers.has(type)) {
        this.consumers.set(type, this.consume(type, timestampDate(since)));
      }
    }
    this.followed = inUse;
    return 'later' as const;
  }

  private consume(type: string, since: Date): Closers {
    const { bus, database } = this.parts;
    return consumeEvents(this.context, bus, {
      name: consumerName(type),
      only: { type, since },
      isReady: () => database.isOpen,
      handle: eachReadable(this.context, (delivery) => startFromLifecycle(this.parts, delivery)),
    });
  }
}

function consumerName(type: string): string {
  return PREFIX + type.replace(/\W/g, '-');
}
