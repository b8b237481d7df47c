import { execute } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { ACTIVE_STAGES, stageSql } from '../store/stages';

/**
 * How many runs each organization can start at once without queueing them: what is left of its
 * share, or none if it has runs in the queue, which must go first.
 */
export async function roomOf(sql: EntityManager, organizationIds: string[], share: number) {
  if (organizationIds.length === 0) return new Map<string, number>();
  const rows = await execute<{ id: string; room: number }>(sql, {
    text: `select given.id, case
       when exists (select from runs where stage = ${stageSql('ready')} and organization_id = given.id) then 0
       else $2 - (select count(*)::int from runs
                  where stage in (${stageSql(...ACTIVE_STAGES)}) and organization_id = given.id)
     end as room
     from unnest((select $1::uuid[])) as given (id)`,
    values: [[...new Set(organizationIds)], share],
  });
  return new Map(rows.map(({ id, room }) => [id, room]));
}
