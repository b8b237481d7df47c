import { Code } from '@connectrpc/connect';
import {
  alreadyExists,
  ApiError,
  invalidField,
  notFound,
  SecretService,
  timestampOf,
  topics,
} from '@penstock/api';
import {
  checked,
  etagOf,
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Cipher,
  type Database,
} from '@penstock/service-kit';
import { z } from 'zod';
import type { Changes } from '../changes/changes';
import { pageByName } from '../changes/columns';
import { rules } from '../changes/rules';
import { connectionUsing } from '../connections/store';
import { ownerOf, Secrets, type SecretRow } from '../secrets/store';

const valueRule = z.object({ name: rules.name, value: rules.value.min(1) });
const secretRule = valueRule.extend({
  hosts: rules.hosts.min(1, 'Name at least one host that the secret may be sent to.'),
});

export function secretHandlers(database: Database, changes: Changes, cipher: Cipher) {
  return memberService(SecretService, {
    setSecret(request, call) {
      const { organizationId } = call.caller;
      const covers = maskedFields(request.updateMask, { value: true, hosts: true });
      if (!covers('value')) {
        throw invalidField('updateMask', "A secret's hosts change only together with its value.");
      }
      const { name, value } = checked(covers('hosts') ? secretRule : valueRule, request);
      const sealedValue = cipher.seal(value, ownerOf({ organizationId, name }));
      return changes.commit(call, async ({ sql, now, announce }) => {
        const stored = await sql.findOneBy(Secrets, { organizationId, name });
        if (stored && request.createOnly) throw alreadyExists('secret name', name);
        requireEtag(request.etag, stored && toMessage(stored));
        const hosts = covers('hosts') ? request.hosts : stored?.hosts;
        if (!hosts) throw notFound('secret', name);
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

function toMessage({ name, hosts, updatedAt, sealedValue }: SecretRow) {
  return { name, hosts, updatedAt: timestampOf(updatedAt), etag: etagOf(sealedValue) };
}
