import type { Page } from '@penstock/service-kit';
import { EntitySchema, MoreThan, type EntityManager } from 'typeorm';
import { NIL } from 'uuid';
import { columns } from '../changes/columns';

export interface ApiKeyRow {
  id: string;
  organizationId: string;
  hash: string;
  name: string;
  role: string;
  permissions: string[];
  /** The member or key that made it, as an actor. */
  createdBy: string | null;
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
    createdBy: { type: 'text', name: 'created_by', nullable: true },
    createdAt: columns.createdAt,
    expiresAt: { type: 'timestamptz', name: 'expires_at', nullable: true },
    revokedAt: { type: 'timestamptz', name: 'revoked_at', nullable: true },
  },
});

export function listApiKeys(sql: EntityManager, organizationId: string, page: Page) {
  const where = { organizationId, id: MoreThan(page.after ?? NIL) };
  return sql.find(ApiKeys, { where, order: { id: 'ASC' }, take: page.limit });
}

/** Who made each of an organization's keys, where that is known. A revoked key still has a maker. */
export async function keyMakersOf(sql: EntityManager, organizationId: string) {
  const rows: { id: string; maker: string }[] = await sql.query(
    'select id, created_by as maker from api_keys where organization_id = $1 and created_by is not null',
    [organizationId],
  );
  return Object.fromEntries(rows.map(({ id, maker }) => [`key:${id}`, maker]));
}
