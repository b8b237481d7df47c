import { firstIdAt, timeOfId } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

export const DAY_MS = 86_400_000;

const NO_PARTITION = '23514';

const PARTITIONED_TABLES = ['runs', 'step_outputs', 'run_parts', 'run_values'] as const;

type PartitionedTable = (typeof PARTITIONED_TABLES)[number];

/** Each table is partitioned by the day in its run's id. */
export const RUN_ID_COLUMNS = {
  runs: 'id',
  step_outputs: 'run_id',
  run_parts: 'run_id',
  run_values: 'run_id',
};

export interface Partition {
  table: PartitionedTable;
  name: string;
  /** When its day begins, in milliseconds since 1970. */
  day: number;
  /** It was stored before its table had partitions, and holds all days before `day` instead. */
  holdsEarlierDays: boolean;
}

export function startOfDay(timeMs: number): number {
  return Math.floor(timeMs / DAY_MS) * DAY_MS;
}

/** Whether a row was refused because its day has no partition yet. */
export function lacksPartition(error: unknown): boolean {
  return (
    typeof error === 'object' && error !== null && 'code' in error && error.code === NO_PARTITION
  );
}

/** Makes the partitions of each of these runs' days, in UTC. Call it in a transaction. */
export async function createPartitions(sql: EntityManager, runIds: string[]): Promise<void> {
  await lockPartitions(sql);
  const existing = await listPartitions(sql);
  for (const day of new Set(runIds.map((id) => startOfDay(timeOfId(id))))) {
    for (const table of PARTITIONED_TABLES) {
      const isCovered = existing.some(
        (each) =>
          each.table === table && (each.holdsEarlierDays ? day < each.day : day === each.day),
      );
      if (!isCovered) await createPartition(sql, table, day);
    }
  }
}

export async function createPartition(sql: EntityManager, table: PartitionedTable, day: number) {
  const name = `${table}_${new Date(day).toISOString().slice(0, 10).replaceAll('-', '_')}`;
  await sql.query(
    `create table "${name}" partition of ${table}
     for values from ('${firstIdAt(day)}') to ('${firstIdAt(day + DAY_MS)}')`,
  );
}

export async function listPartitions(sql: EntityManager): Promise<Partition[]> {
  const rows: Pick<Partition, 'table' | 'name'>[] = await sql.query(
    `select inhparent::regclass::text as "table", relname as name
     from pg_inherits join pg_class on oid = inhrelid where inhparent = any($1::regclass[])`,
    [PARTITIONED_TABLES],
  );
  return rows.map(({ table, name }) => ({
    table,
    name,
    day: Date.parse(name.slice(-'YYYY_MM_DD'.length).replaceAll('_', '-')),
    holdsEarlierDays: name.startsWith(`${table}_before_`),
  }));
}

/** Changing a partition locks the whole table. It gives way, and does not make writers queue. */
export async function lockPartitions(sql: EntityManager): Promise<void> {
  await sql.query(`set local lock_timeout = '1s'`);
  await sql.query(`select pg_advisory_xact_lock(hashtext('penstock.observability.partitions'))`);
}
