import { EntitySchema, type EntityManager } from 'typeorm';
import { columns, namedInOrganization } from '../changes/columns';

export interface VariableRow {
  organizationId: string;
  name: string;
  value: string;
  updatedAt: Date;
}

export const Variables = new EntitySchema<VariableRow>({
  name: 'variables',
  columns: { ...namedInOrganization, value: columns.text, updatedAt: columns.updatedAt },
});

/** The values of an organization's variables, by name. */
export async function variableValuesOf(sql: EntityManager, organizationId: string) {
  const rows = await sql.findBy(Variables, { organizationId });
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}
