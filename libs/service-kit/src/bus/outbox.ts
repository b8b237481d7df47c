import { EventSchema, unavailable, type Event } from '@penstock/api';
import type { EntityManager } from 'typeorm';
import { readConfig, setting } from '../config/config';
import type { Database } from '../database/database';
import { Queue, type Job } from '../database/queue';
import { execute, type Statement } from '../database/statements';
import { decode } from '../encoding/decode';
import { Closers } from '../lifecycle/closers';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import type { Trace } from '../telemetry/trace';
import { LARGEST_MESSAGE_BYTES, packEvents, unpackEvents, type TracedEvent } from './batches';
import type { Bus } from './bus';
import type { Message } from './stream';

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
  /**
   * Which of the events that wait in Postgres this replica publishes. With `own`, the default, it
   * publishes its own, and checks now and then for what others have left. With `none`, it leaves
   * them all to replicas that have `all`, which poll constantly.
   */
  relays?: 'none' | 'own' | 'all';
}

/** Gets events onto the stream at least once, through any crash or outage. */
export class Outbox {
  private readonly queue: Queue;
  private readonly closers = new Closers();
  private readonly relay: Loop;
  private readonly settling: Loop;
  private readonly maxWaiting: number;
  private readonly underWay = new Set<Promise<unknown>>();
  /** Jobs that were published as they were added. They are removed together, well within their lease. */
  private published = { done: [] as string[], failed: [] as string[] };
  private waiting = 0;
  private suspectUntil = 0;

  constructor(
    private readonly context: Pick<ServiceContext, 'name' | 'env' | 'log' | 'metrics'>,
    private readonly options: OutboxOptions,
  ) {
    const { env, log } = context;
    this.maxWaiting = readConfig(env, {
      PENSTOCK_OUTBOX_LIMIT: setting.integer(),
    }).PENSTOCK_OUTBOX_LIMIT;
    this.queue = new Queue(options.database, 'outbox');
    this.relay = this.closers.add(
      repeat({ task: 'relay the outbox', log, pauseMs: 500 }, (closing) =>
        this.relayBatch(closing),
      ),
    );
    this.closers.add(repeat({ task: 'count the outbox', log, pauseMs: 5000 }, () => this.count()));
    this.settling = this.closers.add(
      repeat({ task: 'remove published events', log, pauseMs: 200 }, () => this.settlePublished()),
    );
  }

  /**
   * Stores events as part of a transaction. Call what this gives once that has committed, and they
   * are published at once, without being read back.
   */
  async add(sql: EntityManager, events: TracedEvent[]): Promise<() => void> {
    const { statements, publish } = this.stage(events);
    for (const statement of statements) await execute(sql, statement);
    return publish;
  }

  /** The same, for a caller that runs the statements itself. */
  stage(events: TracedEvent[]): { statements: Statement[]; publish: () => void } {
    const messages = packEvents(events);
    if (messages.length === 0) return { statements: [], publish() {} };
    const leased = this.options.bus.session !== undefined && messages.every(fitsTheStream);
    const insertion = this.insertion(messages, leased);
    if (!leased) return { statements: [insertion], publish: () => this.relay.wake() };

    let jobIds: string[] = [];
    return {
      statements: [{ ...insertion, onRows: (rows) => (jobIds = rows.map(({ id }) => id)) }],
      publish: () =>
        messages.forEach((each, index) => this.publishLeased(each, jobIds[index] ?? '')),
    };
  }

  /**
   * Resolves once the events are safe: on the stream if that is quick, and otherwise in Postgres.
   * NATS drops them if it has just been sent the very same ones.
   */
  send(events: TracedEvent[]): Promise<void> {
    return this.sendPacked(packEvents(events));
  }

  /** The same, for events that have been packed already. */
  async sendPacked(messages: Message[]): Promise<void> {
    if (messages.length === 0) return;
    if (messages.every(fitsTheStream) && performance.now() >= this.suspectUntil) {
      try {
        return await this.publish(messages, DIRECT_TIMEOUT_MS);
      } catch {
        this.suspectUntil = performance.now() + SUSPICION_MS;
      }
    }
    await this.options.database.execute(this.insertion(messages, false));
    this.relay.wake();
  }

  async close(): Promise<void> {
    await Promise.all(this.underWay);
    await this.closers.close();
    // Whatever stays in the table is published again.
    await this.settlePublished().catch(() => {});
  }

  private insertion(messages: Message[], leased: boolean): Statement {
    if (this.waiting >= this.maxWaiting) {
      throw unavailable(`The outbox has reached its limit of ${this.maxWaiting} messages.`);
    }
    this.waiting += messages.length;
    return this.queue.insertion(
      messages.map(({ payload }) => ({ headers: {}, payload })),
      { leased },
    );
  }

  private async publish(messages: Message[], timeoutMs: number): Promise<void> {
    await Promise.all(messages.map((message) => this.options.bus.publish(message, timeoutMs)));
  }

  /** What fails here stays in the table, for the relay. */
  private publishLeased(message: Message, jobId: string): void {
    const publishing = this.options.bus
      .publish(message, RELAY_TIMEOUT_MS)
      .then(
        () => {
          this.published.done.push(jobId);
          this.waiting = Math.max(0, this.waiting - 1);
        },
        () => this.published.failed.push(jobId),
      )
      .finally(() => this.underWay.delete(publishing));
    this.underWay.add(publishing);
    this.settling.nudge();
  }

  private async settlePublished() {
    const { published } = this;
    this.published = { done: [], failed: [] };
    await this.queue.settle(published);
    if (published.failed.length > 0) this.relay.nudge();
    return 'idle' as const;
  }

  private async relayBatch(closing: AbortSignal) {
    const { database, bus, relays = 'own' } = this.options;
    if (relays === 'none') return 'never';
    if (!database.isOpen || !bus.session) return 'later';
    const relayed = await this.queue.work((job) => this.relayJob(job, closing));
    this.waiting = Math.max(0, this.waiting - relayed);
    if (relayed > 0) return 'now';
    return relays === 'all' || this.waiting > 0 ? 'later' : 'idle';
  }

  /** A job that is too large for the stream holds just one event. */
  private async relayJob(job: Job, closing: AbortSignal): Promise<void> {
    const shrink = fitsTheStream(job) ? undefined : this.options.shrink;
    const reading = unpackEvents(job.payload, (name) => job.headers[name]).map(
      async ({ payload, trace }) => {
        const event = decode(EventSchema, payload);
        return { event: shrink ? await shrink(event, trace, closing) : event, trace };
      },
    );
    await this.publish(packEvents(await Promise.all(reading)), RELAY_TIMEOUT_MS);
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

function fitsTheStream({ payload }: Pick<Message, 'payload'>): boolean {
  return payload.length <= LARGEST_MESSAGE_BYTES;
}
