import { givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** The live runs of one pipeline with one concurrency key. */
export interface Lane {
  id: string;
  pipelineId: string;
  /** The pipeline's limit, if the caller has just read it. */
  slots?: number | undefined;
}

/** Stands for the limit of a pipeline that no longer has one. */
export const UNLIMITED = 2 ** 31 - 1;

const HOLDS_A_SLOT = `stage in ('ready', 'paused', 'handing', 'working', 'resting')`;

/**
 * Gives each free slot to the held run that was accepted first, and forgets a lane that is empty.
 * Call it last in a transaction: whoever locks the lane next then sees all that this one did.
 */
export async function fillLanes(sql: EntityManager, lanes: Lane[]): Promise<void> {
  if (lanes.length === 0) return;
  const { names, source, values } = givenRows(lanes, {
    id: ['uuid', ({ id }) => id],
    pipeline_id: ['uuid', ({ pipelineId }) => pipelineId],
    slots: ['int', ({ slots = 0 }) => slots],
  });
  await sql.query(
    `insert into lanes (${names}) select * from ${source} order by id
     on conflict (id) do update set slots = coalesce(nullif(excluded.slots, 0), lanes.slots)`,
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

/** Some of a pipeline's lanes that have another limit than this. */
export function lanesUnlike(sql: EntityManager, pipelineId: string, slots: number) {
  return sql.query<Lane[]>(
    `select id, pipeline_id as "pipelineId", $2::int as slots from lanes
     where pipeline_id = $1 and slots <> $2 limit 1000`,
    [pipelineId, slots],
  );
}
