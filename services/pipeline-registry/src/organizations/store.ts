import { invalidField, notFound } from '@penstock/api';
import type { Call, Page } from '@penstock/service-kit';
import { EntitySchema, type EntityManager } from 'typeorm';
import { validate as isUuid } from 'uuid';
import { afterPage, columns } from '../changes/columns';

export interface OrganizationRow {
  id: string;
  name: string;
  retentionDays: number;
  egressHosts: string[];
  eventAliases: Record<string, string>;
  schedulesBraked: boolean;
  redactPaths: string[];
  requireReview: boolean;
  sealedDataKey: Buffer | null;
  etag: string;
  createdAt: Date;
}

export const Organizations = new EntitySchema<OrganizationRow>({
  name: 'organizations',
  columns: {
    id: columns.id,
    name: columns.text,
    retentionDays: { type: 'integer', name: 'retention_days' },
    egressHosts: { ...columns.textList, name: 'egress_hosts' },
    eventAliases: { type: 'json', name: 'event_aliases' },
    schedulesBraked: { type: 'boolean', name: 'schedules_braked' },
    redactPaths: { ...columns.textList, name: 'redact_paths' },
    requireReview: { type: 'boolean', name: 'require_review' },
    sealedDataKey: { type: 'bytea', name: 'sealed_data_key', nullable: true },
    etag: columns.text,
    createdAt: columns.createdAt,
  },
});

export function listOrganizations(sql: EntityManager, page: Page): Promise<OrganizationRow[]> {
  const where = { name: afterPage(page) };
  return sql.find(Organizations, { where, order: { name: 'ASC' }, take: page.limit });
}

/** The organization that a call acts on: a member's own, or whichever the operator names. */
export async function organizationFor(
  sql: EntityManager,
  call: Call,
  named: string,
): Promise<OrganizationRow> {
  const { caller } = call;
  const own = caller.kind === 'member' ? caller.organizationId : undefined;
  const reference = named || own || call.header('penstock-organization');
  if (!reference) {
    throw invalidField('organization', "The operator's key must name an organization.");
  }

  const found = await sql.findOneBy(
    Organizations,
    isUuid(reference) ? { id: reference } : { name: reference },
  );
  if (!found || (own && found.id !== own)) throw notFound('organization', reference);
  return found;
}
