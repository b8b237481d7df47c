import { MAIN_HANDLER } from '@penstock/api';
import type { RestateClient } from '@penstock/restate/client';
import { statusesOf, unendedInvocations, type InvocationRow } from '@penstock/restate/tables';
import type { Database } from '@penstock/service-kit';
import { inBatches } from '../../runs/store/batches';
import { runIdIn } from '../../runs/store/run';
import type { Fault, Finding } from '../reconciler/findings';

const BATCH_INVOCATIONS = 500;
/**
 * Until an invocation has a run, its journal holds only its input and the command that adopts it.
 */
const UNADOPTED_ENTRIES = 2;

interface OrphansDependencies {
  database: Database;
  restate: RestateClient;
}

export interface OrphanSearch {
  /** The services to look at, each with its organization's id. That of graphs has none. */
  owners: Map<string, string>;
  /** Unset for all. */
  organizationId: string | undefined;
}

/** The invocations that no live run stands for. Nobody could see or stop what they do. */
export async function* orphansIn(
  deps: OrphansDependencies,
  search: OrphanSearch,
): AsyncGenerator<Fault[]> {
  const { restate } = deps;
  const { owners, organizationId } = search;
  const services = [...owners.keys()];
  for await (const page of unendedInvocations(restate, { services, organizationId })) {
    const known = page.filter(mustHaveRun).map((row) => ({
      ...row,
      organizationId: row.scope ?? owners.get(row.service) ?? '',
      runId: runIdIn(row.idempotency_key) ?? '',
    }));
    for (const batch of inBatches(known, BATCH_INVOCATIONS)) {
      const unmatched = await withoutRun(deps, batch);
      // A run ends in Restate first, so one that has ended since the search has done so there too.
      const statuses = await statusesOf(
        restate,
        unmatched.map(({ id }) => id),
      );
      yield unmatched.flatMap((orphan) => {
        const status = statuses.get(orphan.id) ?? 'completed';
        if (status === 'completed') return [];
        return killing(restate, { ...orphan, invocationId: orphan.id }, status);
      });
    }
  }
}

export function killing(
  restate: RestateClient,
  {
    organizationId,
    runId,
    invocationId,
  }: Pick<Finding, 'organizationId' | 'runId' | 'invocationId'>,
  restateStatus: string,
): Fault {
  const finding = { problem: 'stray', organizationId, runId, invocationId, restateStatus } as const;
  return { finding, repair: () => restate.control(invocationId, 'kill') };
}

type Invoked = InvocationRow & { organizationId: string; runId: string };

/** One that a run has called or sent gets its own run only as it begins. */
function mustHaveRun(row: InvocationRow): boolean {
  const { caller, idempotency_key: key, type, handler, journal_size: entries = 0 } = row;
  const isHandedOver =
    runIdIn(key) !== undefined || (type === 'workflow' && handler === MAIN_HANDLER);
  return (isHandedOver && !caller) || entries > UNADOPTED_ENTRIES;
}

/** A run that is being handed over has no invocation yet, and is known by its id or its key. */
async function withoutRun({ database }: OrphansDependencies, all: Invoked[]): Promise<Invoked[]> {
  const matched = await database.query<{ id: string }>(
    `select given.id
     from unnest($1::text[], $2::uuid[], $3::uuid[], $4::text[]) as given (id, organization, run, key)
     where exists (select from runs where id = run and stage is not null)
        or exists (select from runs
                   where organization_id = organization and invocation_id = given.id
                     and target is not null and stage is not null)
        or exists (select from runs
                   where organization_id = organization and invocation_id is null
                     and target is not null and stage is not null and workflow_id = key)`,
    [
      all.map(({ id }) => id),
      all.map(({ organizationId }) => organizationId),
      all.map(({ runId }) => runId || null),
      all.map(({ type, key }) => (type === 'workflow' ? key : null)),
    ],
  );
  const ids = new Set(matched.map(({ id }) => id));
  return all.filter(({ id }) => !ids.has(id));
}
