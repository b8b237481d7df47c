import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable } from '@penstock/api/errors';

const BATCH_ITEMS = 200;
const ENOUGH_ITEMS = 20;
const LONGEST_GATHERING_MS = 50;
const BATCH_BYTES = 8 * 1024 * 1024;

interface Waiting<Item> {
  item: Item;
  bytes: number;
  resolve: () => void;
  reject: (error: unknown) => void;
}

/**
 * Waits briefly for more items after a round that had several, but not many. A small batch costs
 * almost as much as a large one, so the wait grows with the time that the round took, and so with
 * the load.
 */
export async function gather(items: number, roundMs: number): Promise<void> {
  if (items > 1 && items < ENOUGH_ITEMS) {
    await sleep(Math.min(3 * roundMs, LONGEST_GATHERING_MS));
  }
}

/**
 * Takes items to the database in batches, one batch at a time. A batch leaves at the end of
 * the event loop's turn, so a quiet service pays nothing, and a busy one commits many items at once.
 */
export class Batcher<Item> {
  private readonly waiting: Waiting<Item>[] = [];
  private isWriting = false;

  /** `write` takes all of its items or, if it throws, none. */
  constructor(private readonly write: (items: Item[]) => Promise<void>) {}

  /** Resolves once the item is written. */
  add(item: Item, bytes = 0): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, bytes, resolve, reject });
      if (!this.isWriting) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.isWriting = true;
    await nextTurn();
    while (this.waiting.length > 0) {
      const batch = this.take();
      const since = performance.now();
      await this.settle(batch);
      await gather(batch.length + this.waiting.length, performance.now() - since);
    }
    this.isWriting = false;
  }

  private take(): Waiting<Item>[] {
    let bytes = 0;
    const past = this.waiting.findIndex((each, index) => {
      bytes += each.bytes;
      return index === BATCH_ITEMS || (index > 0 && bytes > BATCH_BYTES);
    });
    return this.waiting.splice(0, past === -1 ? Infinity : past);
  }

  private async settle(batch: Waiting<Item>[]): Promise<void> {
    try {
      await this.write(batch.map(({ item }) => item));
      for (const { resolve } of batch) resolve();
    } catch (error) {
      if (isUnavailable(error)) {
        // Those behind would each wait out the same outage in turn.
        for (const { reject } of [...batch, ...this.waiting.splice(0)]) reject(error);
      } else if (batch.length === 1) batch[0]?.reject(error);
      // One item's fault must not fail the others.
      else for (const each of batch) await this.settle([each]);
    }
  }
}

/** Writing an item of this size takes long enough to hold up the others in its batch. */
const LARGE_ITEM_BYTES = 256 * 1024;

/** The same, but small items never wait for large ones. So items keep their order only within a kind. */
export class SizedBatcher<Item> {
  private readonly small: Batcher<Item>;
  private readonly large: Batcher<Item>;

  constructor(write: (items: Item[]) => Promise<void>) {
    this.small = new Batcher(write);
    this.large = new Batcher(write);
  }

  add(item: Item, bytes: number): Promise<void> {
    // A large item counts as a full batch, so that it is written alone.
    if (bytes > LARGE_ITEM_BYTES) return this.large.add(item, BATCH_BYTES);
    return this.small.add(item, bytes);
  }
}
