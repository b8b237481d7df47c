import { setImmediate as nextTurn } from 'node:timers/promises';
import { printJson } from '@penstock/json';
import type { LeaseState } from '../../runs/store/eager-leases';
import {
  BRIEF_MS,
  decisionsIn,
  openingTimesIn,
  stillOpenIn,
  type Entry,
  type Journal,
} from './journal';
import type { Reporter } from './reporter';
import { cancellation, STEPS_PER_TURN } from './scheduler';
import type { StepBatch, StepBatches } from './step-batches';

/** A run's entries go to Restate in its input, so it is handed over once they are larger than this. */
const MOST_ENTRY_BYTES = 1024 * 1024;

/** Ends the eager part of a run. Restate goes on from the entries that have been committed. */
export class NeedsRestate extends Error {}

interface EagerJournalDependencies {
  batches: StepBatches;
  reporter: Reporter;
  /** Comes before each entry's work, and may call it off by throwing. */
  beforeWork: () => Promise<void>;
  /** Set for a run whose every step is long, and so waits for its organization's turn. */
  takeTurn: (() => Promise<void>) | undefined;
  /** Stores an entry if the run's lease is still held, and says how that stands. */
  commit: (number: number, text: string) => Promise<LeaseState>;
}

/**
 * The journal of a run that this process executes by itself, one step at a time. Each entry is
 * committed to Postgres before the next step begins. It has no timers, retries or recovery: for any
 * of those it throws `NeedsRestate`.
 */
export class EagerJournal implements Journal {
  isCancelled = false;
  /** The lease as it was last seen. */
  private lease: LeaseState | undefined;
  /** All batches so far. Their spans are written when the run ends. */
  readonly batches: StepBatch[] = [];
  /** How many of those have been published. A quick run publishes its steps with its end. */
  private published = 0;
  /** How many have been sent. One whose publishing failed may have reached the stream all the same. */
  private sent = 0;
  private readonly startedAt = performance.now();
  private slowReport: Promise<void> | undefined;
  private steps = 0;
  private entryBytes = 0;
  private interrupt: ((error: Error) => void) | undefined;

  constructor(private readonly deps: EagerJournalDependencies) {}

  async entry<T>(name: string, work: (isRepeat: boolean) => Promise<T>): Promise<T> {
    const batch = this.cut();
    if (this.entryBytes > MOST_ENTRY_BYTES) throw new NeedsRestate();
    if (performance.now() - this.startedAt > BRIEF_MS) await this.publish();
    await this.deps.beforeWork();
    this.requireLease();

    const value = await this.perform(work);
    const entry: Entry<T> = { decided: decisionsIn(batch), opened: openingTimesIn(batch), value };
    const text = printJson([name, entry]);
    this.entryBytes += text.length;
    this.follow(await this.deps.commit(batch.number, text));
    this.requireLease();
    return value;
  }

  yieldTurn(): Promise<void> | undefined {
    if (this.isCancelled) return Promise.reject(cancellation());
    if (this.deps.takeTurn) return this.deps.takeTurn();
    return ++this.steps % STEPS_PER_TURN === 0 ? nextTurn() : undefined;
  }

  waits(): never {
    throw new NeedsRestate();
  }

  /** A cancellation or a kill does not wait for an effect under way. A pause does, to keep its result. */
  follow(lease: LeaseState): void {
    this.lease = lease;
    if (!lease.isHeld) this.interrupt?.(new NeedsRestate());
    else if (lease.requestedAction === 'cancel') {
      this.isCancelled = true;
      this.interrupt?.(cancellation());
    }
  }

  /** Whether nobody has been seen to do anything to the run. */
  get isUntouched(): boolean {
    const { isHeld = true, isPaused, requestedAction } = this.lease ?? {};
    return isHeld && !isPaused && !requestedAction;
  }

  /** Ends the current batch, and gives it. */
  cut(): StepBatch {
    const batch = this.deps.batches.cut();
    this.batches.push(batch);
    return batch;
  }

  unpublished(): StepBatch[] {
    return this.batches.slice(this.published);
  }

  /** Publishes all that there is to say, including the start of the step that is under way. */
  async report(): Promise<void> {
    await this.publish();
    const current = this.batches.at(-1);
    if (current) {
      await this.deps.reporter.publish({ ...current, ended: [], opened: stillOpenIn(current) });
    }
  }

  /** After this, nothing is published unless it is asked for. */
  async close(): Promise<void> {
    await this.slowReport;
    // The run's end would give these steps other event ids, and history would count them twice.
    if (this.published < this.sent) await this.publish(this.sent);
  }

  /** Each batch gets the event ids that Restate would give it, so a handover repeats none. */
  private async publish(count = this.batches.length): Promise<void> {
    this.sent = Math.max(this.sent, count);
    const publishing = this.batches.slice(this.published, count).map((batch) => {
      const opened = stillOpenIn(batch);
      // A step that ends with its effect is shown as started only if that takes long.
      const isQuiet = opened.length === 1 && batch === this.batches.at(-1);
      return this.deps.reporter.publish({ ...batch, opened: isQuiet ? [] : opened });
    });
    await Promise.all(publishing);
    this.published = Math.max(this.published, count);
  }

  private async perform<T>(work: (isRepeat: boolean) => Promise<T>): Promise<T> {
    // What fails to be published here is sent again with the next entry, or before the run's end.
    const timer = setTimeout(() => {
      this.slowReport = this.report().catch(() => {});
    }, BRIEF_MS);
    try {
      return await new Promise<T>((resolve, reject) => {
        this.interrupt = reject;
        work(false).then(resolve, reject);
      });
    } finally {
      this.interrupt = undefined;
      clearTimeout(timer);
    }
  }

  private requireLease(): void {
    const { isHeld = true, isPaused, requestedAction } = this.lease ?? {};
    if (isHeld && this.isCancelled) throw cancellation();
    if (!isHeld || isPaused || (requestedAction && requestedAction !== 'resume')) {
      throw new NeedsRestate();
    }
  }
}
