import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable, unavailable, type Event } from '@penstock/api';
import type { Bus } from './bus';
import { isNatsError } from './faults';
import { checkedPosition, readPages, sessionOf, type Page, type Position } from './reader';
import { SharedRead } from './shared-read';

const RETRY_MS = 250;

export interface Place extends Position {
  /** How many events have been given from the message after that position. */
  offset: number;
}

/** Its place is that up to which everything has been given. */
export interface TailEntry extends Place {
  /** Unset where only the position has moved. Other tails get the same object. */
  event?: Event;
}

export interface TailOptions {
  organizationId: string;
  /** Events of other types are passed over without being decoded. */
  types: ReadonlySet<string>;
  /** Unset starts from now. */
  after: Place | undefined;
  over: AbortSignal;
}

/**
 * Follows the stream for all of a replica's watches, with one read of it. A tail that starts far
 * back, or is too slow for that read, has one of its own until it has caught up.
 */
export class Tails {
  private shared: SharedRead | undefined;
  private open = 0;

  constructor(private readonly bus: Bus) {}

  /**
   * Gives an organization's events in order, with no gap, until the tail is over. The first entry
   * has only a position. After that, it waits out an outage of NATS.
   */
  async *follow(options: TailOptions): AsyncGenerator<TailEntry[]> {
    const { after, types, over } = options;
    const start = await checkedPosition(sessionOf(this.bus), after).catch(asOutage);
    let place: Place = { offset: 0, ...start };
    this.open++;
    try {
      yield [place];
      while (!over.aborted) {
        try {
          for await (const page of this.pagesAfter(place, options)) {
            const entries = entriesOf(page, place, types);
            place = entries.at(-1) ?? place;
            yield entries;
          }
        } catch (error) {
          if (!isNatsError(error) && !isUnavailable(error)) throw error;
          await sleep(RETRY_MS);
        }
      }
    } finally {
      if (--this.open === 0) this.stopShared();
    }
  }

  private async *pagesAfter(place: Place, { organizationId, over }: TailOptions) {
    const session = sessionOf(this.bus);
    if (this.shared?.hasEnded) {
      // What has ended it may well end the next too.
      await sleep(RETRY_MS);
    }
    if (!this.shared || this.shared.hasEnded) {
      const end = await checkedPosition(session, undefined);
      if (!this.shared || this.shared.hasEnded) this.shared = new SharedRead(this.bus, end);
    }

    const { shared } = this;
    if (shared.covers(place)) return yield* shared.follow(place, organizationId, over);
    for await (const page of readPages(session, place, { organizationId, over })) {
      yield page;
      if (this.shared?.covers({ stream: place.stream, position: page.position })) return;
    }
  }

  private stopShared(): void {
    this.shared?.stop();
    this.shared = undefined;
  }
}

/** The last of them has the place that the page ends at. */
function entriesOf(page: Page, after: Place, types: ReadonlySet<string>): TailEntry[] {
  const { stream } = after;
  const entries: TailEntry[] = [];
  let given = after.offset;
  for (const message of page.messages) {
    const events = types.has(message.type) ? message.events : [];
    for (const [index, event] of events.entries()) {
      if (index < given) continue;
      const isLast = index === events.length - 1;
      const [position, offset] = isLast ? [message.position, 0] : [message.position - 1, index + 1];
      entries.push({ stream, position, offset, event });
    }
    given = 0;
  }
  entries.push({ stream, position: page.position, offset: given });
  return entries;
}

function asOutage(error: unknown): never {
  throw isNatsError(error) ? unavailable('NATS did not answer.', error) : error;
}
