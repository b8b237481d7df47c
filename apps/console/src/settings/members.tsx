import { Text } from '@mantine/core';
import { GroupService, MemberService, type Member } from '@penstock/api';
import { Users } from 'lucide-react';
import { useAll } from '../data/calls';
import { FormAction, setMembersOf } from '../forms/form-action';
import type { Schema } from '../forms/schema';
import { Action, IN_A_ROW } from '../ui/action';
import { Nothing } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { actorName, firstFew } from '../ui/words';
import { useRoleField } from './roles';

const { listMembers, createMember, updateMember, deleteMember } = MemberService.method;
const { listGroups, createGroup, deleteGroup } = GroupService.method;

const chatsOf = ({ slackUserId, telegramUserId }: Member) =>
  ['Mail', slackUserId && 'Slack', telegramUserId && 'Telegram'].filter(Boolean).join(', ');

export function Members() {
  const members = useAll({ method: listMembers, input: {}, itemsOf: (page) => page.members });
  const groups = useAll({ method: listGroups, input: {}, itemsOf: (page) => page.groups });
  const fields: Record<string, Schema> = {
    name: { type: 'string' },
    role: useRoleField(),
    groups: {
      type: 'array',
      items: { type: 'string', enum: groups.data?.map(({ name }) => name) ?? [] },
    },
    slackUserId: { type: 'string', title: 'Slack user id', examples: ['U012AB3CD'] },
    telegramUserId: { type: 'string', title: 'Telegram user id' },
    oidcSubject: {
      type: 'string',
      title: 'OIDC subject',
      description: 'Only if your issuer does not vouch for addresses.',
    },
    capabilities: {
      type: 'array',
      items: { type: 'string' },
      description: 'What they may grant, besides the permissions of their role.',
    },
  };
  const add = (
    <FormAction
      method={createMember}
      title="Add a member"
      fields={{ email: { type: 'string' }, ...fields }}
      required={['email', 'role']}
      request={(member) => ({ member })}
    >
      Add member
    </FormAction>
  );
  return (
    <>
      <Section title="Members" about="People who sign in, and who can be asked." actions={add}>
        <Listing
          query={members}
          keyOf={({ id }) => id}
          empty={{
            icon: Users,
            title: 'No members',
            children: 'Add people by their mail address.',
          }}
          columns={{
            Member: ({ name, email }) => (
              <>
                <b>{name || email}</b>
                {name && (
                  <Text size="xs" c="dimmed">
                    {email}
                  </Text>
                )}
              </>
            ),
            Role: ({ role }) => role,
            Groups: (member) => firstFew(member.groups).join(', ') || <Nothing />,
            'Reached by': chatsOf,
          }}
          actions={(member) => (
            <>
              <FormAction
                look={IN_A_ROW}
                method={updateMember}
                title={member.email}
                fields={fields}
                required={['role']}
                initial={setMembersOf(member, fields)}
                request={(values) => ({
                  member: { ...values, email: member.email, etag: member.etag },
                  updateMask: Object.keys(fields).join(),
                })}
              >
                Edit
              </FormAction>
              <Action
                {...IN_A_ROW}
                method={deleteMember}
                input={{ email: member.email }}
                warning={`${member.email} loses access at once. The answers that they have given stay.`}
              >
                Remove
              </Action>
            </>
          )}
        />
      </Section>
      <Section
        title="Groups"
        about="A request can be assigned to a group. Edit a member to put them in one."
        actions={
          <FormAction
            look={{ variant: 'default' }}
            method={createGroup}
            title="New group"
            fields={{ name: { type: 'string', examples: ['finance'] } }}
            required={['name']}
          >
            New group
          </FormAction>
        }
      >
        <Listing
          query={groups}
          keyOf={({ name }) => name}
          empty={{
            icon: Users,
            title: 'No groups',
            children: 'Create one for each team that answers requests.',
          }}
          columns={{
            Name: ({ name }) => <b>{name}</b>,
            Members: (group) =>
              firstFew(group.members.map((email) => actorName(`member:${email}`))).join(', ') || (
                <Nothing />
              ),
          }}
          actions={({ name }) => (
            <Action
              {...IN_A_ROW}
              method={deleteGroup}
              input={{ name }}
              warning={`Its members can no longer answer what is assigned to "${name}".`}
            >
              Delete
            </Action>
          )}
        />
      </Section>
    </>
  );
}
