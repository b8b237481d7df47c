import { notFound, topics } from '@penstock/api';
import { Not } from 'typeorm';
import { z } from 'zod';
import type { Change } from '../changes/change';
import { requireRoom, rules } from '../changes/rules';
import { Variables, type VariableRow } from './store';

export const variableRule = z.object({
  name: rules.name,
  value: rules.value.refine((value) => !value.includes('\0'), 'This cannot hold a NUL character.'),
});

export async function saveVariable(
  change: Change,
  organizationId: string,
  { name, value }: z.output<typeof variableRule>,
): Promise<VariableRow> {
  const { sql, now } = change;
  requireRoom('variables', await sql.countBy(Variables, { organizationId, name: Not(name) }));
  const row = { organizationId, name, value, updatedAt: now };
  const isNew = !(await sql.existsBy(Variables, { organizationId, name, value }));
  if (isNew && !change.admit(organizationId, { kind: 'variable', name, value })) return row;
  await sql.upsert(Variables, row, ['organizationId', 'name']);
  await announceVariable(change, 'variable.set', row);
  return row;
}

export async function deleteVariable(
  change: Change,
  organizationId: string,
  name: string,
): Promise<void> {
  const row = await change.sql.findOneBy(Variables, { organizationId, name });
  if (!row) throw notFound('variable', name);
  if (!change.admit(organizationId, { kind: 'variable', name, value: null })) return;
  await change.sql.delete(Variables, { organizationId, name });
  await announceVariable(change, 'variable.deleted', row);
}

function announceVariable(change: Change, action: string, row: VariableRow) {
  const { organizationId, name, value } = row;
  return change.announce({
    organizationId,
    action,
    target: name,
    detail: { value },
    topics: [topics.environment(organizationId)],
  });
}
