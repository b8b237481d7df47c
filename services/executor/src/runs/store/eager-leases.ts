import { anyId, givenRows, type Database, type Statement } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { LEASE, selectRuns } from './rows';
import type { RequestedAction, Run } from './run';
import { stageSql } from './stages';

// An eager run is executed by one runner, which holds a lease on it. A run is eager at most once, so
// its stage is that lease's fence: once the run has left the stage, its runner can store nothing.

const EAGER = stageSql('eager');
const EXPIRED_AT_ONCE = 500;

/** What a runner must know of a run that it executes. */
export interface LeaseState {
  isHeld: boolean;
  /** Someone has ended it, and Restate has never had it. */
  isStopped: boolean;
  isPaused: boolean;
  requestedAction: RequestedAction | null;
}

const LEASE_STATE = `id, stage is not distinct from ${EAGER} as "isHeld",
  stage is null and invocation_id is null as "isStopped", status = 'PAUSED' as "isPaused",
  wish as "requestedAction"`;

export function leaseStateOf({ stage, invocationId, status, requestedAction }: Run): LeaseState {
  return {
    isHeld: stage === 'eager',
    isStopped: stage === null && invocationId === null,
    isPaused: status === 'PAUSED',
    requestedAction,
  };
}

type LeaseRow = LeaseState & { id: string };

export interface EagerEntry {
  runId: string;
  number: number;
  text: string;
}

/** Stores the entries of those runs that are still eager, and says how each run stands. */
export async function commitEntries(database: Database, entries: EagerEntry[]) {
  const { names, source, values } = givenRows(entries, {
    run_id: ['uuid', ({ runId }) => runId],
    number: ['int', ({ number }) => number],
    entry: ['text', ({ text }) => text],
  });
  const rows = await database.execute<LeaseRow>({
    text: `with locked as (select ${LEASE_STATE} from runs where id = ${anyId(1)} order by id for share),
     stored as (
       insert into eager_entries (${names}) select given.* from ${source}
       where run_id = any(array(select id from locked where "isHeld"))
       on conflict do nothing
     )
     table locked`,
    values,
  });
  return new Map(rows.map((row) => [row.id, row]));
}

/** Extends the leases that are still held, and says how each run stands. */
export async function renewLeases(database: Database, ids: string[]) {
  const rows = await database.query<LeaseRow & { isRenewed: boolean }>(
    `with renewed as (
       update runs set lease_until = now() + ${LEASE} where id = any(array(
         select id from runs where id = any($1) and stage = ${EAGER} for update skip locked
       ))
       returning id
     )
     select ${LEASE_STATE}, id in (table renewed) as "isRenewed" from runs where id = any($1)`,
    [ids],
  );
  return new Map(rows.map((row) => [row.id, row]));
}

const EXPIRED = `stage = ${EAGER} and lease_until < now() and id <> all($1)`;

export async function hasExpiredLeases(database: Database, except: string[]): Promise<boolean> {
  return (await database.query(`select from runs where ${EXPIRED} limit 1`, [except])).length > 0;
}

/** Locks some of the eager runs whose runners have died or frozen. */
export function lockExpired(sql: EntityManager, except: string[]): Promise<Run[]> {
  return selectRuns(sql, `${EXPIRED} limit ${EXPIRED_AT_ONCE} for update skip locked`, [except]);
}

export async function readEntries(database: Database, runId: string): Promise<string[]> {
  const rows = await database.query<{ entry: string }>(
    'select entry from eager_entries where run_id = $1 order by number',
    [runId],
  );
  return rows.map(({ entry }) => entry);
}

export function removalOfEntries(runIds: string[]): Statement {
  return { text: `delete from eager_entries where run_id = ${anyId(1)}`, values: [runIds] };
}
