import { Code } from '@connectrpc/connect';
import { isoOf, MemberService, readAll, type Member } from '@penstock/api';
import type { Command } from 'commander';
import { list } from '../input/options';
import type { Output } from '../output/output';
import { client, tolerate, updateMaskOf } from '../server';

interface SetOptions {
  name?: string;
  role?: string;
  group?: string[];
  capability?: string[];
  slack?: string;
  telegram?: string;
  subject?: string;
}

export function addMemberCommands(program: Command, output: Output): void {
  const member = program.command('member');

  member
    .command('set <email>')
    .description('add a member, or change the options that you give; an empty value clears one')
    .option('--role <role>', 'their role: viewer, approver, caller, operator, editor or owner')
    .option('--name <name>', 'the name that messages show')
    .option(
      '--group <group>',
      'a group that they are in; those that you give replace all their groups (repeatable)',
      list,
    )
    .option(
      '--capability <name>',
      'a capability that they may grant, besides their own permissions (repeatable)',
      list,
    )
    .option('--slack <id>', 'their member ID in Slack')
    .option('--telegram <id>', 'their user id in Telegram, which the bot tells them for /id')
    .option(
      '--subject <sub>',
      'their OIDC subject, which is needed if the provider does not verify addresses',
    )
    .action(async (email: string, options: SetOptions) => {
      const given = {
        name: options.name,
        role: options.role,
        groups: options.group?.filter(Boolean),
        capabilities: options.capability?.filter(Boolean),
        slackUserId: options.slack,
        telegramUserId: options.telegram,
        oidcSubject: options.subject,
      };
      const members = client(MemberService);
      const request = { member: { email, ...given } };
      const stored =
        (await members
          .updateMember({ ...request, updateMask: updateMaskOf(given) })
          .catch(tolerate(Code.NotFound))) ?? (await members.createMember(request));
      if (stored.member) {
        output.done(toMemberDocument(stored.member), `Set ${stored.member.email}.`);
      }
    });

  member
    .command('list')
    .description('list members')
    .action(async () => {
      const members = await readAll(client(MemberService).listMembers, (page) => page.members);
      output.list(
        members.map(toMemberDocument),
        {
          address: ({ email }) => email,
          name: ({ name }) => name,
          role: ({ role }) => role,
          groups: ({ groups }) => groups.join(', ') || null,
          slack: ({ slackUserId }) => slackUserId,
          telegram: ({ telegramUserId }) => telegramUserId,
        },
        'There are no members.',
      );
    });

  member
    .command('delete <email>')
    .description('remove a member')
    .action(async (email: string) => {
      await client(MemberService).deleteMember({ email });
      output.done({ deleted: email }, `Removed ${email}.`);
    });
}

function toMemberDocument(member: Member) {
  const { id, email, name, role, groups, capabilities } = member;
  return {
    id,
    email,
    name: name || null,
    role,
    groups,
    capabilities,
    slackUserId: member.slackUserId || null,
    telegramUserId: member.telegramUserId || null,
    oidcSubject: member.oidcSubject || null,
    createdAt: isoOf(member.createdAt),
  };
}
