import { create } from '@bufbuild/protobuf';
import { alreadyExists, MemberSchema, MemberService } from '@penstock/api';
import {
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Database,
} from '@penstock/service-kit';
import { v7 as uuid } from 'uuid';
import type { Changes } from '../changes/changes';
import { afterPage } from '../changes/columns';
import { once } from '../changes/idempotency';
import { requireRoom } from '../changes/rules';
import { announcePeople, requireAnotherOwner, saveMember } from '../members/save';
import { getMember, memberMessage, Members } from '../members/store';
import { permissionsOf, requireHeld } from '../organizations/roles';

const MOST_MEMBERS = 10_000;

export function memberHandlers(database: Database, changes: Changes) {
  return memberService(MemberService, {
    createMember(request, call) {
      const { organizationId } = call.caller;
      const { member = create(MemberSchema) } = request;
      const email = member.email.trim().toLowerCase();
      return changes.commit(call, (change) =>
        once(change, MemberService.method.createMember, request, async () => {
          const { sql, now: createdAt } = change;
          requireRoom('members', await sql.countBy(Members, { organizationId }), MOST_MEMBERS);
          if (await sql.existsBy(Members, { organizationId, email })) {
            throw alreadyExists('address', email);
          }
          const draft = { ...member, id: uuid(), organizationId, createdAt };
          return { member: await saveMember(change, 'member.created', draft) };
        }),
      );
    },

    async getMember({ email }, { caller }) {
      const row = await database.use((sql) => getMember(sql, caller.organizationId, email));
      return { member: memberMessage(row) };
    },

    async listMembers(request, { caller: { organizationId } }) {
      const page = readPage(request);
      const where = { organizationId, email: afterPage(page) };
      const rows = await database.use((sql) =>
        sql.find(Members, { where, order: { email: 'ASC' }, take: page.limit }),
      );
      const { items, nextPageToken } = pageOf(rows, page.size, ({ email }) => email);
      return { members: items.map(memberMessage), nextPageToken };
    },

    async listNames(_, { caller: { organizationId } }) {
      const rows = await database.query<{ actor: string; name: string }>(
        `select 'member:' || email as actor, name from members where organization_id = $1 and name <> ''
         union all
         (select 'key:' || id, name from api_keys where organization_id = $1 and name <> '' order by id desc limit ${MOST_MEMBERS})`,
        [organizationId],
      );
      return { names: Object.fromEntries(rows.map(({ actor, name }) => [actor, name])) };
    },

    updateMember({ member = create(MemberSchema), updateMask }, call) {
      const { name, role, groups, capabilities, slackUserId, telegramUserId, oidcSubject } = member;
      const covers = maskedFields(updateMask, {
        name: name !== '',
        role: role !== '',
        groups: groups.length > 0,
        capabilities: capabilities.length > 0,
        slack_user_id: slackUserId !== '',
        telegram_user_id: telegramUserId !== '',
        oidc_subject: oidcSubject !== '',
      });
      return changes.commit(call, async (change) => {
        const stored = await getMember(change.sql, call.caller.organizationId, member.email);
        requireEtag(member.etag, stored);
        requireHeld(call, permissionsOf(stored));
        const draft = {
          ...stored,
          ...(covers('name') && { name }),
          ...(covers('role') && { role }),
          ...(covers('groups') && { groups }),
          ...(covers('capabilities') && { capabilities }),
          ...(covers('slack_user_id') && { slackUserId }),
          ...(covers('telegram_user_id') && { telegramUserId }),
          ...(covers('oidc_subject') && { oidcSubject }),
        };
        if (draft.role !== stored.role) await requireAnotherOwner(change, stored);
        return { member: await saveMember(change, 'member.updated', draft) };
      });
    },

    deleteMember: ({ email }, call) =>
      changes.commit(call, async (change) => {
        const row = await getMember(change.sql, call.caller.organizationId, email);
        requireHeld(call, permissionsOf(row));
        await requireAnotherOwner(change, row);
        await change.sql.delete(Members, { id: row.id });
        await announcePeople(change, row.organizationId, 'member.deleted', row.email);
        return {};
      }),
  });
}
