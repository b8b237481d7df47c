import { Turn, WorkerService } from '@penstock/api';
import { memberService, type ServiceContext } from '@penstock/service-kit';
import { activateBuild } from '../engines/code/workers/activation';
import { knownGoodJournal, listJournals } from '../engines/code/workers/journals';
import { renewLease } from '../engines/code/workers/renewal';
import type { Routing } from '../engines/code/workers/routing';
import { LEASE_MS } from '../engines/code/workers/turns';
import { readEndpointConfig, readSuspendAfterMs } from '../shared/restate/endpoint';

/** A catalog with its schemas, and a verdict on each of some hundred thousand runs. */
const LARGEST_ACTIVATION_BYTES = 64 * 1024 * 1024;

type WorkersApiDependencies = Parameters<typeof activateBuild>[0] &
  Parameters<typeof listJournals>[0] & { routing: Routing };

export function workerHandlers(
  { env, settings: { limits } }: ServiceContext,
  deps: WorkersApiDependencies,
) {
  const settings = {
    identityKeys: readEndpointConfig(env).PENSTOCK_RESTATE_IDENTITY_KEYS,
    maxPayloadBytes: BigInt(limits.maxPayloadBytes),
    maxSteps: limits.maxSteps,
    maxRecordBytes: BigInt(limits.maxRecordBytes),
    suspendAfterMs: readSuspendAfterMs(env),
  };
  const service = memberService(WorkerService, {
    async renewLease(request, { caller: { organizationId } }) {
      const { turn, lease } = await deps.database.transaction((sql) =>
        renewLease(sql, organizationId, request),
      );
      const { servedNames: pipelines, isRouted: routed } = lease;
      if (turn === Turn.SERVE && !routed) deps.routing.wake();
      return {
        turn,
        leaseMs: LEASE_MS,
        pipelines,
        routed,
        settings: { ...settings, organizationId },
      };
    },

    listJournals: ({ pageToken }, { caller }) =>
      listJournals(deps, caller.organizationId, pageToken.replace(/\W/g, '')),

    getKnownGoodJournal: async () => ({ journal: await knownGoodJournal(deps.restate) }),

    activateBuild: (request, call) => activateBuild(deps, call, request),
  });
  return { ...service, maxRequestBytes: LARGEST_ACTIVATION_BYTES };
}
