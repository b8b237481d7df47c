import { execute, type Statement } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { ACTIVE_STAGES, stageSql } from '../store/stages';

/** SQL for the room of the organization `given.id`. Its share is the parameter $2. */
const ROOM = `case
  when exists (select from runs where stage = ${stageSql('ready')} and organization_id = given.id) then 0
  else $2 - (select count(*)::int from runs
             where stage in (${stageSql(...ACTIVE_STAGES)}) and organization_id = given.id)
end`;

/**
 * How many runs each organization can start at once without queueing them: what is left of its
 * share, or none if it has runs in the queue, which must go first.
 */
export async function roomOf(sql: EntityManager, organizationIds: string[], share: number) {
  const rows = await execute<{ id: string; room: number }>(sql, {
    text: `select given.id, ${ROOM} as room from unnest((select $1::uuid[])) as given (id)`,
    values: [organizationIds, share],
  });
  return new Map(rows.map(({ id, room }) => [id, room]));
}

/** Assumes that each organization has room for so many runs. */
export function checkOfRoom(wanted: Map<string, number>, share: number): Statement {
  return {
    text: `select assume(bool_and(${ROOM} >= given.runs))
      from unnest((select $1::uuid[]), (select $3::int[])) as given (id, runs)`,
    values: [[...wanted.keys()], share, [...wanted.values()]],
  };
}
