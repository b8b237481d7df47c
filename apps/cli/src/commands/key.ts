import { ApiKeyService, isoOf, readAll, timestampOf, type ApiKey } from '@penstock/api';
import type { Command } from 'commander';
import { list, time } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

interface CreateOptions {
  role?: string;
  permission?: string[];
  org?: string;
  name?: string;
  expires?: Date;
}

export function addKeyCommands(program: Command, output: Output): void {
  const key = program.command('key');

  key
    .command('create')
    .description('create a key and print { id, apiKey }; the key is never shown again')
    .option(
      '--role <role>',
      'the role of the key: viewer, approver, caller, operator, editor, worker or owner',
    )
    .option('--permission <permission>', 'a single permission to add (repeatable)', list)
    .option('--org <name>', "the organization; the operator's key may name any")
    .option('--name <label>', 'a label for people')
    .option('--expires <time>', 'when the key expires, such as 90d or 2027-03-01', time('ahead'))
    .action(async ({ role, permission, org, name, expires }: CreateOptions) => {
      const created = await client(ApiKeyService, { asOperator: org !== undefined }).createApiKey({
        organization: org,
        role,
        permissions: permission,
        name,
        expiresAt: timestampOf(expires),
      });
      output.json({ id: created.key?.id, apiKey: created.apiKey });
    });

  key
    .command('list')
    .description('list keys')
    .option('--org <name>', "the organization; the operator's key may name any")
    .action(async ({ org }: { org?: string }) => {
      const keys = client(ApiKeyService, { asOperator: org !== undefined });
      const all = await readAll(
        (page) => keys.listApiKeys({ ...page, organization: org }),
        (page) => page.keys,
      );
      output.list(
        all.map(toKeyDocument),
        {
          id: ({ id }) => id,
          name: ({ name }) => name,
          grants: ({ role, permissions }) => [role ?? [], permissions].flat().join(', '),
          expires: ({ expiresAt }) => expiresAt,
          revoked: ({ revokedAt }) => revokedAt,
        },
        'There are no keys.',
      );
    });

  key
    .command('revoke <id>')
    .description('revoke a key for good')
    .action(async (id: string) => {
      const revoked = await client(ApiKeyService, { asOperator: true }).revokeApiKey({ id });
      output.done(revoked.key && toKeyDocument(revoked.key), `Revoked ${id}.`);
    });
}

function toKeyDocument(key: ApiKey) {
  return {
    id: key.id,
    name: key.name || null,
    role: key.role || null,
    permissions: key.permissions,
    createdAt: isoOf(key.createdAt),
    expiresAt: isoOf(key.expiresAt),
    revokedAt: isoOf(key.revokedAt),
  };
}
