import type { WaitOptions } from './scheduler';
import type { StepBatch, StepRecord } from './step-batches';

/** A step that takes longer than this is shown in history while it runs. */
export const BRIEF_MS = 250;

/** Pure nodes cost no entry of their own: what they decided is kept with the effect after them. */
export interface Entry<T = unknown> {
  /** The node and branch of each step that ended since the entry before. */
  decided: (string | null)[][];
  /** When each step began that is still open. */
  opened: number[];
  value: T;
}

export function decisionsIn({ ended }: StepBatch): Entry['decided'] {
  return ended.map(({ step }) => [step.nodeId, step.branch]);
}

export function openingTimesIn({ opened }: StepBatch): Entry['opened'] {
  return opened.map(({ startedAt }) => startedAt);
}

/** A step that has made an attempt has been reported with that, or is about to be. */
export function stillOpenIn({ opened }: StepBatch): StepRecord[] {
  return opened.filter(({ endedAt, attempts }) => endedAt === undefined && attempts.length === 0);
}

export interface EntryOptions extends WaitOptions {
  brief?: StepRecord | undefined;
}

/** Where a run records its effects, so that none is repeated. It is in Postgres or in Restate. */
export interface Journal {
  readonly isCancelled: boolean;

  /**
   * Does the work once, and records its value. `isRepeat` says that an earlier invocation began this
   * entry and did not finish it. A step that is `brief` ends with the work, as a rule, so its start
   * is reported only if that takes long.
   */
  entry<T>(
    name: string,
    work: (isRepeat: boolean) => Promise<T>,
    options?: EntryOptions,
  ): Promise<T>;

  /** Comes before each step. It gives a promise if the run must let other work have a turn. */
  yieldTurn(): Promise<void> | undefined;

  /** Gives what only Restate can do. An eager run is handed over when it asks for this. */
  waits(): Waits;
}

export interface Waits {
  invocationId: string;
  /** Tells the run store that the run is about to wait and, if so, for which failure. */
  announce(retrying?: string | null, answered?: string): Promise<void>;
  /** Holds no process, once Restate has suspended the run. */
  sleep(ms: number, options?: WaitOptions): Promise<void>;
  /** Something for another run to resolve, and the way to wait for it. */
  awakeable<T>(): { id: string; answer: (options?: WaitOptions) => Promise<T> };
  /** Waits for a named signal, which may have come already. */
  signal<T>(name: string): Promise<T>;
  /** Waits for a signal that carries nothing, but for no longer than this. */
  signalWithin(name: string, ms: number): Promise<void>;
}
