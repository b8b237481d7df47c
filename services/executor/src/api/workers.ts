import { Turn, WorkerService } from '@penstock/api';
import {
  egressPolicySetting,
  memberService,
  readConfig,
  type MemberCall,
  type ServiceContext,
} from '@penstock/service-kit';
import { activateBuild } from '../engines/code/workers/activation';
import { knownGoodJournal, listJournals } from '../engines/code/workers/journals';
import { renewLease } from '../engines/code/workers/renewal';
import type { Routing } from '../engines/code/workers/routing';
import { LEASE_MS } from '../engines/code/workers/turns';
import { readEndpointConfig, readSuspendAfterMs } from '../shared/restate/endpoint';
import type { Provenance } from '../shared/restate/provenance';

/** A catalog with its schemas, and a verdict on each of some hundred thousand runs. */
const LARGEST_ACTIVATION_BYTES = 64 * 1024 * 1024;

type WorkersApiDependencies = Parameters<typeof activateBuild>[0] &
  Parameters<typeof listJournals>[0] & { routing: Routing; provenance: Provenance };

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
  const networks = readConfig(env, {
    PENSTOCK_WORKER_NETWORKS: egressPolicySetting,
  }).PENSTOCK_WORKER_NETWORKS;
  const settingsFor = async ({ caller: { organizationId, organizationName } }: MemberCall) => ({
    ...settings,
    organizationId,
    organizationName,
    codeNames: await deps.catalog.codeNames({ organizationId }),
    dataKey: (await deps.catalog.redactors.keyOf(organizationId)).bytes,
    signingKey: deps.provenance.signingKeyOf(organizationId),
  });

  const service = memberService(WorkerService, {
    async renewLease(request, call) {
      const { turn, lease } = await deps.database.transaction((sql) =>
        renewLease(sql, call.caller.organizationId, request, networks),
      );
      const { servedNames: pipelines, isRouted: routed } = lease;
      if (turn === Turn.SERVE && !routed) deps.routing.wake();
      return {
        turn,
        leaseMs: LEASE_MS,
        pipelines,
        routed,
        settings: await settingsFor(call),
      };
    },

    listJournals: async ({ pageToken }, call) => ({
      ...(await listJournals(deps, call.caller.organizationId, pageToken.replace(/\W/g, ''))),
      settings: await settingsFor(call),
    }),

    getKnownGoodJournal: async () => ({ journal: await knownGoodJournal(deps.restate) }),

    activateBuild: (request, call) => activateBuild(deps, call, request),
  });
  return { ...service, maxRequestBytes: LARGEST_ACTIVATION_BYTES };
}
