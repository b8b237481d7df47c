import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'pg';

/** Keeps count of the eager runs that are in flight. While Postgres is away, the last count holds. */
export class EagerRuns {
  count = 0;
  isCounting = true;

  constructor(connectionString) {
    const timeouts = { connectionTimeoutMillis: 1000, query_timeout: 1000 };
    this.pool = new Pool({ connectionString, max: 1, ...timeouts }).on('error', () => {});
    this.counting = this.keepCounting();
  }

  /** Resolves, once there are some, with how many. */
  async some() {
    while (this.count === 0) await sleep(50);
    return this.count;
  }

  async close() {
    this.isCounting = false;
    await this.counting;
    await this.pool.end();
  }

  async keepCounting() {
    while (this.isCounting) {
      const answer = await this.pool
        .query(`select from executor.runs where stage = 'eager'`)
        .catch(() => undefined);
      this.count = answer?.rowCount ?? this.count;
      await sleep(200);
    }
  }
}
