import { fromJsonString } from '@bufbuild/protobuf';
import { ConnectionAuthSchema, notFound, timestampOf } from '@penstock/api';
import { EntitySchema, Raw, type EntityManager } from 'typeorm';
import { columns, namedInOrganization } from '../changes/columns';

export interface ConnectionRow {
  organizationId: string;
  name: string;
  baseUrl: string;
  /** A `ConnectionAuth`, as protobuf's JSON. */
  auth: string | null;
  /** Empty if it has none. It may be large, so a query leaves it out unless it asks for it. */
  descriptorSet?: Buffer;
  rate: string;
  maxConcurrent: number;
  etag: string;
  updatedAt: Date;
}

export const Connections = new EntitySchema<ConnectionRow>({
  name: 'connections',
  columns: {
    ...namedInOrganization,
    baseUrl: { type: 'text', name: 'base_url' },
    auth: { type: 'text', nullable: true },
    descriptorSet: { type: 'bytea', name: 'descriptor_set', select: false },
    rate: columns.text,
    maxConcurrent: { type: 'int', name: 'max_concurrent' },
    etag: columns.text,
    updatedAt: columns.updatedAt,
  },
});

/** With their descriptor sets, in the order of their names. */
export function wholeConnections(
  sql: EntityManager,
  where: { organizationId: string; name?: string },
) {
  return sql
    .createQueryBuilder(Connections, 'it')
    .addSelect('it.descriptorSet')
    .where(where)
    .orderBy('it.name')
    .getMany();
}

export async function getConnection(sql: EntityManager, organizationId: string, name: string) {
  const [row] = await wholeConnections(sql, { organizationId, name });
  if (!row) throw notFound('connection', name);
  return row;
}

export function connectionUsing(sql: EntityManager, organizationId: string, secret: string) {
  const auth = Raw((column) => `${column}::json ->> 'secret' = :secret`, { secret });
  return sql.findOneBy(Connections, { organizationId, auth });
}

export function connectionMessage(row: ConnectionRow) {
  const { name, baseUrl, auth, descriptorSet = new Uint8Array(), etag, updatedAt } = row;
  return {
    name,
    baseUrl,
    auth: auth === null ? undefined : fromJsonString(ConnectionAuthSchema, auth),
    descriptorSet,
    rate: row.rate,
    maxConcurrent: row.maxConcurrent,
    etag,
    updatedAt: timestampOf(updatedAt),
  };
}
