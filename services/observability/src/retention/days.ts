import { preferIndexes, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import {
  createPartition,
  DAY_MS,
  listPartitions,
  lockPartitions,
  RUN_ID_COLUMNS,
  type Partition,
} from '../runs/partitions';

// Runs are copied while history is locked, so a day that has more to keep is not dropped yet.
const MOST_KEPT_RUNS = 10_000;
const MOST_KEPT_BYTES = 64 * 1024 * 1024;

/** The columns that hold nearly all of a row's bytes. */
const LARGE_COLUMNS = {
  runs: 'document',
  step_outputs: 'output',
  run_parts: 'part',
  run_values: 'value',
};

/** The runs in a day's partition that were not settled before the time `$1`. */
const keptIn = (runs: string) =>
  `select organization_id, id from "${runs}" where settled_at >= $1 order by settled_at`;

/**
 * Drops the partitions of each day that ended before a time. A run of such a day that was not
 * settled by then, such as an open dead letter, is carried over into new partitions for its day.
 */
export async function dropDaysBefore(database: Database, timeMs: number, closing: AbortSignal) {
  const expired = (await database.use(listPartitions)).filter(
    ({ table, day }) => table === 'runs' && day + DAY_MS <= timeMs,
  );
  for (const { day } of expired) {
    closing.throwIfAborted();
    await database.transaction((sql) => dropDay(sql, day, new Date(timeMs)));
  }
}

async function dropDay(sql: EntityManager, day: number, cutoff: Date): Promise<void> {
  await preferIndexes(sql);
  await lockPartitions(sql);
  const partitions = (await listPartitions(sql)).filter(
    (each) => each.day === day && !each.holdsEarlierDays,
  );
  // Another replica may have dropped it.
  const runs = partitions.find(({ table }) => table === 'runs')?.name;
  if (!runs || !(await isWorthDropping(sql, runs, partitions, cutoff))) return;

  // In the order in which the projection writes to them.
  await sql.query('lock table only runs, only step_outputs, only run_parts, only run_values');
  const hasKept = (await countKept(sql, runs, cutoff)) > 0;
  if (hasKept) await carryOver(sql, runs, partitions, cutoff);
  const dropped = partitions.map(({ name }) => `"${hasKept ? expiredName(name) : name}"`);
  await sql.query(`drop table ${dropped.join(', ')}`);
}

/** Whether copying the runs that stay is brief, and less work than deleting the others. */
async function isWorthDropping(
  sql: EntityManager,
  runs: string,
  partitions: Partition[],
  cutoff: Date,
): Promise<boolean> {
  const kept = await countKept(sql, runs, cutoff);
  if (kept === 0) return true;
  if (kept > MOST_KEPT_RUNS) return false;
  const beyond: unknown[] = await sql.query(
    `select from "${runs}" order by id offset ${2 * kept} limit 1`,
  );
  if (beyond.length === 0) return false;

  let bytes = 0;
  for (const { table, name } of partitions) {
    const [row]: { bytes: number | null }[] = await sql.query(
      `select sum(pg_column_size(${LARGE_COLUMNS[table]}))::float8 as bytes
       from ${keptRows(runs, table, name)}`,
      [cutoff],
    );
    bytes += row?.bytes ?? 0;
  }
  return bytes <= MOST_KEPT_BYTES;
}

/** Counts no further than one past the most that can be carried over. */
async function countKept(sql: EntityManager, runs: string, cutoff: Date): Promise<number> {
  const [row]: { count: number }[] = await sql.query(
    `select count(*)::int from (${keptIn(runs)} limit ${MOST_KEPT_RUNS + 1}) as kept`,
    [cutoff],
  );
  return row?.count ?? 0;
}

/** Puts new partitions in the place of a day's, with only the rows of the runs that stay. */
async function carryOver(sql: EntityManager, runs: string, partitions: Partition[], cutoff: Date) {
  for (const { table, name, day } of partitions) {
    await sql.query(`alter table ${table} detach partition "${name}"`);
    await sql.query(`alter table "${name}" rename to "${expiredName(name)}"`);
    await createPartition(sql, table, day);
  }
  for (const { table, name } of partitions) {
    const source = keptRows(expiredName(runs), table, expiredName(name));
    await sql.query(`insert into ${table} select theirs.* from ${source}`, [cutoff]);
  }
}

/** Joins the runs that stay to their rows, as `theirs`. The offset makes each run one look-up. */
function keptRows(runs: string, table: Partition['table'], partition: string): string {
  return `(${keptIn(runs)}) as kept, lateral (
    select * from "${partition}"
    where organization_id = kept.organization_id and ${RUN_ID_COLUMNS[table]} = kept.id offset 0
  ) as theirs`;
}

const expiredName = (name: string) => `expired_${name}`;
