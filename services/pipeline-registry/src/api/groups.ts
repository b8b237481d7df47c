import { alreadyExists, fields, GroupService, notFound } from '@penstock/api';
import {
  checked,
  memberService,
  newEtag,
  pageOf,
  readPage,
  type Database,
} from '@penstock/service-kit';
import { z } from 'zod';
import type { Changes } from '../changes/changes';
import { once } from '../changes/idempotency';
import { requireRoom } from '../changes/rules';
import { announcePeople } from '../members/save';
import { Groups } from '../members/store';

const groupRule = z.object({ name: fields.key });

export function groupHandlers(database: Database, changes: Changes) {
  return memberService(GroupService, {
    createGroup(request, call) {
      const { organizationId } = call.caller;
      const { name } = checked(groupRule, request);
      return changes.commit(call, (change) =>
        once(change, GroupService.method.createGroup, request, async () => {
          const { sql } = change;
          requireRoom('groups', await sql.countBy(Groups, { organizationId }));
          if (await sql.existsBy(Groups, { organizationId, name })) {
            throw alreadyExists('group name', name);
          }
          await sql.insert(Groups, { organizationId, name });
          await announcePeople(change, organizationId, 'group.created', name);
          return { group: { name } };
        }),
      );
    },

    async listGroups(request, { caller }) {
      const page = readPage(request);
      const rows = await database.query<{ name: string; members: string[] }>(
        `select name, array(
           select email from members
           where organization_id = $1 and groups.name = any(members.groups) order by email
         ) as members
         from groups where organization_id = $1 and name > $2 order by name limit $3`,
        [caller.organizationId, page.after ?? '', page.limit],
      );
      const { items, nextPageToken } = pageOf(rows, page.size, ({ name }) => name);
      return { groups: items, nextPageToken };
    },

    deleteGroup: ({ name }, call) =>
      changes.commit(call, async (change) => {
        const { organizationId } = call.caller;
        const { affected } = await change.sql.delete(Groups, { organizationId, name });
        if (!affected) throw notFound('group', name);
        await change.sql.query(
          `update members set groups = array_remove(groups, $2), etag = $3
           where organization_id = $1 and $2 = any(groups)`,
          [organizationId, name, newEtag()],
        );
        await announcePeople(change, organizationId, 'group.deleted', name);
        return {};
      }),
  });
}
