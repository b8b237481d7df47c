import { timestampFromDate } from '@bufbuild/protobuf/wkt';
import { DirectoryService, LIFECYCLE_EVENTS } from '@penstock/api';
import { rpcService, type Cipher, type Database, type ResolveToken } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { keyMakersOf } from '../api-keys/store';
import {
  contenders,
  getPipeline,
  pipelineMessage,
  runnableMessage,
  triggersInUse,
} from '../catalog/pipelines';
import { actingAs } from '../changes/change';
import type { Changes } from '../changes/changes';
import { registerCode } from '../code/register';
import { codeNamesOf, listenersOf } from '../code/store';
import { connectionMessage, Connections, wholeConnections } from '../connections/store';
import { peopleOf } from '../members/store';
import { openDataKey } from '../organizations/data-keys';
import { Organizations } from '../organizations/store';
import { saveApprovedGraph } from '../reviews/proposals';
import { resolveSchedules, scheduledOrganizations } from '../schedules/store';
import { ownerOf, Secrets } from '../secrets/store';
import { variableValuesOf } from '../variables/store';
import { openSecrets } from '../webhooks/secrets';
import { webhookMessage, Webhooks } from '../webhooks/store';
import { reviewHandlers } from './reviews';

/** An organization's code pipelines, with their schemas. */
const LARGEST_CATALOG_BYTES = 64 * 1024 * 1024;

interface DirectoryApiDependencies {
  database: Database;
  changes: Changes;
  cipher: Cipher;
  limits: Limits;
  resolveToken: ResolveToken;
  fingerprints: () => Promise<string[]>;
}

export function directoryHandlers({
  database,
  changes,
  cipher,
  limits,
  resolveToken,
  fingerprints,
}: DirectoryApiDependencies) {
  const service = rpcService(DirectoryService, {
    ...reviewHandlers(database, changes, limits),

    pollChanges: (request, call) => changes.since(request, call),

    resolveToken: async (token, call) => ({ holder: await resolveToken(token, call.trace) }),

    listFingerprints: async () => ({ fingerprints: await fingerprints() }),

    resolvePeople: ({ organizationId }) =>
      database.snapshot(async (sql) => ({
        ...(await peopleOf(sql, organizationId)),
        keyMakers: await keyMakersOf(sql, organizationId),
      })),

    resolveTrigger: ({ organizationId, trigger }) =>
      database.snapshot(async (sql) => {
        const [winner] = await contenders(sql, organizationId, trigger, 1);
        const listeners = [];
        for (const row of await listenersOf(sql, organizationId, trigger)) {
          listeners.push((await runnableMessage(sql, row)).pipeline);
        }
        return { pipeline: winner && (await runnableMessage(sql, winner)).pipeline, listeners };
      }),

    resolveEnvironment: ({ organizationId }) =>
      database.snapshot(async (sql) => {
        const {
          name: organizationName,
          egressHosts,
          eventAliases,
          redactPaths,
        } = await sql.findOneByOrFail(Organizations, { id: organizationId });
        const variables = await variableValuesOf(sql, organizationId);
        const connections = await sql.findBy(Connections, { organizationId });
        const github = await sql.find(Webhooks, {
          where: { organizationId, scheme: 'github', enabled: true },
          order: { key: 'ASC' },
        });
        return {
          organizationName,
          egressHosts,
          eventAliases,
          redactPaths,
          codeNames: await codeNamesOf(sql, organizationId),
          variables,
          connections: connections.map(connectionMessage),
          pollingWebhooks: github.filter(({ reading }) => reading.connection).map(webhookMessage),
        };
      }),

    async resolveDataKey({ organizationId: id }) {
      const organization = await database.use((sql) => sql.findOneByOrFail(Organizations, { id }));
      return { key: openDataKey(cipher, organization) };
    },

    async resolveSecret({ organizationId, name }) {
      const row = await database.use((sql) => sql.findOneBy(Secrets, { organizationId, name }));
      return row ? { value: cipher.open(row.sealedValue, ownerOf(row)), hosts: row.hosts } : {};
    },

    async resolveDescriptorSet({ organizationId, name }) {
      const [row] = await database.use((sql) => wholeConnections(sql, { organizationId, name }));
      return { descriptorSet: row?.descriptorSet };
    },

    resolvePipeline: (request) =>
      database.snapshot(async (sql) => {
        const row = await getPipeline(sql, request.organizationId, request.pipeline);
        if (!request.withDefinition) return { pipeline: pipelineMessage(row) };
        return runnableMessage(sql, row, request.version || row.version);
      }),

    async resolveWebhook({ id }) {
      const row = await database.use((sql) => sql.findOneBy(Webhooks, { id, enabled: true }));
      if (!row) return {};
      const { organizationId } = row;
      return { webhook: webhookMessage(row), organizationId, ...openSecrets(cipher, row) };
    },

    resolveSchedules: ({ organizationId }) =>
      database.snapshot((sql) => resolveSchedules(sql, organizationId)),

    listScheduledOrganizations: async () => ({
      organizationIds: await database.use(scheduledOrganizations),
    }),

    async listLifecycleTriggers() {
      const rows = await database.use((sql) => triggersInUse(sql, LIFECYCLE_EVENTS));
      return {
        since: Object.fromEntries(rows.map((row) => [row.trigger, timestampFromDate(row.since)])),
      };
    },

    registerCode: (request, call) =>
      changes.commit(actingAs(call, request.actor), (change) => registerCode(change, request)),

    saveApprovedGraph: (request, call) =>
      changes.commit(actingAs(call, request.actor), (change) =>
        saveApprovedGraph(change, request, limits),
      ),

    async listRetentions() {
      const select = { id: true, retentionDays: true };
      const rows = await database.use((sql) => sql.find(Organizations, { select }));
      return { days: Object.fromEntries(rows.map(({ id, retentionDays }) => [id, retentionDays])) };
    },
  });
  return { ...service, maxRequestBytes: LARGEST_CATALOG_BYTES };
}
