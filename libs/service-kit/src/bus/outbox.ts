import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { EventSchema, unavailable, type Event } from '@penstock/api';
import type { EntityManager } from 'typeorm';
import { readConfig, setting } from '../config/config';
import type { Database } from '../database/database';
import { Queue, type Job } from '../database/queue';
import { Closers } from '../lifecycle/closers';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import { traceFrom, traceHeaders, type Trace } from '../telemetry/trace';
import type { Bus } from './bus';
import { subjectOf } from './stream';

/** Well under the 1 MB that NATS takes, so that one event cannot hold up many. */
const LARGEST_MESSAGE_BYTES = 256 * 1024;
const DIRECT_TIMEOUT_MS = 250;
const RELAY_TIMEOUT_MS = 3000;
/** After a failed publish, events go straight to Postgres for this long, and do not each wait. */
const SUSPICION_MS = 1000;

/** Delivers an event that is too large for the stream, and gives a small one to publish for it. */
export type ShrinkEvent = (event: Event, trace: Trace, closing: AbortSignal) => Promise<Event>;

export interface OutboxOptions {
  database: Database;
  bus: Bus;
  shrink?: ShrinkEvent;
}

/** Gets events onto the stream at least once, through any crash or outage. */
export class Outbox {
  private readonly queue: Queue;
  private readonly closers = new Closers();
  private readonly relay: Loop;
  private readonly maxWaiting: number;
  private waiting = 0;
  private suspectUntil = 0;

  constructor(
    private readonly context: Pick<ServiceContext, 'name' | 'env' | 'log' | 'metrics'>,
    private readonly options: OutboxOptions,
  ) {
    const { env, log } = context;
    this.maxWaiting = readConfig(env, {
      PENSTOCK_OUTBOX_LIMIT: setting.integer().default(1_000_000),
    }).PENSTOCK_OUTBOX_LIMIT;
    this.queue = new Queue(options.database, 'outbox');
    this.relay = this.closers.add(
      repeat({ task: 'relay the outbox', log, pauseMs: 500 }, (closing) =>
        this.relayBatch(closing),
      ),
    );
    this.closers.add(repeat({ task: 'count the outbox', log, pauseMs: 5000 }, () => this.count()));
  }

  /** Stores an event as part of a transaction. Call `wake` once that has committed. */
  async add(sql: EntityManager, event: Event, trace: Trace): Promise<void> {
    await this.store(sql, jobOf(event, trace));
  }

  wake(): void {
    this.relay.wake();
  }

  /** Resolves once the event is safe: on the stream if that is quick, and otherwise in Postgres. */
  async send(event: Event, trace: Trace): Promise<void> {
    const job = jobOf(event, trace);
    if (job.payload.length <= LARGEST_MESSAGE_BYTES && performance.now() >= this.suspectUntil) {
      try {
        return await this.publish(event, job, DIRECT_TIMEOUT_MS);
      } catch {
        this.suspectUntil = performance.now() + SUSPICION_MS;
      }
    }
    await this.options.database.use((sql) => this.store(sql, job));
    this.wake();
  }

  close(): Promise<void> {
    return this.closers.close();
  }

  private async store(sql: EntityManager, job: Job): Promise<void> {
    if (this.waiting >= this.maxWaiting) {
      throw unavailable(`The outbox has reached its limit of ${this.maxWaiting} events.`);
    }
    await this.queue.add(sql, job);
    this.waiting++;
  }

  private publish(event: Event, job: Job, timeoutMs: number): Promise<void> {
    return this.options.bus.publish({ ...job, id: event.id, subject: subjectOf(event) }, timeoutMs);
  }

  private async relayBatch(closing: AbortSignal) {
    const { database, bus, shrink } = this.options;
    if (!database.isOpen || !bus.session) return 'later';
    const relayed = await this.queue.work(async (job) => {
      const event = fromBinary(EventSchema, job.payload);
      if (job.payload.length <= LARGEST_MESSAGE_BYTES || !shrink) {
        return this.publish(event, job, RELAY_TIMEOUT_MS);
      }
      const trace = traceFrom((name) => job.headers[name]);
      const small = await shrink(event, trace, closing);
      return this.publish(small, jobOf(small, trace), RELAY_TIMEOUT_MS);
    });
    this.waiting = Math.max(0, this.waiting - relayed);
    return relayed > 0 ? 'now' : 'later';
  }

  /** Other replicas add to the same table, so the local count is set right now and then. */
  private async count() {
    if (this.options.database.isOpen) this.waiting = await this.queue.size();
    this.context.metrics.backlog.set(
      { service: this.context.name, backlog: 'outbox' },
      this.waiting,
    );
    return 'later' as const;
  }
}

function jobOf(event: Event, trace: Trace): Job {
  return { headers: traceHeaders(trace), payload: toBinary(EventSchema, event) };
}
