import { givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** The live runs of one pipeline with one concurrency key. */
export interface Lane {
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

const HOLDS_A_SLOT = `stage in ('ready', 'paused', 'unserved', 'handing', 'working', 'resting')`;

/**
 * Gives each free slot to the held run that was accepted first, and forgets a lane that is empty.
 * Call it last in a transaction: whoever locks the lane next then sees all that this one did.
 */
export async function fillLanes(sql: EntityManager, lanes: Lane[]): Promise<void> {
  if (lanes.length === 0) return;
  const { names, source, values } = givenRows(lanes, {
    id: ['uuid', ({ id }) => id],
    pipeline_id: ['uuid', ({ pipelineId }) => pipelineId],
    slots: ['int', ({ limit }) => limit?.slots ?? 0],
    set_at: ['timestamptz', ({ limit }) => new Date(limit?.setAt ?? 0)],
  });
  // This locks each lane, also where it changes nothing.
  await sql.query(
    `insert into lanes (${names}) select * from ${source} order by id
     on conflict (id) do update set slots = excluded.slots, set_at = excluded.set_at
     where excluded.set_at > lanes.set_at`,
    values,
  );
  await sql.query(
    `with emptied as (
       delete from lanes where id = any($1)
         and (select 1 from runs where lane = lanes.id and stage is not null limit 1) is null
     )
     update runs set stage = case status when 'PAUSED' then 'paused' else 'ready' end
     where id = any(array(
       select next.id from lanes, lateral (
         select id from runs where lane = lanes.id and stage = 'held' order by position
         limit greatest(0, lanes.slots - (select count(*) from runs where lane = lanes.id and ${HOLDS_A_SLOT}))
       ) as next
       where lanes.id = any($1)
     )) and stage = 'held'`,
    [lanes.map(({ id }) => id)],
  );
}

/** Some of a pipeline's lanes whose limit is older than this one, each with this one. */
export async function outdatedLanes(
  sql: EntityManager,
  pipelineId: string,
  limit: Limit,
): Promise<Lane[]> {
  const rows: { id: string }[] = await sql.query(
    'select id from lanes where pipeline_id = $1 and set_at < $2 limit 1000',
    [pipelineId, new Date(limit.setAt)],
  );
  return rows.map(({ id }) => ({ id, pipelineId, limit }));
}
