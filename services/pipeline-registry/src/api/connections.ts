import { create } from '@bufbuild/protobuf';
import { ConnectionSchema, ConnectionService } from '@penstock/api';
import {
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Database,
} from '@penstock/service-kit';
import type { Changes } from '../changes/changes';
import { pageByName } from '../changes/columns';
import { once } from '../changes/idempotency';
import { createConnection, deleteConnection, updateConnection } from '../connections/save';
import { connectionMessage, Connections, getConnection } from '../connections/store';

export function connectionHandlers(database: Database, changes: Changes) {
  return memberService(ConnectionService, {
    createConnection(request, call) {
      const { organizationId } = call.caller;
      const { connection = create(ConnectionSchema) } = request;
      return changes.commit(call, (change) =>
        once(change, ConnectionService.method.createConnection, request, () =>
          createConnection(change, organizationId, connection),
        ),
      );
    },

    async getConnection({ name }, call) {
      const { organizationId } = call.caller;
      const row = await database.use((sql) => getConnection(sql, organizationId, name));
      return { connection: connectionMessage(row) };
    },

    async listConnections(request, call) {
      const { organizationId } = call.caller;
      const page = readPage(request);
      const rows = await database.use((sql) =>
        sql.find(Connections, pageByName(organizationId, page)),
      );
      const { items, nextPageToken } = pageOf(rows, page.size, ({ name }) => name);
      return { connections: items.map(connectionMessage), nextPageToken };
    },

    updateConnection({ connection = create(ConnectionSchema), updateMask }, call) {
      const { organizationId } = call.caller;
      const { name, baseUrl, auth, descriptorSet, rate, maxConcurrent, etag } = connection;
      const covers = maskedFields(updateMask, {
        base_url: baseUrl !== '',
        auth: auth !== undefined,
        descriptor_set: descriptorSet.length > 0,
        rate: rate !== '',
        max_concurrent: maxConcurrent !== 0,
      });
      return changes.commit(call, async (change) => {
        const stored = connectionMessage(await getConnection(change.sql, organizationId, name));
        requireEtag(etag, stored);
        return updateConnection(change, organizationId, {
          name,
          baseUrl: covers('base_url') ? baseUrl : stored.baseUrl,
          auth: covers('auth') ? auth : stored.auth,
          descriptorSet: covers('descriptor_set') ? descriptorSet : stored.descriptorSet,
          rate: covers('rate') ? rate : stored.rate,
          maxConcurrent: covers('max_concurrent') ? maxConcurrent : stored.maxConcurrent,
        });
      });
    },

    deleteConnection({ name }, call) {
      const { organizationId } = call.caller;
      return changes.commit(call, async (change) => {
        await deleteConnection(change, await getConnection(change.sql, organizationId, name));
        return {};
      });
    },
  });
}
