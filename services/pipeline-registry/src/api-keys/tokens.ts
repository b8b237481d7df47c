import { randomBytes } from 'node:crypto';
import { create } from '@bufbuild/protobuf';
import { KeyHolderSchema, PersonHolderSchema, timestampOf } from '@penstock/api';
import { hashToken, type Database, type ResolveToken } from '@penstock/service-kit';
import { IsNull } from 'typeorm';
import type { SessionTokens } from '../members/session-tokens';
import { membershipsOf } from '../members/store';
import { permissionsOf } from '../organizations/roles';
import { Organizations } from '../organizations/store';
import { ApiKeys } from './store';

/** The prefix lets a secret scanner recognize a key that has leaked. */
export function newToken(): string {
  return `psk_${randomBytes(32).toString('base64url')}`;
}

export function tokenResolver(
  database: Database,
  operatorKey: string,
  sessions: SessionTokens | undefined,
): ResolveToken {
  const operatorHash = hashToken(operatorKey);
  return async ({ hash, jwt }) => {
    if (hash === operatorHash) return { case: 'operator', value: true };
    const identity = jwt ? await sessions?.identityOf(jwt) : undefined;
    if (identity) {
      const memberships = await database.use((sql) => membershipsOf(sql, identity));
      const expiresAt = timestampOf(identity.expiresAt);
      const { subject, email } = identity;
      const value = create(PersonHolderSchema, { memberships, expiresAt, subject, email });
      return { case: 'person', value };
    }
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
