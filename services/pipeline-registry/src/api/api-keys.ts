import {
  ApiKeyService,
  fields,
  invalidField,
  notFound,
  permissionDenied,
  PERMISSIONS,
  timestampOf,
  topics,
  type CreateApiKeyRequest,
} from '@penstock/api';
import {
  checked,
  hashToken,
  pageOf,
  readPage,
  rpcService,
  type Call,
  type Database,
} from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import { validate as isUuid, v7 as uuid } from 'uuid';
import { z } from 'zod';
import { ApiKeys, listApiKeys, type ApiKeyRow } from '../api-keys/store';
import { newToken } from '../api-keys/tokens';
import type { Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import { once } from '../changes/idempotency';
import { permissionsOf, requireHeld, ROLES } from '../organizations/roles';
import { organizationFor } from '../organizations/store';

const keyRule = z.object({
  name: fields.line(200),
  role: oneOf('role', [...ROLES.keys()]).optional(),
  permissions: z.array(oneOf('permission', PERMISSIONS)).max(PERMISSIONS.length),
  expiresAt: fields.timestamp.optional(),
});

export function apiKeyHandlers(database: Database, changes: Changes) {
  return rpcService(ApiKeyService, {
    createApiKey: (request, call) =>
      changes.commit(call, async (change) => {
        // Kept out of what `once` stores, so that the token is stored nowhere.
        let apiKey = '';
        const { key } = await once(change, ApiKeyService.method.createApiKey, request, async () => {
          apiKey = newToken();
          return { key: toMessage(await createKey(change, request, apiKey)) };
        });
        return { key, apiKey };
      }),

    listApiKeys: (request, call) =>
      database.use(async (sql) => {
        const { id } = await organizationFor(sql, call, request.organization);
        const page = readPage(request, isUuid);
        const rows = await listApiKeys(sql, id, page);
        const { items, nextPageToken } = pageOf(rows, page.size, (row) => row.id);
        return { keys: items.map(toMessage), nextPageToken };
      }),

    revokeApiKey: ({ id }, call) =>
      changes.commit(call, async (change) => ({
        key: toMessage(await revokeKey(change, id)),
      })),

    listRoles(request) {
      const page = readPage(request, (name) => ROLES.has(name));
      const all = [...ROLES].map(([name, permissions]) => ({
        name,
        permissions: [...permissions],
      }));
      const rest = all.slice(all.findIndex(({ name }) => name === page.after) + 1);
      const { items, nextPageToken } = pageOf(rest, page.size, ({ name }) => name);
      return { roles: items, nextPageToken };
    },
  });
}

async function createKey(change: Change, request: CreateApiKeyRequest, token: string) {
  const { sql, call, now, announce } = change;
  const organization = await organizationFor(sql, call, request.organization);
  const wanted = checked(keyRule, { ...request, role: request.role || undefined });
  const { name, role = '', permissions, expiresAt = null } = wanted;
  if (!role && permissions.length === 0) throw invalidField('role', 'Give a role or permissions.');
  if (expiresAt && expiresAt <= now) throw invalidField('expiresAt', 'This must be in the future.');

  const row: ApiKeyRow = {
    id: uuid(),
    organizationId: organization.id,
    hash: hashToken(token),
    name,
    role,
    permissions,
    createdBy: call.caller.kind === 'member' ? call.caller.actor : null,
    createdAt: now,
    expiresAt,
    revokedAt: null,
  };
  refuseEscalation(call, row);
  await sql.insert(ApiKeys, row);
  await announce({
    organizationId: organization.id,
    action: 'key.created',
    target: row.id,
    detail: { name, role, permissions },
    topics: [topics.token(row.hash), ...(row.createdBy ? [topics.people(organization.id)] : [])],
  });
  return row;
}

function refuseEscalation(call: Call, key: ApiKeyRow): void {
  const { caller } = call;
  if (caller.kind === 'member' && (key.expiresAt?.getTime() ?? Infinity) > caller.expiresAt) {
    throw permissionDenied('A key cannot create one that outlives it.');
  }
  requireHeld(call, permissionsOf(key));
}

async function revokeKey({ sql, call, now, announce }: Change, id: string): Promise<ApiKeyRow> {
  const { caller } = call;
  const scope = caller.kind === 'member' ? { organizationId: caller.organizationId } : {};
  const row = isUuid(id) ? await sql.findOneBy(ApiKeys, { id, ...scope }) : null;
  if (!row) throw notFound('key with the id', id.startsWith('psk_') ? 'psk_…' : id);
  if (row.revokedAt) return row;

  await sql.update(ApiKeys, { id }, { revokedAt: now });
  await announce({
    organizationId: row.organizationId,
    action: 'key.revoked',
    target: row.id,
    topics: [topics.token(row.hash)],
  });
  return { ...row, revokedAt: now };
}

function toMessage({ id, name, role, permissions, createdAt, expiresAt, revokedAt }: ApiKeyRow) {
  return {
    id,
    name,
    role,
    permissions,
    createdAt: timestampOf(createdAt),
    expiresAt: timestampOf(expiresAt),
    revokedAt: timestampOf(revokedAt),
  };
}
