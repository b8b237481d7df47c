import type { Database } from '@penstock/service-kit';
import type { ClaimedRun } from '../store/engine';
import { LEASE, RUN_COLUMNS, runOf, type StoredRun } from '../store/rows';
import { ACTIVE_STAGES, stageSql } from '../store/stages';
import { MOVES } from '../store/state-machine';

const BATCH_RUNS = 100;
const BATCH_BYTES = 16 * 1024 * 1024;

const READY = stageSql(MOVES.claimed.from);
const DISPATCHING = stageSql(MOVES.claimed.to);

/**
 * Takes the runs that are next: the first of each organization, then the second of each, and so on,
 * while it has fewer than `share` at work. Those that were left half handed
 * over come first. The cost depends on the number of organizations with a backlog, and not on its
 * length.
 */
export async function claimRuns(
  database: Database,
  share: number,
  now: Date,
): Promise<ClaimedRun[]> {
  const rows = await database.execute<StoredRun & Omit<ClaimedRun, 'run'>>({
    text: `with recursive waiting (organization_id) as (
       -- Hops through the index from one organization with a ready run to the next.
       (select organization_id from runs where stage = ${READY} order by 1 limit 1)
       union all
       select (select organization_id from runs
               where stage = ${READY} and organization_id > waiting.organization_id order by 1 limit 1)
       from waiting where organization_id is not null
     ), abandoned as (
       select id, 0::bigint as turn, octet_length(input) as bytes from runs
       where stage = ${DISPATCHING} and coalesce(lease_until, 'epoch') < now() limit ${BATCH_RUNS} for update skip locked
     ), next as (
       -- Of each, an even part of the batch, or what is left of its share.
       select id, row_number() over (partition by waiting.organization_id order by position) as turn, bytes
       from waiting, lateral (
         select id, position, octet_length(input) as bytes from runs
         where stage = ${READY} and organization_id = waiting.organization_id and wish is null
         order by position
         limit greatest(0, least(
           greatest(1, ${BATCH_RUNS} / nullif((select count(organization_id) from waiting), 0)),
           $1 - (select count(*) from runs
                 where stage in (${stageSql(...ACTIVE_STAGES)}) and organization_id = waiting.organization_id)))
         for update skip locked
       ) as theirs
     ), weighed as (
       -- In turns, and by lot within a turn, for as many as the batch has room for.
       select id, row_number() over turns as place, sum(bytes) over turns - bytes as bytes_before
       from (select *, random() as lot from (table abandoned union all table next) as both_kinds) as drawn
       window turns as (order by turn, lot)
     ), claimed as (
       update runs
       set stage = ${DISPATCHING}, lease_until = now() + ${LEASE},
         started_at = case status when 'QUEUED' then $2 else started_at end
       where id = any(array(select id from weighed where place <= ${BATCH_RUNS} and bytes_before < ${BATCH_BYTES}))
       returning ${RUN_COLUMNS}, input, position, id not in (select id from abandoned) as "isFirstClaim"
     )
     select * from claimed order by position`,
    values: [share, now],
  });
  return rows.map(({ input, isFirstClaim, ...row }) => ({ run: runOf(row), input, isFirstClaim }));
}

/** Lets runs that could not be handed over be tried again soon. */
export async function shortenLeases(database: Database, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await database.query(
    `update runs set lease_until = now() + interval '500 ms'
     where id = any(array(select id from runs where id = any($1) for update skip locked))`,
    [ids],
  );
}
