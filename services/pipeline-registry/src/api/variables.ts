import { alreadyExists, timestampOf, VariableService } from '@penstock/api';
import {
  checked,
  etagOf,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Database,
} from '@penstock/service-kit';
import type { Changes } from '../changes/changes';
import { pageByName } from '../changes/columns';
import { deleteVariable, saveVariable, variableRule } from '../variables/save';
import { Variables, type VariableRow } from '../variables/store';

export function variableHandlers(database: Database, changes: Changes) {
  return memberService(VariableService, {
    setVariable(request, call) {
      const { organizationId } = call.caller;
      const variable = checked(variableRule, request);
      return changes.commit(call, async (change) => {
        const stored = await change.sql.findOneBy(Variables, {
          organizationId,
          name: variable.name,
        });
        if (stored && request.createOnly) throw alreadyExists('variable name', variable.name);
        requireEtag(request.etag, stored && toMessage(stored));
        const saved = await saveVariable(change, organizationId, variable);
        return { variable: toMessage(saved), reviewId: change.reviewId };
      });
    },

    async listVariables(request, call) {
      const { organizationId } = call.caller;
      const page = readPage(request);
      const rows = await database.use((sql) =>
        sql.find(Variables, pageByName(organizationId, page)),
      );
      const { items, nextPageToken } = pageOf(rows, page.size, ({ name }) => name);
      return { variables: items.map(toMessage), nextPageToken };
    },

    deleteVariable({ name }, call) {
      const { organizationId } = call.caller;
      return changes.commit(call, async (change) => {
        await deleteVariable(change, organizationId, name);
        return { reviewId: change.reviewId };
      });
    },
  });
}

function toMessage({ name, value, updatedAt }: VariableRow) {
  return { name, value, updatedAt: timestampOf(updatedAt), etag: etagOf(value, updatedAt) };
}
