import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { intervalMsOf, type Connection } from '@penstock/api';
import { StepError, type HttpReply } from '@penstock/graph';
import { derivedId, type Statement } from '@penstock/service-kit';
import { retryAfterMs } from '@penstock/service-kit/egress/statuses';
import { LRUCache } from 'lru-cache';
import { cancelled } from '../records/cancellation';

/** Requests do not arrive as evenly as they leave, so they leave a little more slowly than the rate. */
const MARGIN = 1.08;
/** A durable run sleeps in Restate until its turn is this near, and then waits in its runner. */
const NEAR_MS = 1000;
const LONGEST_WAIT_IN_RUNNER_MS = 5000;
const LATE_MS = 30;
const LONGEST_HOLD_MS = 3_600_000;

/** Tells a durable run to come back later. It keeps its place in the queue. */
export class Deferred extends Error {
  constructor(readonly waitMs: number) {
    super('The request has to wait for its turn');
  }
}

export interface Requester {
  organizationId: string;
  /** Set for the step of a durable run, which can wait for as long as it takes. */
  queued?: { runId: string; step: string };
  /** Aborts when nobody waits for the reply any more. */
  gone?: AbortSignal;
}

/** Runs one of this file's statements. A gate thread has the main thread do that. */
export type ExecuteThrottling = (
  statement: Statement,
) => Promise<{ granted: boolean; waitMs: number }[]>;

interface Turn {
  id: string;
  throttleId: string;
  connection: Connection;
  requester: Requester;
  timeoutMs: number;
}

/** Gives up the places that some ended runs had in the queues. */
export function removalOfTurns(runIds: string[]): Statement {
  return {
    text: 'delete from throttle_turns where run_id = any($1) and not is_granted',
    values: [runIds],
  };
}

/** Keeps each connection's requests within its limits. The queues are in Postgres, so replicas share them. */
export class Throttles {
  /** A connection with no limits needs Postgres only while this replica knows that it is held. */
  private readonly held = new LRUCache<string, true>({ max: 10_000 });

  constructor(
    private readonly execute: ExecuteThrottling,
    private readonly clock: () => number,
  ) {}

  /** Sends a request when its turn has come. It throws `Deferred` if a durable run's is far off. */
  async inTurn(
    connection: Connection,
    requester: Requester,
    timeoutMs: number,
    send: () => Promise<HttpReply>,
  ): Promise<HttpReply> {
    const { rate, maxConcurrent, etag } = connection;
    // Saving a connection starts a new queue, which also ends a hold.
    const throttleId = () => derivedId(requester.organizationId, `${connection.name} ${etag}`);
    if (!rate && !maxConcurrent && !this.held.has(etag)) {
      return this.holdIfAsked(await send(), etag, throttleId);
    }

    const { queued } = requester;
    const id = queued ? derivedId(queued.runId, `turn ${queued.step}`) : randomUUID();
    const turn = { id, throttleId: throttleId(), connection, requester, timeoutMs };
    await this.waitFor(turn);
    const since = performance.now();
    try {
      return await this.holdIfAsked(await send(), etag, throttleId);
    } finally {
      if (maxConcurrent) await this.release(turn, performance.now() - since);
    }
  }

  private async waitFor(turn: Turn): Promise<void> {
    const { connection, requester, timeoutMs } = turn;
    const deadline = performance.now() + (requester.queued ? LONGEST_WAIT_IN_RUNNER_MS : timeoutMs);
    for (;;) {
      const askedAt = performance.now();
      const { granted, waitMs } = await this.take(turn);
      if (granted) {
        if (waitMs > 0) await sleep(waitMs);
        // A request that leaves late must not be followed too closely by the next.
        const isLate = connection.rate && performance.now() - askedAt - waitMs > LATE_MS;
        if (isLate) void this.holdFor(turn.throttleId, intervalMsOf(connection.rate) ?? 0);
        return;
      }
      const leftMs = deadline - performance.now();
      if (requester.queued && (waitMs > 1.5 * NEAR_MS || leftMs <= 0)) {
        throw new Deferred(Math.ceil(Math.max(0, waitMs - NEAR_MS)));
      }
      if (leftMs <= 0 || requester.gone?.aborted) break;
      await sleep(Math.min(waitMs, leftMs, NEAR_MS));
    }
    await this.execute({
      text: 'delete from throttle_turns where id = $1',
      values: [turn.id],
    });
    if (requester.gone?.aborted) throw cancelled();
    throw new StepError(
      'rate_limited',
      `The connection "${connection.name}" had no turn free within ${timeoutMs} ms`,
    );
  }

  private async take({ id, throttleId, connection, requester, timeoutMs }: Turn) {
    const intervalMs = MARGIN * (intervalMsOf(connection.rate) ?? 0);
    const [row] = await this.execute({
      text: 'select granted, wait_ms as "waitMs" from take_turn($1, $2, $3, $4, $5, $6)',
      values: [
        throttleId,
        id,
        requester.queued?.runId,
        intervalMs,
        connection.maxConcurrent || null,
        timeoutMs + 1000,
      ],
    });
    if (!row) throw new TypeError('take_turn gave no row');
    return row;
  }

  /** If this fails, the turn lapses at its request's timeout. The reply must not be lost for that. */
  private async release({ id, throttleId }: Turn, tookMs: number): Promise<void> {
    const text = `with timed as (update throttles set mean_ms = 0.8 * mean_ms + 0.2 * $3 where id = $2 returning id)
      delete from throttle_turns where id = $1 and throttle_id = (table timed)`;
    await this.execute({ text, values: [id, throttleId, tookMs] }).catch(() => {});
  }

  private async holdIfAsked(
    reply: HttpReply,
    etag: string,
    throttleId: () => string,
  ): Promise<HttpReply> {
    if (reply.status !== 429 && reply.status !== 503) return reply;
    const askedMs = retryAfterMs(reply.headers['retry-after']?.toString(), this.clock());
    const ttl = Math.ceil(Math.min(askedMs, LONGEST_HOLD_MS));
    if (ttl <= 0) return reply;
    if (await this.holdFor(throttleId(), ttl)) this.held.set(etag, true, { ttl });
    return reply;
  }

  /** Says false if Postgres is away. The next request then gets the partner's refusal itself. */
  private holdFor(throttleId: string, ms: number): Promise<boolean> {
    const text = `insert into throttles values ($1, clock_timestamp() + $2 * interval '1 ms')
      on conflict (id) do update set next_at = greatest(throttles.next_at, excluded.next_at)`;
    return this.execute({ text, values: [throttleId, ms] }).then(
      () => true,
      () => false,
    );
  }
}
