import type { Input } from '@penstock/restate';

/** A run that waits for people or for a long time stays only for an answer that is already on its way. */
const LONG_WAIT_GRACE_MS = 50;

/**
 * Suspends a run that has nothing to do but wait. Restate's own timer cannot tell that from a slow
 * request, and would make every other branch wait for such a request to end.
 */
export class Suspender {
  private timer: NodeJS.Timeout | undefined;
  private delayMs: number;
  private working = 0;
  private isClosed = false;

  constructor(
    private readonly input: Input | undefined,
    readonly afterMs: number,
  ) {
    this.delayMs = afterMs;
    input?.open();
  }

  /** The run stays in memory for as long as this takes. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    this.working++;
    try {
      return await work();
    } finally {
      this.working--;
      this.restart();
    }
  }

  /** Every step has gone as far as it can. `isLong` says that none is expected to go on soon. */
  atRest(isLong: boolean): void {
    this.delayMs = isLong ? Math.min(LONG_WAIT_GRACE_MS, this.afterMs) : this.afterMs;
    this.restart();
  }

  /** A step is about to go on. */
  wake(): void {
    clearTimeout(this.timer);
  }

  close(): void {
    this.isClosed = true;
    this.wake();
  }

  private restart(): void {
    clearTimeout(this.timer);
    if (this.isClosed) return;
    // An entry's work may begin only after the run has come to rest.
    this.timer = setTimeout(() => this.working === 0 && this.input?.end(), this.delayMs).unref();
  }
}
