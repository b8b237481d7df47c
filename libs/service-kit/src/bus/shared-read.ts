import { EventEmitter, once } from 'node:events';
import type { Bus } from './bus';
import { readPages, sessionOf, type Page, type Position, type StreamMessage } from './reader';

/** A watch that is further behind than this reads the stream by itself until it has caught up. */
const KEPT_BYTES = 32 * 1024 * 1024;
/** What a kept message is taken to cost beyond its own size. */
const MESSAGE_BYTES = 512;
/** A watch takes this many at a time, so that a stalled one holds on to little. */
const PAGE_MESSAGES = 8;

/** One read of the whole stream, whose latest messages any number of watches can follow. */
export class SharedRead {
  /** It has failed, or has been stopped. Its watches go on with another. */
  hasEnded = false;
  private readonly stream: string;
  private readonly kept: StreamMessage[] = [];
  private keptBytes = 0;
  /** Every message after `from`, and up to `until`, is kept. */
  private from: number;
  private until: number;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();

  constructor(bus: Bus, start: Position) {
    this.stream = start.stream;
    this.from = this.until = start.position;
    // Each watch meets the same fault as it goes on by itself, and knows what that means for it.
    void this.read(bus, start)
      .catch(() => {})
      .finally(() => this.stop());
  }

  covers({ stream, position }: Position): boolean {
    return !this.hasEnded && stream === this.stream && position >= this.from;
  }

  /** Gives an organization's messages for as long as this covers the position that it has come to. */
  async *follow(after: Position, organizationId: string, over: AbortSignal): AsyncGenerator<Page> {
    let { position } = after;
    while (!over.aborted && this.covers({ stream: after.stream, position })) {
      if (position >= this.until) {
        // It rejects only if the watch is over.
        await once(this.changes, 'change', { signal: over }).catch(() => {});
        if (position >= this.until) yield { messages: [], position };
        continue;
      }
      const page = this.pageAfter(position, organizationId);
      ({ position } = page);
      yield page;
    }
  }

  stop(): void {
    this.hasEnded = true;
    this.stopping.abort();
    this.changes.emit('change');
  }

  private pageAfter(position: number, organizationId: string): Page {
    const messages = [];
    const first = this.kept.findLastIndex((each) => each.position <= position) + 1;
    for (const message of this.kept.slice(first)) {
      if (message.organizationId !== organizationId) continue;
      if (messages.push(message) === PAGE_MESSAGES) return { messages, position: message.position };
    }
    return { messages, position: this.until };
  }

  private async read(bus: Bus, start: Position): Promise<void> {
    for await (const page of readPages(sessionOf(bus), start, { over: this.stopping.signal })) {
      for (const message of page.messages) {
        this.kept.push(message);
        this.keptBytes += MESSAGE_BYTES + message.bytes;
      }
      for (let oldest; this.keptBytes > KEPT_BYTES && (oldest = this.kept.shift());) {
        this.keptBytes -= MESSAGE_BYTES + oldest.bytes;
        this.from = oldest.position;
      }
      this.until = page.position;
      this.changes.emit('change');
    }
  }
}
