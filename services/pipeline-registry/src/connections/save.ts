import { toJsonString } from '@bufbuild/protobuf';
import { alreadyExists, ConnectionAuthSchema, topics } from '@penstock/api';
import { newEtag } from '@penstock/service-kit';
import type { Change } from '../changes/change';
import { requireRoom } from '../changes/rules';
import { checkConnection, type ConnectionDraft } from './check';
import { connectionMessage, Connections, type ConnectionRow } from './store';

export async function createConnection(
  change: Change,
  organizationId: string,
  draft: ConnectionDraft,
) {
  const { sql } = change;
  requireRoom('connections', await sql.countBy(Connections, { organizationId }));
  if (await sql.existsBy(Connections, { organizationId, name: draft.name })) {
    throw alreadyExists('connection name', draft.name);
  }
  return save(change, 'connection.created', organizationId, draft);
}

export function updateConnection(change: Change, organizationId: string, draft: ConnectionDraft) {
  return save(change, 'connection.updated', organizationId, draft);
}

export async function deleteConnection(change: Change, row: ConnectionRow): Promise<void> {
  await change.sql.delete(Connections, { organizationId: row.organizationId, name: row.name });
  await announce(change, 'connection.deleted', row);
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
    descriptorSet: Buffer.from(draft.descriptorSet),
    rate: draft.rate,
    maxConcurrent: draft.maxConcurrent,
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
  const changed = [topics.environment(organizationId), topics.connection(organizationId, name)];
  return change.announce({
    organizationId,
    action,
    target: name,
    detail: { baseUrl },
    topics: changed,
  });
}
