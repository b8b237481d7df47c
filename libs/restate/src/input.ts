import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

/** Lets a handler find the stream that it is being run for. It never leaves this process. */
const STREAM_HEADER = 'penstock-stream';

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
  private hasActivity = false;

  constructor(request: AsyncIterable<Uint8Array>) {
    this.source = request[Symbol.asyncIterator]();
  }

  next(): Promise<IteratorResult<Uint8Array>> {
    if (this.state === 'ended') return Promise.resolve(DONE);
    this.hasActivity = true;
    return new Promise((resolve, reject) => {
      this.interrupt = () => resolve(DONE);
      this.source.next().then(resolve, reject);
    });
  }

  /** Whether something has come since this was last asked. */
  takeActivity(): boolean {
    const { hasActivity } = this;
    this.hasActivity = false;
    return hasActivity;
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

type Request = Readable & { url?: string; httpVersionMajor: number; headers: IncomingHttpHeaders };

/** The inputs of the invocations that an endpoint is answering. */
export class Inputs {
  private readonly open = new Map<string, Input>();
  private count = 0;

  /** Gives a request's input, and what the SDK is to get in the place of the request. */
  add(request: Request): { input: Input; standIn: object } {
    const stream = String(this.count++);
    const input = new Input(request);
    this.open.set(stream, input);
    request.once('close', () => this.open.delete(stream));
    // All that the SDK reads of a request.
    const standIn = {
      url: request.url,
      httpVersionMajor: request.httpVersionMajor,
      headers: { ...request.headers, [STREAM_HEADER]: stream },
      once: request.once.bind(request),
      [Symbol.asyncIterator]: () => input,
    };
    return { input, standIn };
  }

  /** Gives `undefined` if Restate has hung up. */
  of({ attemptHeaders }: { attemptHeaders: ReadonlyMap<string, unknown> }): Input | undefined {
    return this.open.get(String(attemptHeaders.get(STREAM_HEADER)));
  }

  endAll(): void {
    for (const input of this.open.values()) input.end();
  }
}
