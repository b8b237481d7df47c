import type { Database, Statement } from '@penstock/service-kit';
import type { ClaimedRun } from '../store/engine';
import { LEASE, RUN_COLUMNS, runOf, type StoredRun } from '../store/rows';
import { ACTIVE_STAGES, stageSql } from '../store/stages';
import { MOVES } from '../store/state-machine';

const BATCH_RUNS = 100;
const BATCH_BYTES = 16 * 1024 * 1024;

/**
 * The inputs that may be at work: for one organization, and for all that have runs queued. A run takes
 * many times its input in memory, and holds the event loop for a time that grows with it.
 */
const BYTES_AT_WORK = { ofOne: 6 * 1024 * 1024, ofAll: 24 * 1024 * 1024 };

const READY = stageSql(MOVES.claimed.from);
const DISPATCHING = stageSql(MOVES.claimed.to);

const CLAIM = `with recursive waiting (organization_id) as (
    -- Hops through the index from one organization with a ready run to the next.
    (select organization_id from runs where stage = ${READY} order by 1 limit 1)
    union all
    select (select organization_id from runs
            where stage = ${READY} and organization_id > waiting.organization_id order by 1 limit 1)
    from waiting where organization_id is not null
  ), organizations (count) as (
    select nullif(count(organization_id), 0) from waiting
  ), abandoned as (
    select id, 0::bigint as turn, octet_length(input) as bytes from runs
    where stage = ${DISPATCHING} and coalesce(lease_until, 'epoch') < now() limit ${BATCH_RUNS} for update skip locked
  ), candidates as (
    -- Of each, an even part of the batch, or what is left of its share.
    select id, row_number() over queue as turn, bytes, active.bytes_sum + sum(bytes) over queue - bytes as bytes_ahead
    from waiting, lateral (
      select count(*), coalesce(sum(octet_length(input)), 0) as bytes_sum from runs
      where stage in (${stageSql(...ACTIVE_STAGES)}) and organization_id = waiting.organization_id
    ) as active, lateral (
      select id, position, octet_length(input) as bytes from runs
      where stage = ${READY} and organization_id = waiting.organization_id and wish is null
      order by position
      limit greatest(0, least(greatest(1, ${BATCH_RUNS} / (table organizations)), $1 - active.count))
      for update skip locked
    ) as theirs
    window queue as (partition by waiting.organization_id order by position)
  ), next as (
    select id, turn, bytes from candidates
    where bytes_ahead < least(${BYTES_AT_WORK.ofOne}, ${BYTES_AT_WORK.ofAll} / (table organizations))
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
    returning ${RUN_COLUMNS}, coalesce(sealed, input) as input, position, id not in (select id from abandoned) as "isFirstClaim"
  )
  select * from claimed order by position`;

type ClaimedRow = StoredRun & Omit<ClaimedRun, 'run'>;

/**
 * Takes the runs that are next: the first of each organization, then the second of each, and so on,
 * while it has fewer than `share` at work, and not too many bytes. Those that were left half handed
 * over come first. The cost depends on the number of organizations with a backlog, and not on its
 * length.
 */
export function claimOf(
  share: number,
  now: Date,
  take: (claimed: ClaimedRun[]) => void,
): Statement {
  const toClaimed = ({ input, isFirstClaim, ...row }: ClaimedRow) => ({
    run: runOf(row),
    input,
    isFirstClaim,
  });
  return { text: CLAIM, values: [share, now], onRows: (rows) => take(rows.map(toClaimed)) };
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
