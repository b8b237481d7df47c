import { setImmediate as nextTurn } from 'node:timers/promises';
import { StepError } from '@penstock/graph';
import { CancelledError, RestatePromise } from '@restatedev/restate-sdk';
import { CANCELLED, CANCELLED_REASON } from '../../shared/records/cancellation';
import type { Suspender } from './suspender';

/**
 * How many steps a run takes before it lets other work have a turn. Part of the journal's format.
 */
export const STEPS_PER_TURN = 25;

interface Waiter {
  /** Gives the function that lets the waiting step go on. */
  settled: RestatePromise<() => void>;
  reject: (error: StepError) => void;
  isLong: boolean;
  isShielded: boolean;
}

export interface WaitOptions {
  /** A cancellation of the run does not end this wait. */
  isShielded?: boolean | undefined;
}

/**
 * Makes a run take the same turns on every replay, also when elements or branches run side by
 * side. One step is resumed at a time, in the order of the journal, and only once all the others
 * have come to rest. Nothing here may depend on the clock.
 */
export class Scheduler {
  private readonly waiters = new Set<Waiter>();
  private readonly yielded: (() => void)[] = [];
  private steps = 0;
  private cancelled = false;

  constructor(private readonly suspender: Suspender) {}

  get isCancelled(): boolean {
    return this.cancelled;
  }

  /**
   * Gives Restate a command, and waits for its result. What `accept` throws ends `drive`. `isLong`
   * says that the result is not expected soon.
   */
  wait<T>(
    command: () => RestatePromise<T>,
    {
      accept,
      isLong = false,
      isShielded = false,
    }: WaitOptions & { accept?: (value: T) => void; isLong?: boolean } = {},
  ): Promise<T> {
    if (this.cancelled && !isShielded) return Promise.reject(cancellation());
    return new Promise((resolve, reject) => {
      const settled = command().map((value, failure) => () => {
        this.waiters.delete(waiter);
        if (failure) throw new Error(`Restate failed a command: ${failure.message}`);
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- there was no failure
        const result = value as T;
        accept?.(result);
        resolve(result);
      });
      const waiter = { settled, reject, isLong, isShielded };
      this.waiters.add(waiter);
    });
  }

  yieldTurn(): Promise<void> | undefined {
    if (this.cancelled) return Promise.reject(cancellation());
    if (++this.steps % STEPS_PER_TURN !== 0) return undefined;
    return new Promise((resolve) => this.yielded.push(resolve));
  }

  /** Runs `work`, which may wait only through this scheduler. `atRest` comes before each wait. */
  async drive<T>(work: Promise<T>, atRest: () => void): Promise<T> {
    let state = 'working';
    work.then(
      () => (state = 'done'),
      () => (state = 'broken'),
    );
    for (;;) {
      // By the next turn of the event loop, every step has run as far as it can.
      await nextTurn();
      if (state === 'broken') return work;
      const resume = this.yielded.shift();
      if (resume) {
        resume();
        continue;
      }
      if (state === 'working') atRest();
      if (this.waiters.size === 0) return work;
      this.suspender.atRest([...this.waiters].every(({ isLong }) => isLong));
      await this.resumeNext();
      this.suspender.wake();
    }
  }

  private async resumeNext(): Promise<void> {
    const [first, ...others] = [...this.waiters].map(({ settled }) => settled);
    try {
      // A cancellation spoils the promise that is awaited, so a shielded one is awaited through a race.
      const needsRace = others.length > 0 || [...this.waiters].some(({ isShielded }) => isShielded);
      const resume = await (first && needsRace ? RestatePromise.race([first, ...others]) : first);
      resume?.();
    } catch (error) {
      if (!(error instanceof CancelledError)) throw error;
      this.cancelled = true;
      for (const waiter of this.waiters) {
        if (waiter.isShielded) continue;
        waiter.reject(cancellation());
        this.waiters.delete(waiter);
      }
    }
  }
}

export function cancellation(): StepError {
  return new StepError(CANCELLED, CANCELLED_REASON, { ends: 'run' });
}
