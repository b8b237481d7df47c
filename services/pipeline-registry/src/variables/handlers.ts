import { notFound, timestampOf, topics, VariableService } from '@penstock/api';
import { checked, memberService, pageOf, readPage, type Database } from '@penstock/service-kit';
import { Not } from 'typeorm';
import { z } from 'zod';
import type { Change, Changes } from '../changes/changes';
import { requireRoom, rules } from '../changes/rules';
import { pageByName } from '../schema/columns';
import { Variables, type VariableRow } from './store';

const variableRule = z.object({
  name: rules.name,
  value: rules.value.refine((value) => !value.includes('\0'), 'This cannot hold a NUL character.'),
});

export function variableHandlers(database: Database, changes: Changes) {
  return memberService(VariableService, {
    setVariable(request, call) {
      const { organizationId } = call.caller;
      const { name, value } = checked(variableRule, request);
      return changes.commit(call, async (change) => {
        const { sql, now } = change;
        requireRoom('variables', await sql.countBy(Variables, { organizationId, name: Not(name) }));
        const row = { organizationId, name, value, updatedAt: now };
        await sql.upsert(Variables, row, ['organizationId', 'name']);
        await announce(change, 'variable.set', row);
        return { variable: toMessage(row) };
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
        const row = await change.sql.findOneBy(Variables, { organizationId, name });
        if (!row) throw notFound('variable', name);
        await change.sql.delete(Variables, { organizationId, name });
        await announce(change, 'variable.deleted', row);
        return {};
      });
    },
  });
}

function announce(change: Change, action: string, { organizationId, name, value }: VariableRow) {
  const changed = [topics.environment(organizationId)];
  return change.announce({
    organizationId,
    action,
    target: name,
    detail: { value },
    topics: changed,
  });
}

function toMessage({ name, value, updatedAt }: VariableRow) {
  return { name, value, updatedAt: timestampOf(updatedAt) };
}
