import { randomBytes } from 'node:crypto';
import { create } from '@bufbuild/protobuf';
import { KeyHolderSchema, timestampOf } from '@penstock/api';
import { hashToken, type Database, type ResolveToken } from '@penstock/service-kit';
import { IsNull } from 'typeorm';
import { Organizations } from '../organizations/store';
import { permissionsOf } from './roles';
import { ApiKeys } from './store';

/** The prefix lets a secret scanner recognize a key that has leaked. */
export function newToken(): string {
  return `psk_${randomBytes(32).toString('base64url')}`;
}

export function tokenResolver(database: Database, operatorKey: string): ResolveToken {
  const operatorHash = hashToken(operatorKey);
  return async (hash) => {
    if (hash === operatorHash) return { case: 'operator', value: true };
    return database.use(async (sql) => {
      const key = await sql.findOneBy(ApiKeys, { hash, revokedAt: IsNull() });
      if (!key) return { case: undefined };
      const organization = await sql.findOneByOrFail(Organizations, { id: key.organizationId });
      const value = create(KeyHolderSchema, {
        keyId: key.id,
        organizationId: organization.id,
        organizationName: organization.name,
        permissions: permissionsOf(key),
        expiresAt: timestampOf(key.expiresAt),
      });
      return { case: 'key', value };
    });
  };
}
