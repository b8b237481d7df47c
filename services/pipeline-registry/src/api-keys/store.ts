import type { Page } from '@penstock/service-kit';
import { EntitySchema, MoreThan, type EntityManager } from 'typeorm';
import { NIL } from 'uuid';
import { columns } from '../schema/columns';

export interface ApiKeyRow {
  id: string;
  organizationId: string;
  hash: string;
  name: string;
  role: string;
  permissions: string[];
  createdAt: Date;
  expiresAt: Date | null;
  revokedAt: Date | null;
}

export const ApiKeys = new EntitySchema<ApiKeyRow>({
  name: 'api_keys',
  columns: {
    id: columns.id,
    organizationId: columns.organizationId,
    hash: columns.text,
    name: columns.text,
    role: columns.text,
    permissions: columns.textList,
    createdAt: columns.createdAt,
    expiresAt: { type: 'timestamptz', name: 'expires_at', nullable: true },
    revokedAt: { type: 'timestamptz', name: 'revoked_at', nullable: true },
  },
});

export function listApiKeys(sql: EntityManager, organizationId: string, page: Page) {
  const where = { organizationId, id: MoreThan(page.after ?? NIL) };
  return sql.find(ApiKeys, { where, order: { id: 'ASC' }, take: page.limit });
}
