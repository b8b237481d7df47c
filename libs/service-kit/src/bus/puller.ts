import {
  createInbox,
  nanos,
  type Msg,
  type NatsConnection,
  type Subscription,
} from '@nats-io/transport-node';
import { STREAM } from './stream';

const BATCH_MESSAGES = 1000;
/** More than the largest message that NATS takes. */
const BATCH_BYTES = 1.5 * 1024 * 1024;
/** How long a batch gathers messages. */
const GATHER_MS = 200;
/** After a batch that stayed empty, the next waits this long, and ends with its first message. */
const QUIET_MS = 2000;

/**
 * Takes a consumer's messages in batches. The client's own `fetch` waits a second at the least
 * for a batch to fill, and its `consume` gives no batches.
 *
 * NATS 2.9 does not always say when a pull has expired, so a timer ends each batch. A message that
 * comes after that is kept for the next.
 */
export class Puller {
  private readonly inbox = createInbox();
  private readonly subscription: Subscription;
  private readonly gathered: Msg[] = [];
  private endBatch: (() => void) | undefined;
  private isQuiet = false;

  constructor(
    private readonly connection: NatsConnection,
    private readonly consumer: string,
  ) {
    this.subscription = connection.subscribe(this.inbox, {
      callback: (error, message) => {
        if (!error) this.gather(message);
      },
    });
  }

  /** The batch ends early if `over` aborts. */
  async next(over: AbortSignal): Promise<Msg[]> {
    this.isQuiet &&= this.gathered.length === 0;
    const [batch, waitMs] = this.isQuiet ? [1, QUIET_MS] : [BATCH_MESSAGES, GATHER_MS];
    const request = { batch, max_bytes: BATCH_BYTES, expires: nanos(waitMs) };
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${STREAM}.${this.consumer}`;
    this.connection.publish(subject, JSON.stringify(request), { reply: this.inbox });

    await new Promise<void>((resolve) => {
      const end = () => {
        clearTimeout(timer);
        over.removeEventListener('abort', end);
        resolve();
      };
      const timer = setTimeout(end, over.aborted ? 0 : waitMs);
      over.addEventListener('abort', end);
      this.endBatch = end;
    });
    this.isQuiet = this.gathered.length === 0;
    return this.gathered.splice(0);
  }

  close(): void {
    this.subscription.unsubscribe();
  }

  /**
   * A message with no reply subject is a status, such as 409 when the next would pass `max_bytes`.
   */
  private gather(message: Msg): void {
    if (message.reply) this.gathered.push(message);
    const hasAllItsBytes = message.headers?.code === 409 && this.gathered.length > 0;
    const isFull = this.gathered.length >= (this.isQuiet ? 1 : BATCH_MESSAGES);
    if (hasAllItsBytes || isFull) this.endBatch?.();
  }
}
