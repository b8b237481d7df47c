import { notFound, timestampOf } from '@penstock/api';
import { EntitySchema, In, type EntityManager } from 'typeorm';
import { columns, namedInOrganization } from '../changes/columns';
import { permissionsOf } from '../organizations/roles';
import { Organizations } from '../organizations/store';
import type { Identity } from './issuer';

export interface MemberRow {
  id: string;
  organizationId: string;
  email: string;
  name: string;
  role: string;
  groups: string[];
  capabilities: string[];
  slackUserId: string;
  telegramUserId: string;
  oidcSubject: string;
  etag: string;
  createdAt: Date;
}

export const Members = new EntitySchema<MemberRow>({
  name: 'members',
  columns: {
    id: columns.id,
    organizationId: columns.organizationId,
    email: columns.text,
    name: columns.text,
    role: columns.text,
    groups: columns.textList,
    capabilities: columns.textList,
    slackUserId: { ...columns.text, name: 'slack_user_id' },
    telegramUserId: { ...columns.text, name: 'telegram_user_id' },
    oidcSubject: { ...columns.text, name: 'oidc_subject' },
    etag: columns.text,
    createdAt: columns.createdAt,
  },
});

export const Groups = new EntitySchema<{ organizationId: string; name: string }>({
  name: 'groups',
  columns: namedInOrganization,
});

export async function getMember(sql: EntityManager, organizationId: string, email: string) {
  const row = await sql.findOneBy(Members, { organizationId, email: email.trim().toLowerCase() });
  if (!row) throw notFound('member', email);
  return row;
}

export function memberMessage({ organizationId: _, createdAt, ...row }: MemberRow) {
  return { ...row, createdAt: timestampOf(createdAt) };
}

export async function groupNames(sql: EntityManager, organizationId: string): Promise<string[]> {
  const rows = await sql.find(Groups, { where: { organizationId }, order: { name: 'ASC' } });
  return rows.map(({ name }) => name);
}

export async function peopleOf(sql: EntityManager, organizationId: string) {
  const rows = await sql.find(Members, { where: { organizationId }, order: { email: 'ASC' } });
  return {
    people: rows.map((row) => ({ member: memberMessage(row), permissions: permissionsOf(row) })),
    groups: await groupNames(sql, organizationId),
  };
}

/** A member with a subject is known by that alone, whoever comes to hold their address. */
export async function membershipsOf(sql: EntityManager, { subject, email }: Identity) {
  const rows = await sql.findBy(Members, [
    { oidcSubject: subject },
    ...(email ? [{ email, oidcSubject: '' }] : []),
  ]);
  const ids = rows.map(({ organizationId }) => organizationId);
  const organizations = await sql.findBy(Organizations, { id: In(ids) });
  return organizations.flatMap(({ id: organizationId, name: organizationName }) => {
    const theirs = rows.filter((each) => each.organizationId === organizationId);
    const row = theirs.find(({ oidcSubject }) => oidcSubject) ?? theirs[0];
    if (!row) return [];
    return { organizationId, organizationName, email: row.email, permissions: permissionsOf(row) };
  });
}
