import { createInbox, nanos, type Msg, type NatsConnection, type Subscription } from 'nats';
import { STREAM } from './stream';

const BATCH_MESSAGES = 1000;
const BATCH_BYTES = 4 * 1024 * 1024;
/** How long a batch gathers messages. */
const GATHER_MS = 200;

/**
 * Takes a consumer's messages in batches. The client's own `fetch` cannot bound both count and
 * bytes, and waits a second at the least.
 *
 * NATS 2.9 does not always say when a pull has expired, so a timer ends each batch. A message that
 * comes after that is kept for the next.
 */
export class Puller {
  private readonly inbox = createInbox();
  private readonly subscription: Subscription;
  private readonly gathered: Msg[] = [];
  private endBatch: (() => void) | undefined;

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

  async next(): Promise<Msg[]> {
    const request = { batch: BATCH_MESSAGES, max_bytes: BATCH_BYTES, expires: nanos(GATHER_MS) };
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${STREAM}.${this.consumer}`;
    this.connection.publish(subject, JSON.stringify(request), { reply: this.inbox });

    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, GATHER_MS);
      this.endBatch = () => {
        clearTimeout(timer);
        resolve();
      };
    });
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
    if (hasAllItsBytes || this.gathered.length >= BATCH_MESSAGES) this.endBatch?.();
  }
}
