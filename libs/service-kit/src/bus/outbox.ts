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

export interface TracedEvent {
  event: Event;
  trace: Trace;
}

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
  private readonly underWay = new Set<Promise<unknown>>();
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

  /**
   * Stores events as part of a transaction. Call what this gives once that has committed, and they
   * are published at once, without being read back.
   */
  async add(sql: EntityManager, events: TracedEvent[]): Promise<() => void> {
    const jobs = events.map(({ event, trace }) => jobOf(event, trace));
    const leased = this.options.bus.session !== undefined && jobs.every(fitsTheStream);
    const stored = await this.store(sql, jobs, leased);
    if (!leased) return () => this.relay.wake();
    return () => {
      const publishing = this.queue.handle(stored, async (job, index) => {
        const traced = events[index];
        if (traced) await this.publish(traced.event, job, RELAY_TIMEOUT_MS);
        this.waiting = Math.max(0, this.waiting - 1);
      });
      // What fails here stays in the table, for the relay.
      const settled = publishing.catch(() => {}).finally(() => this.underWay.delete(settled));
      this.underWay.add(settled);
    };
  }

  /** Resolves once the event is safe: on the stream if that is quick, and otherwise in Postgres. */
  async send(event: Event, trace: Trace): Promise<void> {
    const job = jobOf(event, trace);
    if (fitsTheStream(job) && performance.now() >= this.suspectUntil) {
      try {
        return await this.publish(event, job, DIRECT_TIMEOUT_MS);
      } catch {
        this.suspectUntil = performance.now() + SUSPICION_MS;
      }
    }
    await this.options.database.use((sql) => this.store(sql, [job]));
    this.relay.wake();
  }

  async close(): Promise<void> {
    await Promise.all(this.underWay);
    await this.closers.close();
  }

  private async store(sql: EntityManager, jobs: Job[], leased = false) {
    if (jobs.length === 0) return [];
    if (this.waiting >= this.maxWaiting) {
      throw unavailable(`The outbox has reached its limit of ${this.maxWaiting} events.`);
    }
    const stored = await this.queue.add(sql, jobs, { leased });
    this.waiting += jobs.length;
    return stored;
  }

  private publish(event: Event, job: Job, timeoutMs: number): Promise<void> {
    const { headers, payload } = job;
    return this.options.bus.publish(
      { id: event.id, subject: subjectOf(event), headers, payload },
      timeoutMs,
    );
  }

  private async relayBatch(closing: AbortSignal) {
    const { database, bus, shrink } = this.options;
    if (!database.isOpen || !bus.session) return 'later';
    const relayed = await this.queue.work(async (job) => {
      const event = fromBinary(EventSchema, job.payload);
      if (fitsTheStream(job) || !shrink) {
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

function fitsTheStream({ payload }: Job): boolean {
  return payload.length <= LARGEST_MESSAGE_BYTES;
}

function jobOf(event: Event, trace: Trace): Job {
  return { headers: traceHeaders(trace), payload: toBinary(EventSchema, event) };
}
