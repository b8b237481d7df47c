import type { CodeDefinition } from '@penstock/api';
import { anyId, type Database } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Replica } from './turns';

/** A pipeline that Restate is to know of. */
export interface KnownService extends Pick<CodeDefinition, 'kind'> {
  name: string;
  handlers: Omit<CodeDefinition['handlers'][number], 'form' | 'inputSchema' | 'description'>[];
}

export interface Lease {
  organizationId: string;
  build: string;
  checker: string | null;
  isActive: boolean;
  url: string | null;
  servedNames: string[];
  /** Since when each `RUN_SOURCE` has been gone, in milliseconds since 1970. */
  gone: Record<string, number>;
  isRouted: boolean;
}

export const LEASE_COLUMNS = `
  organization_id as "organizationId", build, checker, is_active as "isActive", url,
  served_names as "servedNames", gone, is_routed as "isRouted"`;

/** Names the file that a row of `runs` began on: a pipeline's, or a scenario's description. */
export const RUN_SOURCE = `pipeline_id || case when is_described then '/description' else '' end`;

export function sourcesOf(pipelineId: string) {
  return { code: pipelineId, description: `${pipelineId}/description` };
}

/** A worker holds the lease. */
export const IS_HELD = 'is_active and serving_until > now()';

/** The ids of the pipelines whose invocations reach a worker now. */
export const SERVED_IDS = `select unnest(served_ids) as id from worker_leases where is_routed and ${IS_HELD}`;

export async function servedPipelines(database: Database, organizationIds: string[]) {
  if (organizationIds.length === 0) return new Set<string>();
  const rows = await database.execute<{ id: string }>({
    text: `${SERVED_IDS} and organization_id = ${anyId(1)}`,
    values: [[...new Set(organizationIds)]],
  });
  return new Set(rows.map(({ id }) => id));
}

/** Also gives the database's time, by which all runners judge leases. */
export async function lockLease(sql: EntityManager, organizationId: string) {
  const [lease]: (Lease & { now: Date })[] = await sql.query(
    `insert into worker_leases (organization_id) values ($1)
     on conflict (organization_id) do update set build = worker_leases.build
     returning ${LEASE_COLUMNS}, clock_timestamp() as now`,
    [organizationId],
  );
  if (!lease) throw new TypeError('The lease was neither found nor made');
  return lease;
}

/** Gives a build's rank, and the highest. One that is new, or is to be `promoted`, goes on top. */
export async function rankOf(
  sql: EntityManager,
  organizationId: string,
  build: string,
  { promoted = false } = {},
): Promise<{ rank: number; topRank: number }> {
  const [known]: { rank: number | null; topRank: number }[] = await sql.query(
    `select max(rank) filter (where build = $2) as rank, coalesce(max(rank), 0) as "topRank"
     from worker_builds where organization_id = $1`,
    [organizationId, build],
  );
  const { rank = null, topRank = 0 } = known ?? {};
  if (rank === topRank || (rank !== null && !promoted)) return { rank, topRank };
  await sql.query(
    `with forgotten as (
       delete from worker_builds where organization_id = $1 and build <> $2 and rank < $3 - 1000
     )
     insert into worker_builds values ($1, $2, $3)
     on conflict (organization_id, build) do update set rank = excluded.rank`,
    [organizationId, build, topRank + 1],
  );
  return { rank: topRank + 1, topRank: topRank + 1 };
}

export function replicasOf(sql: EntityManager, organizationId: string): Promise<Replica[]> {
  return sql.query(
    `select id, build, coalesce(rank, 0) as rank, url, is_busy as "isBusy", has_left as "hasLeft",
            since, seen_at as "seenAt"
     from worker_replicas left join worker_builds using (organization_id, build)
     where organization_id = $1`,
    [organizationId],
  );
}

export async function saveReplica(sql: EntityManager, organizationId: string, replica: Replica) {
  const { id, build, url, isBusy, hasLeft, since, seenAt } = replica;
  await sql.query(
    `insert into worker_replicas values ($1, $2, $3, $4, $5, $6, $7, $8)
     on conflict (organization_id, id) do update
     set build = $3, url = $4, is_busy = $5, has_left = $6, since = $7, seen_at = $8`,
    [organizationId, id, build, url, isBusy, hasLeft, since, seenAt],
  );
}

export async function saveLease(sql: EntityManager, lease: Lease, servingUntil: Date) {
  const { organizationId, build, checker, isActive, url, isRouted } = lease;
  await sql.query(
    `update worker_leases
     set build = $2, checker = $3, is_active = $4, url = $5, is_routed = $6, serving_until = $7
     where organization_id = $1`,
    [organizationId, build, checker, isActive, url, isRouted, servingUntil],
  );
}
