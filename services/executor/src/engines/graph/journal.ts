import { parseOwnJson, printJson } from '@penstock/json';
import type { internal, Serde } from '@restatedev/restate-sdk';
import type { Reporter } from './reporter';
import type { Scheduler } from './scheduler';
import type { StepBatch, StepBatches, StepRecord } from './step-batches';

const BRIEF_MS = 250;

/** Pure nodes cost no entry of their own: what they decided is kept with the effect after them. */
interface Entry<T> {
  /** The node and branch of each step that ended since the entry before. */
  decided: (string | null)[][];
  /** When each step began that is still open. */
  opened: number[];
  value: T;
}

/** A replay has taken another path than the journal holds. */
export class PathChanged extends Error {}

/** JSON with its numbers exact. */
export function exactJson<T>(): Serde<T> {
  return {
    contentType: 'application/json',
    serialize: (value) => Buffer.from(printJson(value)),
    deserialize: (bytes) => parseOwnJson(new TextDecoder().decode(bytes)),
  };
}

interface JournalDependencies {
  restate: internal.ContextInternal;
  scheduler: Scheduler;
  batches: StepBatches;
  reporter: Reporter;
  /** Comes before each entry's work, and may call it off by throwing. */
  beforeWork: () => Promise<void>;
  /** Sees each error of an entry's work, and gives what Restate is to be told. */
  onError: (error: unknown) => Promise<unknown>;
}

/**
 * A run's entries in Restate's journal. Each is done once, and its value is replayed from then on.
 */
export class Journal {
  /** Batches whose entries have not completed, and whether their spans have been written. */
  private readonly unconfirmed = new Map<StepBatch, { hasSpans: boolean }>();

  constructor(private readonly deps: JournalDependencies) {}

  /**
   * Reports the steps so far, and then does the work. `isRepeat` says that an earlier invocation
   * began this entry and did not finish it. A step that is `brief` ends with the work, as a rule,
   * so its start is reported only if that takes long.
   */
  async entry<T>(
    name: string,
    work: (isRepeat: boolean) => Promise<T>,
    brief?: StepRecord,
  ): Promise<T> {
    const { restate, scheduler, batches, reporter, beforeWork, onError } = this.deps;
    const batch = batches.cut();
    const decided = batch.ended.map(({ step }) => [step.nodeId, step.branch]);
    const isRepeat = !restate.isProcessing();
    this.unconfirmed.set(batch, { hasSpans: isRepeat });

    const perform = async (): Promise<Entry<T>> => {
      const isQuiet = batch.opened.length === 1 && batch.opened[0] === brief;
      const timer = isQuiet ? setTimeout(() => reporter.announce(batch), BRIEF_MS) : undefined;
      try {
        await this.report(batch, isQuiet ? [] : batch.opened);
        await beforeWork();
        const opened = batch.opened.map(({ startedAt }) => startedAt);
        return { decided, opened, value: await work(isRepeat) };
      } catch (error) {
        throw await onError(error);
      } finally {
        clearTimeout(timer);
      }
    };
    const accept = (entry: Entry<T>) => {
      if (printJson(entry.decided) !== printJson(decided)) {
        throw new PathChanged('On replay, the run took another path than its journal holds');
      }
      for (const [index, record] of batch.opened.entries()) {
        record.startedAt = entry.opened[index] ?? record.startedAt;
      }
      this.unconfirmed.delete(batch);
    };
    const command = () => restate.run(name, perform, { serde: exactJson<Entry<T>>() });
    return (await scheduler.wait(command, accept)).value;
  }

  /** Holds no process, once Restate has suspended the run. */
  async sleep(ms: number): Promise<void> {
    await this.deps.scheduler.wait(() => this.deps.restate.sleep(Math.max(0, Math.ceil(ms))));
  }

  /** Something for another run to resolve, and the way to wait for it. */
  awakeable<T>(): { id: string; answer: () => Promise<T> } {
    const { id, promise } = this.deps.restate.awakeable(exactJson<T>());
    return { id, answer: () => this.deps.scheduler.wait(() => promise) };
  }

  /** Waits for a named signal, which may have come already. */
  signal<T>(name: string): Promise<T> {
    return this.deps.scheduler.wait(() => this.deps.restate.signal(name, exactJson<T>()));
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

  private async report(batch: StepBatch, opened: StepRecord[]): Promise<void> {
    const state = this.unconfirmed.get(batch);
    if (state && !state.hasSpans) {
      state.hasSpans = true;
      this.deps.reporter.writeSpans(batch);
    }
    await this.deps.reporter.publish({ ...batch, opened });
  }
}
