import { GroupService, MemberService, readAll } from '@penstock/api';
import type { Command } from 'commander';
import { CliError } from '../failures';
import type { Output } from '../output/output';
import { client } from '../server';

export function addGroupCommands(program: Command, output: Output): void {
  const group = program.command('group');

  group
    .command('create <name>')
    .description('create an empty group')
    .action(async (name: string) => {
      await client(GroupService).createGroup({ name });
      output.done({ name, members: [] }, `Created ${name}.`);
    });

  group
    .command('add <name> <email...>')
    .description('put members in a group')
    .action(async (name: string, emails: string[]) => {
      await regroup(emails, (groups) => [...groups, name]);
      output.done({ name, added: emails }, `Added ${emails.join(', ')} to ${name}.`);
    });

  group
    .command('remove <name> <email...>')
    .description('take members out of a group')
    .action(async (name: string, emails: string[]) => {
      await regroup(emails, (groups, email) => {
        if (!groups.includes(name)) throw new CliError(`${email} is in no group "${name}".`);
        return groups.filter((each) => each !== name);
      });
      output.done({ name, removed: emails }, `Removed ${emails.join(', ')} from ${name}.`);
    });

  group
    .command('list')
    .description('list groups, with their members')
    .action(async () => {
      const groups = await readAll(client(GroupService).listGroups, (page) => page.groups);
      output.list(
        groups.map(({ name, members }) => ({ name, members })),
        { name: ({ name }) => name, members: ({ members }) => members.join(', ') || null },
        'There are no groups.',
      );
    });

  group
    .command('delete <name>')
    .description('delete a group; its members stay')
    .action(async (name: string) => {
      await client(GroupService).deleteGroup({ name });
      output.done({ deleted: name }, `Deleted ${name}.`);
    });
}

/** All are read first, so that one wrong address changes nobody. */
async function regroup(emails: string[], change: (groups: string[], email: string) => string[]) {
  const members = client(MemberService);
  const changed = [];
  for (const email of new Set(emails)) {
    const { groups = [], etag } = (await members.getMember({ email })).member ?? {};
    changed.push({ email, etag, groups: change(groups, email) });
  }
  for (const member of changed) {
    await members.updateMember({ member, updateMask: { paths: ['groups'] } });
  }
}
