import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MemberService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePeople } from '@penstock/test-harness';

const world = usePeople();
const { stack, slack } = world;

let owner;
beforeEach(async () => {
  owner = await Tenant.create(stack);
});

const penstock = (line, options) => owner.command(line, options);
const json = async (line, options) =>
  JSON.parse((await penstock(`${line} --json`, options)).stdout);

test('members, a channel, a request and its answer, from the command line', async () => {
  await penstock('group create finance');
  await penstock('member set One@example.com --role approver --name One --slack U0001');
  await penstock('group add finance one@example.com');
  expect(await json('member set one@example.com --telegram 42')).toMatchObject({
    role: 'approver',
    groups: ['finance'],
    slackUserId: 'U0001',
    telegramUserId: '42',
  });

  writeFileSync(join(stack.folder, 'signing'), `${slack.signingSecret}\r\n`);
  const setting = `channel set slack --kind slack --url ${slack.url} --secret-file - --signing-secret-file signing`;
  expect((await penstock(setting, { stdin: `${slack.token}\n` })).stdout).toContain(
    '/channels/slack/',
  );
  expect(await json('channel status slack:#ops --level all')).toEqual({
    surface: { kind: 'slack', channel: '#ops' },
    level: 'all',
  });
  await penstock('message send Hello');
  await eventually(() => expect(slack.in('#ops')).toMatchObject([{ text: 'Hello' }]));

  const { id } = await json('request open Ship? --assignee finance');
  const answering = `request answer ${id} --action approve --note Fine`;
  expect(await penstock(answering)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not for you'),
  });
  const env = {
    PENSTOCK_API_KEY: await world.issuer.tokenFor('one@example.com'),
    PENSTOCK_ORGANIZATION: owner.organization.name,
  };
  expect((await penstock(answering, { env })).stdout).toContain(
    'Approved by One\n  One, by api: Approve (Fine)',
  );
  expect(await json('request list')).toEqual([]);
  expect((await json('message list')).map(({ kind }) => kind)).toEqual(['request', 'message']);
});

test('a member of two organizations waits for a run in the one that they name', async () => {
  const member = { email: 'both@example.com', role: 'operator' };
  const [named, other] = [await Tenant.create(stack), await Tenant.create(stack)];
  for (const tenant of [named, other]) await tenant.client(MemberService).createMember({ member });
  const { key } = await named.save(chain(nodes.set('a', 1)));
  const env = {
    PENSTOCK_API_KEY: await world.issuer.tokenFor(member.email),
    PENSTOCK_ORGANIZATION: named.organization.name,
  };
  expect(await json(`pipeline run ${key} --wait`, { env })).toMatchObject({ output: { a: 1 } });
});
