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
  etag: string;
  updatedAt: Date;
}

export const Connections = new EntitySchema<ConnectionRow>({
  name: 'connections',
  columns: {
    ...namedInOrganization,
    baseUrl: { type: 'text', name: 'base_url' },
    auth: { type: 'text', nullable: true },
    etag: columns.text,
    updatedAt: columns.updatedAt,
  },
});

export async function getConnection(sql: EntityManager, organizationId: string, name: string) {
  const row = await sql.findOneBy(Connections, { organizationId, name });
  if (!row) throw notFound('connection', name);
  return row;
}

export function connectionUsing(sql: EntityManager, organizationId: string, secret: string) {
  const auth = Raw((column) => `${column}::json ->> 'secret' = :secret`, { secret });
  return sql.findOneBy(Connections, { organizationId, auth });
}

export function connectionMessage({ name, baseUrl, auth, etag, updatedAt }: ConnectionRow) {
  return {
    name,
    baseUrl,
    auth: auth === null ? undefined : fromJsonString(ConnectionAuthSchema, auth),
    etag,
    updatedAt: timestampOf(updatedAt),
  };
}
