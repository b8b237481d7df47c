import { basename } from 'node:path';
import {
  failedPrecondition,
  serviceNameOf,
  type ActivateBuildRequest,
  type Names,
} from '@penstock/api';
import type { Database, Directory, MemberCall } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Catalog } from '../../../shared/catalog/catalog';
import { compile, scenarioOf, type CompiledCode } from '../../../shared/catalog/compile';
import { isStartableHandler } from '../handover';
import type { Settlement } from './settlement';
import { lockLease, rankOf, RUN_SOURCE, sourcesOf, type KnownService, type Lease } from './store';

const REGISTER_TIMEOUT_MS = 30_000;

interface ActivationDependencies {
  clock: () => number;
  database: Database;
  directory: Directory;
  catalog: Catalog;
  settlement: Settlement;
  /** Stops the runs that a restored Restate has brought back by mistake. */
  fence: { admitCode(organizationId: string, names: string[]): Promise<void> };
}

/** Makes a checked build the one that serves. After a crash in here, doing it again is safe. */
export async function activateBuild(
  deps: ActivationDependencies,
  call: MemberCall,
  request: ActivateBuildRequest,
) {
  const { clock, database, directory, catalog, settlement, fence } = deps;
  const { organizationId, actor } = call.caller;
  const isOlder = await database.transaction(async (sql) => {
    await requireTurn(sql, organizationId, request);
    const { rank, topRank } = await rankOf(sql, organizationId, request.build);
    return rank < topRank;
  });

  const { refusals, ...registered } = await directory.ask(call.trace, (registry, options) =>
    registry.registerCode(
      { organizationId, actor, catalog: request.catalog },
      { ...options, timeoutMs: REGISTER_TIMEOUT_MS },
    ),
  );
  const pipelines = registered.pipelines.flatMap((each) => scenarioOf(compile(each)) ?? []);
  const served = pipelines.filter(({ standing }) => standing.state === 'served');
  const settled = await settlement.settle(call, request, { served, isOlder });
  const names = await catalog.codeNames({ organizationId });
  await fence.admitCode(
    organizationId,
    pipelines.map(({ key }) => serviceNameOf(names, key)),
  );

  await database.transaction(async (sql) => {
    const lease = await requireTurn(sql, organizationId, request);
    const lost = new Map(pipelines.map((each) => [each, lostSourcesOf(each, request)]));
    const awaited = await withLiveRuns(sql, organizationId, [...lost.values()].flat());
    const known = pipelines.filter(
      (each) =>
        each.standing.state !== 'gone' || lost.get(each)?.some((source) => awaited.has(source)),
    );
    const services = known.map((each) => serviceOf(each, names));
    // An older build lacks the files that a newer one added, and nobody has removed those.
    const goneSince = isOlder
      ? []
      : [...awaited].map((source) => [source, lease.gone[source] ?? clock()]);
    await sql.query(
      `update worker_leases
       set is_active = true, is_routed = false, served_ids = $2, served_names = $3,
           services = $4, gone = $5
       where organization_id = $1`,
      [
        organizationId,
        served.map(({ id }) => id),
        served.map(({ key }) => key),
        JSON.stringify(services.toSorted((a, b) => a.name.localeCompare(b.name))),
        JSON.stringify(Object.fromEntries(goneSince)),
      ],
    );
  });
  return { refusals, settled };
}

async function requireTurn(
  sql: EntityManager,
  organizationId: string,
  { replica, build }: ActivateBuildRequest,
): Promise<Lease> {
  const lease = await lockLease(sql, organizationId);
  if (lease.checker === replica && lease.build === build) return lease;
  throw failedPrecondition("It is not this replica's turn to check its build.");
}

/** A scenario that has lost its primary may still be served, by its plan or its description. */
function lostSourcesOf(
  { id, key, code, standing }: CompiledCode,
  { catalog }: ActivateBuildRequest,
) {
  const sources = sourcesOf(id);
  if (standing.state === 'gone') return Object.values(sources);
  const isPrimary = ({ file }: { file: string }) => basename(file) === `${key}.pipeline.ts`;
  const hasLostPrimary =
    standing.state === 'served' && code.isDescribed && !catalog?.unserved.some(isPrimary);
  return hasLostPrimary ? [sources.code] : [];
}

async function withLiveRuns(sql: EntityManager, organizationId: string, sources: string[]) {
  if (sources.length === 0) return new Set<string>();
  const rows: { source: string }[] = await sql.query(
    `select distinct ${RUN_SOURCE} as source from runs
     where organization_id = $1 and target is not null and stage is not null
       and ${RUN_SOURCE} = any($2)`,
    [organizationId, sources],
  );
  return new Set(rows.map(({ source }) => source));
}

function serviceOf({ key, code }: CompiledCode, names: Names): KnownService {
  const handlers = code.handlers.map(
    ({ form: _form, inputSchema: _schema, description: _text, ...handler }) => ({
      ...handler,
      private: !isStartableHandler(key, handler),
    }),
  );
  return { name: serviceNameOf(names, key), kind: code.kind, handlers };
}
