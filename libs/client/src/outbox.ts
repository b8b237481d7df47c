import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Code, ConnectError } from '@connectrpc/connect';
import { ApiError, PAYLOAD_TOO_LARGE } from '@penstock/api';
import { traceOf, type CallOptions, type TraceOptions } from './calls';
import { requestOf, textOf, type NewEvent } from './events';
import type { Penstock } from './penstock';

const BATCH_EVENTS = 100;
const RETRY_MS = 1000;

/** A `pg` client, or anything that queries like one. */
export interface Queryable {
  query(text: string, values?: unknown[]): Promise<unknown>;
}

interface PooledClient extends Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: Row[] }>;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
  release(destroy?: boolean): void;
}

/** The trace's other headers lie inside the event, so that the table needs no column for them. */
type StoredEvent = NewEvent & { trace?: TraceOptions };

interface Row {
  position: string;
  event: string;
  traceparent: string | null;
}

export interface OutboxOptions {
  /** A `pg` pool on your own database. */
  pool: { connect(): Promise<PooledClient> };
  penstock: Penstock;
  /** `name` or `schema.name`. The default is `penstock_outbox`. */
  table?: string;
  /** How often an empty outbox is looked at. The default is 200 ms. */
  pollMs?: number;
  /** Is called with each failure to deliver. The default prints it. */
  onError?: (error: unknown) => void;
}

/**
 * Makes publishing an event part of your own transaction. An event that commits reaches Penstock
 * once, through any crash or outage, and those of one subject in the order they were added. One
 * that Penstock refuses for good stays in the table, with the reason in `refusal`.
 */
export class Outbox {
  private readonly table: string;
  private readonly closing = new AbortController();
  private relaying: Promise<void> | undefined;

  constructor(private readonly options: OutboxOptions) {
    const { table = 'penstock_outbox' } = options;
    if (!/^\w+(?:\.\w+)?$/.test(table)) {
      throw new TypeError(`"${table}" is not the name of a table`);
    }
    this.table = table.replace(/\w+/g, '"$&"');
  }

  /** Creates the table if it is missing, and starts delivering. Any number of replicas may. */
  async start(): Promise<void> {
    await this.exclusively('wait', (sql) =>
      sql.query(
        `create table if not exists ${this.table} (
           position bigint generated always as identity primary key,
           event text not null,
           traceparent text,
           refusal text,
           added_at timestamptz not null default now()
         )`,
      ),
    );
    this.relaying ??= this.relay();
  }

  /** Adds an event within your transaction, and gives its id. A malformed one throws now. */
  async add(transaction: Queryable, event: NewEvent, options: CallOptions = {}): Promise<string> {
    // The id is what makes a second delivery harmless.
    const stored = { ...event, id: event.id || randomUUID(), payload: textOf(event.payload) };
    requestOf(stored);
    const { traceparent, ...trace } = traceOf(options);
    await transaction.query(`insert into ${this.table} (event, traceparent) values ($1, $2)`, [
      JSON.stringify({ ...stored, trace } satisfies StoredEvent),
      traceparent,
    ]);
    return stored.id;
  }

  /** Stops delivering. What is left goes out after the next start. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.relaying;
  }

  private async relay(): Promise<void> {
    const { signal } = this.closing;
    // Each delivery of a batch listens to it.
    setMaxListeners(0, signal);
    const { pollMs = 200 } = this.options;
    while (!signal.aborted) {
      const pauseMs = await this.exclusively('skip', (sql) => this.deliverBatch(sql)).catch(
        (error: unknown) => {
          this.report(error);
          return RETRY_MS;
        },
      );
      await sleep(pauseMs ?? pollMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Gives the pause before the next batch, or `undefined` if the outbox is empty. */
  private async deliverBatch(sql: PooledClient): Promise<number | undefined> {
    const { rows } = await sql.query(
      `select position, event, traceparent from ${this.table}
       where refusal is null order by position limit ${BATCH_EVENTS}`,
    );
    // An event is sent only after the one before it of the same subject has been settled.
    const settled = new Map<string, string | null>();
    const lastOfSubject = new Map<string, Promise<boolean>>();
    for (const row of rows) {
      const event: StoredEvent = JSON.parse(row.event);
      const subject = event.subject ? `${event.subject.type}:${event.subject.id}` : row.position;
      const before = lastOfSubject.get(subject) ?? Promise.resolve(true);
      lastOfSubject.set(
        subject,
        before.then((isSettled) => isSettled && this.deliver(row, event, settled)),
      );
    }
    await Promise.all(lastOfSubject.values());
    if (rows.length === 0) return undefined;

    await sql.query(
      `with settled (position, refusal) as (select * from unnest($1::bigint[], $2::text[])),
       delivered as (
         delete from ${this.table} where position in (select position from settled where refusal is null)
       )
       update ${this.table} as outbox set refusal = settled.refusal from settled
       where outbox.position = settled.position and settled.refusal is not null`,
      [[...settled.keys()], [...settled.values()]],
    );
    return settled.size === rows.length ? 0 : RETRY_MS;
  }

  /** Notes the row's refusal, or null if it was taken. Says false if it is to be tried again. */
  private async deliver(
    row: Row,
    { trace, ...event }: StoredEvent,
    settled: Map<string, string | null>,
  ) {
    const call = {
      ...trace,
      traceparent: row.traceparent ?? undefined,
      signal: this.closing.signal,
    };
    try {
      await this.options.penstock.publishEvent(event, call);
      settled.set(row.position, null);
    } catch (thrown) {
      const error = ConnectError.from(thrown);
      this.report(error);
      if (isPermanent(error)) settled.set(row.position, error.rawMessage.replaceAll('\0', ''));
    }
    return settled.has(row.position);
  }

  /** Runs work in a transaction that one replica has at a time. */
  private async exclusively<T>(ifTaken: 'wait' | 'skip', work: (sql: PooledClient) => Promise<T>) {
    const sql = await this.options.pool.connect();
    // The next query reports a lost connection. Without a listener, `pg` would end the process.
    const ignore = () => {};
    sql.on('error', ignore);
    try {
      await sql.query('begin');
      const lock =
        ifTaken === 'wait'
          ? 'select pg_advisory_xact_lock(hashtext($1), 0)'
          : 'select where pg_try_advisory_xact_lock(hashtext($1), 1)';
      const { rows } = await sql.query(lock, [this.table]);
      const result = rows.length > 0 ? await work(sql) : undefined;
      await sql.query('commit');
      sql.off('error', ignore);
      sql.release();
      return result;
    } catch (error) {
      sql.release(true);
      throw error;
    }
  }

  private report(error: unknown): void {
    const { onError = (each) => console.error('The Penstock outbox could not deliver:', each) } =
      this.options;
    if (!this.closing.signal.aborted) onError(error);
  }
}

/** A wrong key or a full queue can be fixed, so only a fault of the event itself is permanent. */
function isPermanent(error: ConnectError): boolean {
  const refusal = ApiError.received(error);
  return refusal?.code === Code.InvalidArgument || refusal?.reason === PAYLOAD_TOO_LARGE;
}
