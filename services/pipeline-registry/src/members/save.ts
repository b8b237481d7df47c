import { alreadyExists, failedPrecondition, fields, memberActor, topics } from '@penstock/api';
import { addressSchema } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { checked, newEtag } from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import { Not } from 'typeorm';
import { z } from 'zod';
import type { Change } from '../changes/change';
import { permissionsOf, requireHeld, ROLES } from '../organizations/roles';
import { groupNames, memberMessage, Members, type MemberRow } from './store';

const distinct = (names: string[]) => [...new Set(names)].toSorted();

const ruleFor = (groups: string[]) =>
  z.object({
    email: addressSchema,
    name: fields.line(200),
    role: z
      .string()
      .min(1, 'A member needs a role, such as approver.')
      .pipe(oneOf('role', [...ROLES.keys()])),
    groups: z.array(oneOf('group', groups)).max(100).transform(distinct),
    capabilities: z.array(fields.line(200).min(1)).max(100).transform(distinct),
    slackUserId: z
      .string()
      .regex(/^(?:[UW][A-Z\d]{2,30})?$/, 'This must be a member ID from Slack, such as U012AB3CD.'),
    telegramUserId: z
      .string()
      .regex(
        /^(?:[1-9]\d{0,19})?$/,
        'This must be a number. The bot gives it to whoever sends /id.',
      ),
    oidcSubject: fields.line(255),
  });

/** Each of these stands for one person. */
const LINKS = [
  ['slackUserId', 'Slack user'],
  ['telegramUserId', 'Telegram user'],
  ['oidcSubject', 'OIDC subject'],
] as const;

export async function saveMember(change: Change, action: string, draft: Omit<MemberRow, 'etag'>) {
  const { sql, call } = change;
  const { id, organizationId, createdAt } = draft;
  const settings = checked(ruleFor(await groupNames(sql, organizationId)), draft);
  requireHeld(call, permissionsOf(settings));
  for (const [field, what] of LINKS) {
    const others = { organizationId, id: Not(id), [field]: settings[field] };
    if (settings[field] && (await sql.existsBy(Members, others))) {
      throw alreadyExists(what, settings[field]);
    }
  }

  const row = { ...settings, id, organizationId, createdAt, etag: newEtag() };
  await sql.upsert(Members, row, ['id']);
  await announcePeople(change, organizationId, action, row.email, settings);
  return memberMessage(row);
}

/** The last owner must not lock everyone out, by giving up their own role. */
export async function requireAnotherOwner(
  { sql, call }: Change,
  { id, organizationId, email, role }: MemberRow,
) {
  if (role !== 'owner' || call.caller.actor !== memberActor(email)) return;
  if (await sql.existsBy(Members, { organizationId, role, id: Not(id) })) return;
  throw failedPrecondition('You are the last owner. Make someone else an owner first.');
}

export function announcePeople(
  { announce }: Change,
  organizationId: string,
  action: string,
  target: string,
  detail: JsonObject = {},
): Promise<void> {
  const outdated = [topics.people(organizationId), topics.memberships];
  return announce({ organizationId, action, target, detail, topics: outdated });
}
