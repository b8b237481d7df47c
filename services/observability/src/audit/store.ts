import { printJson } from '@penstock/json';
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

/**
 * A target that is recorded under its id is also found by the key or the name among its details.
 * They are searched as text, because Postgres refuses to parse some valid JSON, such as an escaped NUL.
 */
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
     where organization_id = $1 and $2 in ('', action)
       and ($3 in ('', target)
            or (strpos(detail, '"key":' || $6) > 0 or strpos(detail, '"name":' || $6) > 0)
               and target ~ '^[0-9a-f-]{36}$')
       and ($4::uuid is null or id < $4)
     order by id desc limit $5`,
    [organizationId, action, target, page.after, page.limit, printJson(target)],
  );
}
