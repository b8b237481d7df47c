import type { EntityManager } from 'typeorm';
import type { Database } from './database';
import { givenRows } from './rows';
import { execute, type Statement } from './statements';

/** For a service's first migration. A change to the table is a new migration in each service. */
export const CREATE_JOBS_TABLE = `
  create table jobs (
    id bigint generated always as identity primary key,
    queue text not null,
    due_at timestamptz not null default now(),
    headers json not null,
    payload bytea compression lz4 not null
  );
  create index on jobs (queue, due_at)`;

type StoredJob = Job & { id: string };

export interface Job {
  headers: Record<string, string>;
  payload: Uint8Array;
}

const BATCH_JOBS = 500;
const BATCH_BYTES = 8 * 1024 * 1024;
const LEASE_SECONDS = 5;
const RETRY_SECONDS = 1;

/**
 * Work that waits in Postgres. Taking a job only leases it, so a crash leaves it to be taken again,
 * and whoever handles jobs must bear getting one twice.
 *
 * Graphile Worker and pg-boss keep payloads as `jsonb`, which refuses `\u0000` and would double the
 * size of a protobuf message.
 */
export class Queue {
  constructor(
    readonly database: Database,
    readonly name: string,
  ) {}

  /** Adds jobs as part of whatever transaction `sql` is in. */
  async add(sql: EntityManager, jobs: Job[]): Promise<void> {
    if (jobs.length > 0) await execute(sql, this.insertion(jobs));
  }

  /**
   * The statement that adds jobs, and gives their ids in order. If they are `leased`, the caller is
   * to handle and `settle` them once it has committed, and another worker gets them only if it does not.
   */
  insertion(jobs: Job[], { leased = false, delayMs = 0 } = {}): Statement {
    // The payloads go as one run of bytes, since an array of them would be sent as hex.
    let end = 0;
    const { source, values } = givenRows(jobs, {
      headers: ['text', ({ headers }) => JSON.stringify(headers)],
      size: ['int', ({ payload }) => payload.length],
      stop: ['int', ({ payload }) => (end += payload.length)],
    });
    const payloads = Buffer.concat(jobs.map(({ payload }) => payload));
    return {
      text: `insert into jobs (queue, headers, payload, due_at)
        select $4, headers::json, substr($5::bytea, stop - size + 1, size), now() + make_interval(secs => $6)
        from ${source} returning id`,
      values: [...values, this.name, payloads, leased ? LEASE_SECONDS : delayMs / 1000],
    };
  }

  /**
   * Handles a batch of due jobs, and says how many. If any fails, it throws once all have settled.
   */
  async work(handle: (job: Job) => Promise<void>): Promise<number> {
    const jobs = await this.take();
    const results = await Promise.allSettled(jobs.map(handle));
    const idsThat = (status: string) =>
      jobs.filter((_, index) => results[index]?.status === status).map(({ id }) => id);
    await this.settle({ done: idsThat('fulfilled'), failed: idsThat('rejected') });
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
    return jobs.length;
  }

  /** Removes the leased jobs that are done, and lets those that failed be taken again soon. */
  async settle({ done, failed }: { done: string[]; failed: string[] }): Promise<void> {
    if (done.length + failed.length === 0) return;
    await this.database.query(
      `with done as (delete from jobs where id = any($1))
       update jobs set due_at = now() + make_interval(secs => $3) where id = any($2)`,
      [done, failed, RETRY_SECONDS],
    );
  }

  /** Jobs that have been put off until later do not count. */
  async size(): Promise<number> {
    const [row] = await this.database.query<{ size: number }>(
      `select count(*)::int as size from jobs where queue = $1 and due_at <= now() + interval '${LEASE_SECONDS} seconds'`,
      [this.name],
    );
    return row?.size ?? 0;
  }

  private take(): Promise<StoredJob[]> {
    return this.database.query(
      `with due as (
         select id, octet_length(payload) as bytes from jobs
         where queue = $1 and due_at <= now()
         order by due_at limit $2 for update skip locked
       ), weighed as (
         select id, sum(bytes) over (order by id) - bytes as bytes_before from due
       ), leased as (
         update jobs set due_at = now() + make_interval(secs => $4)
         where id in (select id from weighed where bytes_before < $3)
         returning id, headers, payload
       )
       select * from leased order by id`,
      [this.name, BATCH_JOBS, BATCH_BYTES, LEASE_SECONDS],
    );
  }
}
