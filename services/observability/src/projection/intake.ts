import { EventSchema, isUnavailable } from '@penstock/api';
import {
  consumerSpanOf,
  decode,
  repeat,
  traceIdOf,
  unpackEvents,
  type Database,
  type Delivery,
  type Loop,
  type ServiceContext,
  type SpanTemplate,
} from '@penstock/service-kit';
import { Parking } from './parking';
import type { Projection } from './projection';

type Context = Pick<ServiceContext, 'name' | 'log' | 'spans' | 'metrics'>;

/** Feeds the stream's messages to the projection, and parks those that it cannot take. */
export class Intake {
  private readonly parking: Parking;
  private readonly retrying: Loop;

  constructor(
    private readonly context: Context,
    database: Database,
    private readonly projection: Projection,
  ) {
    this.parking = new Parking(database);
    // Parked events are retried once at each start, since only a new release can apply what the
    // last one could not.
    this.retrying = repeat(
      { task: 'retry parked events', log: context.log, pauseMs: 500 },
      async () => {
        if (!database.isOpen) return 'later';
        await this.retryParked();
        return 'never';
      },
    );
  }

  /** Throws only in an outage, when the whole batch is worth delivering again. */
  async take(batch: Delivery[]): Promise<void> {
    const [startedAt, since] = [Date.now(), performance.now()];
    let recorded: boolean[] = [];
    try {
      if (await this.faultOf(batch.map(({ payload }) => payload))) {
        for (const delivery of batch) recorded.push(await this.takeAlone(delivery));
      } else recorded = batch.map(() => true);
    } finally {
      this.writeSpans(batch, recorded, { startedAt, durationMs: performance.now() - since });
    }
  }

  close(): Promise<void> {
    return this.retrying.close();
  }

  private writeSpans(
    batch: Delivery[],
    recorded: boolean[],
    { startedAt, durationMs }: { startedAt: number; durationMs: number },
  ): void {
    const templates = new Map<string, SpanTemplate>();
    for (const [index, { subject, trace }] of batch.entries()) {
      const usual = templates.get(subject) ?? consumerSpanOf('record', subject);
      templates.set(subject, usual);
      const template = recorded[index] ? usual : consumerSpanOf('record', subject, 'not_recorded');
      this.context.spans.write({ template, startedAt, durationMs }, trace);
    }
  }

  private async takeAlone({ subject, payload, trace }: Delivery): Promise<boolean> {
    const fault = await this.faultOf([payload]);
    if (!fault) return true;
    await this.parking.park(subject, payload, fault.cause);
    // The cause may quote the payload, so it stays in the table.
    this.context.log.error(
      { subject, trace_id: traceIdOf(trace) },
      'Parked an event in parked_events',
    );
    await this.countParked();
    return false;
  }

  /** Applies events, and gives what is wrong with them if that fails. An outage is thrown. */
  private async faultOf(payloads: Uint8Array[]): Promise<{ cause: unknown } | undefined> {
    try {
      await this.projection.apply(payloads.map((payload) => decode(EventSchema, payload)));
      return undefined;
    } catch (cause) {
      if (isUnavailable(cause)) throw cause;
      return { cause };
    }
  }

  private async retryParked(): Promise<void> {
    let event = await this.parking.next('0');
    while (event) {
      // A replica of release 0.1.0 parks a whole batch, since it cannot read one.
      const payloads = unpackEvents(event.payload).map(({ payload }) => payload);
      if (!(await this.faultOf(payloads))) await this.parking.remove(event.id);
      event = await this.parking.next(event.id);
    }
    await this.countParked();
  }

  private async countParked(): Promise<void> {
    const { name: service, metrics } = this.context;
    metrics.backlog.set({ service, backlog: 'parked' }, await this.parking.size());
  }
}
