import type { Closers } from '../lifecycle/closers';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import type { Bus } from './bus';
import { consumeEvents, removeConsumers, type ConsumerOptions } from './consumer';

interface Options {
  /** Completes "Could not …" in the log. */
  task: string;
  pauseMs: number;
  /** How the names of its consumers start, and no others'. */
  prefix: string;
  /** Gives `undefined` while that cannot be known. One that is running keeps the options it had. */
  wanted: () => Promise<ConsumerOptions[] | undefined>;
}

/** Keeps just the consumers that are wanted, here and in NATS, where any other would hold the stream back. */
export class ConsumerSet {
  private readonly consumers = new Map<string, Closers>();
  private readonly loop: Loop;
  private keptNames: string | undefined;

  constructor(
    private readonly context: ServiceContext,
    private readonly bus: Bus,
    private readonly options: Options,
  ) {
    const { task, pauseMs } = options;
    this.loop = repeat({ task, log: context.log, pauseMs }, () => this.round());
  }

  wake(): void {
    this.loop.wake();
  }

  async close(): Promise<void> {
    await this.loop.close();
    await Promise.all([...this.consumers.values()].map((consumer) => consumer.close()));
  }

  private async round() {
    const { session } = this.bus;
    const { prefix } = this.options;
    const unprefixed = session && (await this.options.wanted());
    if (!session || !unprefixed) return 'later' as const;
    const wanted = new Map(unprefixed.map((each) => [prefix + each.name, each]));
    const names = [...wanted.keys()].toSorted();
    if (names.join() === this.keptNames) return 'idle' as const;

    // If this round fails halfway, the next starts over whatever is wanted by then.
    this.keptNames = undefined;
    for (const [name, consumer] of this.consumers) {
      if (wanted.has(name)) continue;
      await consumer.close();
      this.consumers.delete(name);
    }
    await removeConsumers(session, prefix, names).catch(this.bus.rethrow);
    for (const [name, options] of wanted) {
      if (this.consumers.has(name)) continue;
      this.consumers.set(name, consumeEvents(this.context, this.bus, { ...options, name }));
    }
    this.keptNames = names.join();
    return 'later' as const;
  }
}
