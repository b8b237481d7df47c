import { EntitySchema } from 'typeorm';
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
