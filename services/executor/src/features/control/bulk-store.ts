import type { RunFilters } from '@penstock/api';
import { filtering, firstIdAt, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Controlled, Verb } from './verbs';

export interface StoredBulkAction {
  id: string;
  action: Verb;
  total: number;
  done: number;
  skipped: number;
  createdAt: Date;
}

type LiveSearch = Pick<RunFilters, 'statuses' | 'since' | 'until'> & {
  pipelineId?: string | undefined;
};

export async function liveRunIds(
  database: Database,
  organizationId: string,
  { pipelineId, statuses, since, until }: LiveSearch,
): Promise<string[]> {
  const { conditions, values } = filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', pipelineId],
    ['id >=', since && firstIdAt(since.getTime())],
    ['id <', until && firstIdAt(until.getTime())],
  ]);
  const wanted = `$${values.length + 1}::text[]`;
  const rows = await database.query<{ id: string }>(
    `select id from runs
     where stage is not null and ${conditions} and (${wanted} = '{}' or status = any(${wanted}))`,
    [...values, statuses],
  );
  return rows.map(({ id }) => id);
}

/** Those of an organization's runs that have these ids, in the order of their acceptance. */
export async function controlledRuns(
  sql: EntityManager,
  organizationId: string,
  ids: string[],
  { lock }: { lock: boolean },
): Promise<(Controlled & { isLive: boolean })[]> {
  return sql.query(
    `select id, status, wish as "requestedAction", stage is not null as "isLive" from (
       select id, status, wish, stage, position, organization_id from runs
       where id = any($2) order by id ${lock ? 'for update' : ''}
     ) as found
     where organization_id = $1 order by position`,
    [organizationId, ids],
  );
}

export async function insertBulkAction(
  sql: EntityManager,
  organizationId: string,
  { id, action, skipped, createdAt }: StoredBulkAction,
  runIds: string[],
): Promise<void> {
  await sql.query('insert into bulk_actions values ($1, $2, $3, $4, $5, $6)', [
    id,
    organizationId,
    action,
    runIds,
    skipped,
    createdAt,
  ]);
}

/** A run keeps its requested action until that has taken effect. */
export async function findBulkAction(sql: EntityManager, organizationId: string, id: string) {
  const [found]: StoredBulkAction[] = await sql.query(
    `select id, action, skipped, created_at as "createdAt", cardinality(run_ids) as total,
       cardinality(run_ids) - (
         select count(*)::int from runs where id = any(run_ids) and wish = action
       ) as done
     from bulk_actions where organization_id = $1 and id = $2`,
    [organizationId, id],
  );
  return found;
}
