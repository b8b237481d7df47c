import { Code } from '@connectrpc/connect';
import { ApiError, notFound, SecretService, timestampOf, topics } from '@penstock/api';
import {
  checked,
  memberService,
  pageOf,
  readPage,
  type Cipher,
  type Database,
} from '@penstock/service-kit';
import { z } from 'zod';
import type { Changes } from '../changes/changes';
import { rules } from '../changes/rules';
import { connectionUsing } from '../connections/store';
import { pageByName } from '../schema/columns';
import { ownerOf, Secrets, type SecretRow } from './store';

const secretRule = z.object({
  name: rules.name,
  value: rules.value.min(1),
  hosts: rules.hosts.min(1, 'Name at least one host that the secret may be sent to.'),
});

export function secretHandlers(database: Database, changes: Changes, cipher: Cipher) {
  return memberService(SecretService, {
    setSecret(request, call) {
      const { organizationId } = call.caller;
      const { name, value, hosts } = checked(secretRule, request);
      const sealedValue = cipher.seal(value, ownerOf({ organizationId, name }));
      return changes.commit(call, async ({ sql, now, announce }) => {
        const row = { organizationId, name, sealedValue, hosts, updatedAt: now };
        await sql.upsert(Secrets, row, ['organizationId', 'name']);
        await announce({
          organizationId,
          action: 'secret.set',
          target: name,
          detail: { hosts },
          topics: [topics.secret(organizationId, name)],
        });
        return { secret: toMessage(row) };
      });
    },

    async listSecrets(request, call) {
      const { organizationId } = call.caller;
      const page = readPage(request);
      const rows = await database.use((sql) => sql.find(Secrets, pageByName(organizationId, page)));
      const { items, nextPageToken } = pageOf(rows, page.size, ({ name }) => name);
      return { secrets: items.map(toMessage), nextPageToken };
    },

    deleteSecret({ name }, call) {
      const { organizationId } = call.caller;
      return changes.commit(call, async ({ sql, announce }) => {
        const user = await connectionUsing(sql, organizationId, name);
        if (user) {
          const message = `The connection "${user.name}" uses this secret. Change or delete it first.`;
          throw new ApiError(Code.FailedPrecondition, message);
        }
        const { affected } = await sql.delete(Secrets, { organizationId, name });
        if (!affected) throw notFound('secret', name);
        await announce({
          organizationId,
          action: 'secret.deleted',
          target: name,
          topics: [topics.secret(organizationId, name)],
        });
        return {};
      });
    },
  });
}

function toMessage({ name, hosts, updatedAt }: SecretRow) {
  return { name, hosts, updatedAt: timestampOf(updatedAt) };
}
