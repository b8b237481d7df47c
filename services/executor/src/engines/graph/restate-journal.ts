import { parseOwnJson, printJson } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';
import { RestatePromise, serde, type internal, type Serde } from '@restatedev/restate-sdk';
import {
  BRIEF_MS,
  decisionsIn,
  openingTimesIn,
  stillOpenIn,
  type Entry,
  type EntryOptions,
  type Journal,
  type Waits,
} from './journal';
import type { Reporter } from './reporter';
import type { Scheduler, WaitOptions } from './scheduler';
import type { StepBatch, StepBatches, StepRecord } from './step-batches';
import type { Suspender } from './suspender';

/** A replay has taken another path than the journal holds. */
export class PathChanged extends Error {}

/** JSON with its numbers exact. With a redactor, it is sealed. */
export function exactJson<T>(redactor?: Redactor): Serde<T> {
  return {
    contentType: 'application/json',
    serialize: (value) => Buffer.from(redactor?.sealJson(value) ?? printJson(value)),
    deserialize(bytes) {
      const text = new TextDecoder().decode(bytes);
      return parseOwnJson(redactor?.open(text) ?? text);
    },
  };
}

interface RestateJournalDependencies {
  restate: internal.ContextInternal;
  scheduler: Scheduler;
  suspender: Suspender;
  batches: StepBatches;
  reporter: Reporter;
  redactor: Redactor | undefined;
  /** The entries that the run committed before it came to Restate, by name. */
  eagerEntries: Map<string, Entry>;
  announce: Waits['announce'];
  /** Comes before each entry's work, and may call it off by throwing. */
  beforeWork: () => Promise<void>;
  /** Sees each error of an entry's work, and gives what Restate is to be told. */
  onError: (error: unknown) => Promise<unknown>;
}

/**
 * A run's entries in Restate's journal. Each is done once, and its value is replayed from then on.
 */
export class RestateJournal implements Journal, Waits {
  /** Batches whose entries have not completed, and whether their spans have been written. */
  private readonly unconfirmed = new Map<StepBatch, { hasSpans: boolean }>();
  /** The batches of eager entries, which the first entry in Restate reports. */
  private readonly eagerBatches: StepBatch[] = [];

  constructor(private readonly deps: RestateJournalDependencies) {}

  get isCancelled(): boolean {
    return this.deps.scheduler.isCancelled;
  }

  get invocationId(): string {
    return this.deps.restate.request().id;
  }

  /** Reports the steps so far, and then does the work. */
  async entry<T>(
    name: string,
    work: (isRepeat: boolean) => Promise<T>,
    { brief, isShielded }: EntryOptions = {},
  ): Promise<T> {
    const { restate, scheduler, suspender, batches, reporter, beforeWork, onError } = this.deps;
    const batch = batches.cut();
    const isRepeat = !restate.isProcessing();
    this.unconfirmed.set(batch, { hasSpans: isRepeat });
    const committed = this.deps.eagerEntries.get(name);
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the same work made it
    if (committed) return this.replayEager(batch, committed) as T;
    const eagerBatches = this.eagerBatches.splice(0);

    const perform = async (): Promise<Entry<T>> => {
      const isQuiet = batch.opened.length === 1 && batch.opened[0] === brief;
      const timer = isQuiet ? setTimeout(() => reporter.announce(batch), BRIEF_MS) : undefined;
      try {
        for (const each of eagerBatches) await this.report(each, stillOpenIn(each));
        await this.report(batch, isQuiet ? [] : batch.opened);
        await beforeWork();
        const [decided, opened] = [decisionsIn(batch), openingTimesIn(batch)];
        return { decided, opened, value: await work(isRepeat) };
      } catch (error) {
        throw await onError(error);
      } finally {
        clearTimeout(timer);
      }
    };
    const accept = (entry: Entry<T>) => {
      align(batch, entry);
      for (const each of [...eagerBatches, batch]) this.unconfirmed.delete(each);
    };
    const command = () =>
      restate.run(name, () => suspender.during(perform), {
        serde: exactJson<Entry<T>>(this.deps.redactor),
      });
    return (await scheduler.wait(command, { accept, isShielded })).value;
  }

  yieldTurn(): Promise<void> | undefined {
    return this.deps.scheduler.yieldTurn();
  }

  waits(): Waits {
    return this;
  }

  announce(retrying?: string | null, answered?: string): Promise<void> {
    return this.deps.announce(retrying, answered);
  }

  async sleep(ms: number, options?: WaitOptions): Promise<void> {
    const { scheduler, restate, suspender } = this.deps;
    await scheduler.wait(() => restate.sleep(Math.max(0, Math.ceil(ms))), {
      ...options,
      isLong: ms > suspender.afterMs,
    });
  }

  awakeable<T>() {
    const { id, promise } = this.deps.restate.awakeable(exactJson<T>(this.deps.redactor));
    return {
      id,
      answer: (options?: WaitOptions) => this.deps.scheduler.wait(() => promise, options),
    };
  }

  signal<T>(name: string): Promise<T> {
    return this.deps.scheduler.wait(
      () => this.deps.restate.signal(name, exactJson<T>(this.deps.redactor)),
      {
        isLong: true,
      },
    );
  }

  async signalWithin(name: string, ms: number): Promise<void> {
    const { scheduler, restate } = this.deps;
    const either = () => {
      const signal = restate.signal(name, serde.binary);
      if (ms === Infinity) return signal;
      return RestatePromise.race([signal, restate.sleep(Math.max(0, Math.ceil(ms)))]);
    };
    await scheduler.wait(either, { isLong: true });
  }

  /**
   * Reports the steps that ended while others wait, which no effect of theirs is going to carry.
   */
  catchUp(): void {
    if (!this.deps.batches.hasEndedSteps) return;
    // Only a cancellation fails it, and `close` then reports its steps.
    this.entry('report', async () => null).catch(() => {});
  }

  /** Reports what is left. It needs no entry, since doing it again gives the same events. */
  async close(): Promise<void> {
    this.unconfirmed.set(this.deps.batches.cut(), { hasSpans: false });
    for (const batch of this.unconfirmed.keys()) await this.report(batch, []);
  }

  private replayEager(batch: StepBatch, entry: Entry): unknown {
    align(batch, entry);
    // These steps ended before that entry's effect began, and not just now.
    const endedBy = entry.opened.at(-1) ?? Infinity;
    for (const record of batch.ended) {
      record.startedAt = Math.min(record.startedAt, endedBy);
      record.endedAt = Math.min(record.endedAt ?? endedBy, endedBy);
    }
    this.eagerBatches.push(batch);
    return entry.value;
  }

  private async report(batch: StepBatch, opened: StepRecord[]): Promise<void> {
    const state = this.unconfirmed.get(batch);
    if (state && !state.hasSpans) {
      state.hasSpans = true;
      this.deps.reporter.writeSpans(batch);
    }
    await this.deps.reporter.publish({ ...batch, opened });
  }
}

/** Checks that a replayed batch is the one that its entry was made for, and gives it that one's times. */
function align(batch: StepBatch, entry: Entry): void {
  if (printJson(entry.decided) !== printJson(decisionsIn(batch))) {
    throw new PathChanged('On replay, the run took another path than its journal holds');
  }
  for (const [index, record] of batch.opened.entries()) {
    record.startedAt = entry.opened[index] ?? record.startedAt;
  }
}
