import type { Page } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

export interface AuditRow {
  id: string;
  actor: string;
  action: string;
  target: string;
  detailJson: string;
  traceId: string;
  occurredAt: Date;
}

export async function insertAuditEntry(sql: EntityManager, organizationId: string, row: AuditRow) {
  const { id, actor, action, target, detailJson, traceId, occurredAt } = row;
  await sql.query(
    `insert into audit_entries (id, organization_id, actor, action, target, detail, trace_id, occurred_at)
     values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict do nothing`,
    [id, organizationId, actor, action, target, detailJson, traceId, occurredAt],
  );
}

export function listAuditEntries(
  sql: EntityManager,
  organizationId: string,
  { action, target }: { action: string; target: string },
  page: Page,
): Promise<AuditRow[]> {
  return sql.query(
    `select id, actor, action, target, detail as "detailJson", trace_id as "traceId",
            occurred_at as "occurredAt"
     from audit_entries
     where organization_id = $1 and $2 in ('', action) and $3 in ('', target)
       and ($4::uuid is null or id < $4)
     order by id desc limit $5`,
    [organizationId, action, target, page.after, page.limit],
  );
}
