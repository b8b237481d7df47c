import { anyId, givenRows, type Statement } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { stageSql, STARTED_STAGES } from './stages';
import { MOVES } from './state-machine';

/** The live runs of one pipeline with one concurrency key. The table `lanes` has a row for each. */
export interface ConcurrencyGroup {
  id: string;
  pipelineId: string;
  /** Set if the caller has just read it. */
  limit?: Limit | null;
}

export interface Limit {
  slots: number;
  /** When the pipeline was saved with it. A stale cache cannot put an older one back. */
  setAt: number;
}

/** Stands for the limit of a pipeline that no longer has one. */
export const UNLIMITED = 2 ** 31 - 1;

const { slotGranted, slotGrantedWhilePaused } = MOVES;
const BLOCKED = stageSql(slotGranted.from);
const HOLDS_A_SLOT = `stage in (${stageSql('ready', 'paused', 'awaitingWorker', 'onHold', ...STARTED_STAGES)})`;

/**
 * Gives each free slot to the blocked run that was accepted first, and forgets an empty group.
 * These come last in a transaction: whoever locks the group next then sees all that this one did.
 */
export function grantsOfFreeSlots(groups: ConcurrencyGroup[]): Statement[] {
  if (groups.length === 0) return [];
  const { names, source, values } = givenRows(groups, {
    id: ['uuid', ({ id }) => id],
    pipeline_id: ['uuid', ({ pipelineId }) => pipelineId],
    slots: ['int', ({ limit }) => limit?.slots ?? 0],
    set_at: ['timestamptz', ({ limit }) => new Date(limit?.setAt ?? 0)],
  });
  // This locks each group, also where it changes nothing.
  const lock = `insert into lanes (${names}) select * from ${source} order by id
     on conflict (id) do update set slots = excluded.slots, set_at = excluded.set_at
     where excluded.set_at > lanes.set_at`;
  const grant = `with emptied as (
       delete from lanes where id = ${anyId(1)}
         and (select 1 from runs where lane = lanes.id and stage is not null limit 1) is null
     )
     update runs set stage = case status
       when 'PAUSED' then ${stageSql(slotGrantedWhilePaused.to)} else ${stageSql(slotGranted.to)} end
     where id = any(array(
       select next.id from lanes, lateral (
         select id from runs where lane = lanes.id and stage = ${BLOCKED} order by position
         limit greatest(0, lanes.slots - (select count(*) from runs where lane = lanes.id and ${HOLDS_A_SLOT}))
       ) as next
       where lanes.id = ${anyId(1)}
     )) and stage = ${BLOCKED}`;
  return [
    { text: lock, values },
    { text: grant, values: [groups.map(({ id }) => id)] },
  ];
}

/** Some of a pipeline's groups whose limit is older than this one, each with this one. */
export async function outdatedGroups(
  sql: EntityManager,
  pipelineId: string,
  limit: Limit,
): Promise<ConcurrencyGroup[]> {
  const rows: { id: string }[] = await sql.query(
    'select id from lanes where pipeline_id = $1 and set_at < $2 limit 1000',
    [pipelineId, new Date(limit.setAt)],
  );
  return rows.map(({ id }) => ({ id, pipelineId, limit }));
}
