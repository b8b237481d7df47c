import { isoOf, readAll, SecretService, type Secret } from '@penstock/api';
import type { Command } from 'commander';
import { readSecret } from '../input/files';
import { list } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

export function addSecretCommands(program: Command, output: Output): void {
  const secret = program.command('secret');

  secret
    .command('set <name>')
    .description('create or replace a secret, reading its value from standard input')
    .requiredOption('--host <host>', 'a host that the secret may be sent to (repeatable)', list)
    .option('--from-file <file>', 'read the value from a file')
    .action(
      async (
        name: string,
        { host: hosts, fromFile = '-' }: { host: string[]; fromFile?: string },
      ) => {
        const value = await readSecret(fromFile);
        const stored = await client(SecretService).setSecret({ name, value, hosts });
        output.done(
          stored.secret && toSecretDocument(stored.secret),
          `Set ${name}, for ${hosts.join(', ')}.`,
        );
      },
    );

  secret
    .command('list')
    .description('list secrets, without their values')
    .action(async () => {
      const secrets = await readAll(client(SecretService).listSecrets, (page) => page.secrets);
      output.list(
        secrets.map(toSecretDocument),
        {
          name: (each) => each.name,
          hosts: (each) => each.hosts.join(', '),
          set: (each) => each.updatedAt,
        },
        'There are no secrets.',
      );
    });

  secret
    .command('delete <name>')
    .description('delete a secret')
    .action(async (name: string) => {
      await client(SecretService).deleteSecret({ name });
      output.done({ deleted: name }, `Deleted ${name}.`);
    });
}

function toSecretDocument({ name, hosts, updatedAt }: Secret) {
  return { name, hosts, updatedAt: isoOf(updatedAt) };
}
