import { AuditService, timestampOf } from '@penstock/api';
import { memberService, pageOf, readPage, type Database } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import { listAuditEntries } from './store';

export function auditHandlers(database: Database) {
  return memberService(AuditService, {
    async listAuditEntries(request, call) {
      const { organizationId } = call.caller;
      const page = readPage(request, isUuid);
      const rows = await database.use((sql) =>
        listAuditEntries(sql, organizationId, request, page),
      );
      const { items, nextPageToken } = pageOf(rows, page.size, ({ id }) => id);
      const entries = items.map((row) => ({ ...row, occurredAt: timestampOf(row.occurredAt) }));
      return { entries, nextPageToken };
    },
  });
}
