import { firstIdAt, timeOfId } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

export const DAY_MS = 86_400_000;

const NO_PARTITION = '23514';

/** Whether a row was refused because its day has no partition yet. */
export function lacksPartition(error: unknown): boolean {
  return (
    typeof error === 'object' && error !== null && 'code' in error && error.code === NO_PARTITION
  );
}

/** Makes the partition of each of these runs' days, in UTC. Call it in a transaction. */
export async function createPartitions(sql: EntityManager, runIds: string[]): Promise<void> {
  await lockPartitions(sql);
  for (const day of new Set(runIds.map((id) => Math.floor(timeOfId(id) / DAY_MS) * DAY_MS))) {
    const name = `runs_${new Date(day).toISOString().slice(0, 10).replaceAll('-', '_')}`;
    await sql.query(
      `create table if not exists "${name}" partition of runs
       for values from ('${firstIdAt(day)}') to ('${firstIdAt(day + DAY_MS)}')`,
    );
  }
}

/**
 * Drops the partitions whose whole day lies before a time, unless one of their runs was not settled
 * by then. Call it in a transaction.
 */
export async function dropPartitionsBefore(sql: EntityManager, timeMs: number): Promise<void> {
  await lockPartitions(sql);
  const partitions: { name: string }[] = await sql.query(
    `select relname as name from pg_inherits join pg_class on oid = inhrelid
     where inhparent = 'runs'::regclass`,
  );
  for (const { name } of partitions) {
    const day = Date.parse(name.slice('runs_'.length).replaceAll('_', '-'));
    if (day + DAY_MS > timeMs) continue;
    const kept: unknown[] = await sql.query(
      `select from "${name}" where settled_at >= $1 limit 1`,
      [new Date(timeMs)],
    );
    if (kept.length === 0) await sql.query(`drop table "${name}"`);
  }
}

/** Changing a partition locks the whole table. It gives way, and does not make writers queue. */
async function lockPartitions(sql: EntityManager): Promise<void> {
  await sql.query(`set local lock_timeout = '1s'`);
  await sql.query(`select pg_advisory_xact_lock(hashtext('penstock.observability.partitions'))`);
}
