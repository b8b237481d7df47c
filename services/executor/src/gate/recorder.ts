import {
  packEvents,
  type Outbox,
  type ServiceContext,
  type TracedEvent,
} from '@penstock/service-kit';

/** A record this long may have to go by way of Postgres, which the others must not wait for. */
const LONG_RECORD = 64 * 1024;

/**
 * Sends together the records of the runs that end in one turn of the event loop. Unlike a `Batcher`,
 * it never waits for the batch before, since NATS takes any number at a time.
 */
export class Recorder {
  private batch: { events: TracedEvent[]; sent: Promise<void> } | undefined;

  constructor(
    private readonly scheduler: ServiceContext['scheduler'],
    private readonly outbox: Pick<Outbox, 'sendPacked'>,
  ) {}

  /** Resolves once the record is safe. `length` is that of its text. */
  record(event: TracedEvent, length: number): Promise<void> {
    if (length > LONG_RECORD) return this.outbox.sendPacked(packEvents([event]));
    this.batch ??= this.openBatch();
    this.batch.events.push(event);
    return this.batch.sent;
  }

  private openBatch() {
    const events: TracedEvent[] = [];
    const sent = this.scheduler.endOfTurn().then(() => {
      this.batch = undefined;
      return this.outbox.sendPacked(packEvents(events));
    });
    return { events, sent };
  }
}
