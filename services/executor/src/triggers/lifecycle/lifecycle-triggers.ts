import { timestampDate } from '@bufbuild/protobuf/wkt';
import { topics, type ListLifecycleTriggersResponse } from '@penstock/api';
import {
  followEach,
  type Bus,
  type Database,
  type Delivery,
  type Directory,
  type ServiceContext,
} from '@penstock/service-kit';
import { ConsumerSet } from '@penstock/service-kit/bus/consumer-set';
import { startFromLifecycle, type LifecycleDependencies } from './lifecycle-runs';

interface LifecycleTriggersDependencies extends LifecycleDependencies {
  bus: Bus;
  database: Database;
  directory: Directory;
}

/**
 * Keeps a consumer for each lifecycle event that some pipeline has as its trigger, from when that
 * was saved. The events that nobody listens for, which are most, cost the runner nothing.
 */
export function followLifecycleTriggers(
  context: ServiceContext,
  deps: LifecycleTriggersDependencies,
): ConsumerSet {
  const { bus, database, directory } = deps;
  const inUse = directory.cache<ListLifecycleTriggersResponse>(1024 * 1024);
  const handle = followEach(context, (delivery: Delivery) => startFromLifecycle(deps, delivery));
  const consumers = new ConsumerSet(context, bus, {
    task: 'follow lifecycle triggers',
    pauseMs: 250,
    prefix: 'trigger-',
    async wanted() {
      const triggers = await inUse.get(topics.lifecycleTriggers, undefined, (registry, options) =>
        registry.listLifecycleTriggers({}, options),
      );
      return Object.entries(triggers.since).map(([type, since]) => ({
        name: type.replace(/\W/g, '-'),
        only: { type, since: timestampDate(since) },
        isReady: () => database.isOpen,
        handle,
      }));
    },
  });
  directory.onChange(() => consumers.wake());
  return consumers;
}
