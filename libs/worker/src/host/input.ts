const DONE = { done: true, value: undefined } as const;

/**
 * What Restate sends on one invocation's stream. Ending it early makes the SDK suspend the run at
 * its next wait, which Restate counts as no failure.
 */
export class Input implements AsyncIterator<Uint8Array> {
  private readonly source: AsyncIterator<Uint8Array>;
  private interrupt: (() => void) | undefined;
  private state: 'replaying' | 'open' | 'ended' = 'replaying';
  private isToEnd = false;
  private hasNews = false;

  constructor(request: AsyncIterable<Uint8Array>) {
    this.source = request[Symbol.asyncIterator]();
  }

  next(): Promise<IteratorResult<Uint8Array>> {
    if (this.state === 'ended') return Promise.resolve(DONE);
    this.hasNews = true;
    return new Promise((resolve, reject) => {
      this.interrupt = () => resolve(DONE);
      this.source.next().then(resolve, reject);
    });
  }

  /** Whether something has come since this was last asked. */
  takeActivity(): boolean {
    const { hasNews } = this;
    this.hasNews = false;
    return hasNews;
  }

  /** The SDK has the whole journal, so the rest can be cut off. */
  open(): void {
    this.state = 'open';
    if (this.isToEnd) this.end();
  }

  end(): void {
    this.isToEnd = true;
    if (this.state !== 'open') return;
    this.state = 'ended';
    this.interrupt?.();
    // A stream that is not read to its end is never closed.
    this.discardRest().catch(() => {});
  }

  private async discardRest(): Promise<void> {
    while (!(await this.source.next()).done);
  }
}
