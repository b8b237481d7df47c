import { create, toJsonString } from '@bufbuild/protobuf';
import {
  alreadyExists,
  ConnectionAuthSchema,
  ConnectionSchema,
  ConnectionService,
  topics,
} from '@penstock/api';
import {
  maskedFields,
  memberService,
  pageOf,
  readPage,
  type Database,
} from '@penstock/service-kit';
import type { Change, Changes } from '../changes/changes';
import { once } from '../changes/idempotency';
import { newEtag, requireEtag, requireRoom } from '../changes/rules';
import { pageByName } from '../schema/columns';
import { checkConnection, type ConnectionDraft } from './check';
import { connectionMessage, Connections, getConnection, type ConnectionRow } from './store';

export function connectionHandlers(database: Database, changes: Changes) {
  return memberService(ConnectionService, {
    createConnection(request, call) {
      const { organizationId } = call.caller;
      const { connection = create(ConnectionSchema) } = request;
      const { name } = connection;
      return changes.commit(call, (change) =>
        once(change, ConnectionService.method.createConnection, request, async () => {
          const { sql } = change;
          requireRoom('connections', await sql.countBy(Connections, { organizationId }));
          if (await sql.existsBy(Connections, { organizationId, name })) {
            throw alreadyExists('connection name', name);
          }
          return save(change, 'connection.created', organizationId, connection);
        }),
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
      const { name, baseUrl, auth, etag } = connection;
      const covers = maskedFields(updateMask, {
        base_url: baseUrl !== '',
        auth: auth !== undefined,
      });
      return changes.commit(call, async (change) => {
        const stored = connectionMessage(await getConnection(change.sql, organizationId, name));
        requireEtag(etag, stored);
        return save(change, 'connection.updated', organizationId, {
          name,
          baseUrl: covers('base_url') ? baseUrl : stored.baseUrl,
          auth: covers('auth') ? auth : stored.auth,
        });
      });
    },

    deleteConnection({ name }, call) {
      const { organizationId } = call.caller;
      return changes.commit(call, async (change) => {
        const row = await getConnection(change.sql, organizationId, name);
        await change.sql.delete(Connections, { organizationId, name });
        await announce(change, 'connection.deleted', row);
        return {};
      });
    },
  });
}

async function save(
  change: Change,
  action: string,
  organizationId: string,
  draft: ConnectionDraft,
) {
  await checkConnection(change.sql, organizationId, draft);
  const row: ConnectionRow = {
    organizationId,
    name: draft.name,
    baseUrl: draft.baseUrl,
    auth: draft.auth ? toJsonString(ConnectionAuthSchema, draft.auth) : null,
    etag: newEtag(),
    updatedAt: change.now,
  };
  await change.sql.upsert(Connections, row, ['organizationId', 'name']);
  await announce(change, action, row);
  return { connection: connectionMessage(row) };
}

function announce(
  change: Change,
  action: string,
  { organizationId, name, baseUrl }: ConnectionRow,
) {
  const changed = [topics.environment(organizationId)];
  return change.announce({
    organizationId,
    action,
    target: name,
    detail: { baseUrl },
    topics: changed,
  });
}
