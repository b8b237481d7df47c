import { EntitySchema } from 'typeorm';
import { columns, namedInOrganization } from '../changes/columns';

export interface SecretRow {
  organizationId: string;
  name: string;
  sealedValue: Buffer;
  hosts: string[];
  updatedAt: Date;
}

export const Secrets = new EntitySchema<SecretRow>({
  name: 'secrets',
  columns: {
    ...namedInOrganization,
    sealedValue: { type: 'bytea', name: 'sealed_value' },
    hosts: columns.textList,
    updatedAt: columns.updatedAt,
  },
});

/** Whom a secret is sealed for. */
export function ownerOf({ organizationId, name }: Pick<SecretRow, 'organizationId' | 'name'>) {
  return `${organizationId}/${name}`;
}
