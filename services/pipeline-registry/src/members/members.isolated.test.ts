import { Code } from '@connectrpc/connect';
import { ApiKeyService, AuditService, GroupService, MemberService } from '@penstock/api';
import { eventually, Office, Tenant, usePeople } from '@penstock/test-harness';
import { generateKeyPair, UnsecuredJWT } from 'jose';

// One test takes the issuer down before its keys have been fetched.
const world = usePeople({ own: true });

const bearing = (office, token) => new Tenant(world.stack, office.tenant.organization, token);
const statusOf = async (tenant, headers = {}) =>
  (await tenant.rest('GET /api/pipelines', undefined, headers)).status;

test('while the issuer is away a token is unavailable, and not refused', async () => {
  const { signedIn } = await (await Office.create(world)).hire('Viewer', { role: 'viewer' });
  world.issuer.state.isDown = true;
  expect(await statusOf(signedIn)).toBe(503);
  world.issuer.state.isDown = false;
  expect(await statusOf(signedIn)).toBe(200);
});

test("a person has their role's permissions, for as long as they have the role", async () => {
  const office = await Office.create(world);
  const members = office.tenant.client(MemberService);
  const { email, signedIn } = await office.hire('Editor', { role: 'editor' });
  const { key } = await signedIn.save({ nodes: [{ id: 'a', type: 'start' }] });
  expect((await signedIn.ended(await signedIn.start(key))).startedBy).toBe(`member:${email}`);
  await eventually(async () => {
    const { entries } = await office.tenant.client(AuditService).listAuditEntries({});
    expect(entries).toContainEqual(expect.objectContaining({ actor: `member:${email}` }));
  });

  await members.updateMember({ member: { email: email.toUpperCase(), role: 'approver' } });
  await eventually(async () => expect(await statusOf(signedIn)).toBe(403));
  await members.updateMember({ member: { email, role: 'owner' } });
  await eventually(() => signedIn.client(ApiKeyService).createApiKey({ role: 'viewer' }));
  await members.deleteMember({ email });
  await eventually(async () => expect(await statusOf(signedIn)).toBe(403));
});

test('only a live token of the issuer, for this audience and a verified address, signs in', async () => {
  const office = await Office.create(world);
  const { email } = await office.hire('Viewer', { role: 'viewer' });
  const { tokenFor, url } = world.issuer;
  const unsigned = new UnsecuredJWT({
    iss: url,
    aud: 'penstock',
    sub: 's',
    email,
    email_verified: true,
  });
  const tokens = [
    await tokenFor(email.toUpperCase()),
    await tokenFor(email, { exp: Math.floor(Date.now() / 1000) - 1 }),
    await tokenFor(email, { exp: undefined }),
    await tokenFor(email, { aud: 'another-app' }),
    await tokenFor(email, { iss: 'https://other.example' }),
    await tokenFor(email, {}, (await generateKeyPair('ES256')).privateKey),
    unsigned.setExpirationTime('1h').encode(),
    await tokenFor(email, { email_verified: false }),
  ];
  const statuses = await Promise.all(tokens.map((token) => statusOf(bearing(office, token))));
  expect(statuses).toEqual([200, 401, 401, 401, 401, 401, 401, 403]);
});

test('a member with a subject is known by that alone', async () => {
  const office = await Office.create(world);
  const { email, signedIn } = await office.hire('Viewer', { role: 'viewer', oidcSubject: 'abc' });
  const token = await world.issuer.tokenFor(email, { sub: 'abc', email: undefined });
  expect([await statusOf(signedIn), await statusOf(bearing(office, token))]).toEqual([403, 200]);
});

test('Penstock-Organization chooses among memberships', async () => {
  const [first, second, other] = await Promise.all([1, 2, 3].map(() => Office.create(world)));
  const { email, signedIn } = await first.hire('Both', { role: 'viewer' });
  await second.tenant.client(MemberService).createMember({ member: { email, role: 'approver' } });
  const within = ({ tenant }) =>
    statusOf(signedIn, { 'penstock-organization': tenant.organization.name });
  await eventually(async () => expect(await statusOf(signedIn)).toBe(400));
  expect([await within(first), await within(second), await within(other)]).toEqual([200, 403, 404]);
});

test('a member is refused with the cause', async () => {
  const office = await Office.create(world);
  const { email, slackUserId } = await office.hire('First', { groups: ['finance'] });
  const admin = await office.tenant.withKey({ role: 'viewer', permissions: ['org:admin'] });
  const create = (more, by = office.tenant) =>
    by
      .client(MemberService)
      .createMember({ member: { email: 'b@example.com', role: 'viewer', ...more } });

  await expect(create({ groups: ['finanse'] })).rejects.toThrow('Did you mean "finance"?');
  await expect(create({ email: 'a@example.com, b@example.com' })).rejects.toThrow(
    'one mail address',
  );
  await expect(create({ telegramUserId: '@name' })).rejects.toThrow('This must be a number');
  for (const taken of [{ email: ` ${email.toUpperCase()}` }, { slackUserId }]) {
    await expect(create(taken)).rejects.toMatchObject({ code: Code.AlreadyExists });
  }
  await expect(create({ role: 'owner' }, admin)).rejects.toMatchObject({
    code: Code.PermissionDenied,
  });
});

test('deleting a group takes its members out of it', async () => {
  const { tenant, hire } = await Office.create(world).then((office) => ({
    tenant: office.tenant,
    hire: (groups) => office.hire('One', { groups }),
  }));
  const { email } = await hire(['finance', 'legal']);
  await tenant.client(GroupService).deleteGroup({ name: 'legal' });
  expect((await tenant.client(GroupService).listGroups({})).groups).toMatchObject([
    { name: 'finance', members: [email] },
  ]);
  expect((await tenant.client(MemberService).getMember({ email })).member.groups).toEqual([
    'finance',
  ]);
});

test('the last owner can neither demote nor remove themselves, until there is another', async () => {
  const office = await Office.create(world);
  const { email, signedIn } = await office.hire('Owner', { role: 'owner' });
  const members = signedIn.client(MemberService);
  const demote = () => members.updateMember({ member: { email, role: 'viewer' } });
  await expect(demote()).rejects.toMatchObject({ code: Code.FailedPrecondition });
  await expect(members.deleteMember({ email })).rejects.toThrow('You are the last owner.');
  expect((await members.listNames({})).names).toMatchObject({ [`member:${email}`]: 'Owner' });

  await office.hire('Successor', { role: 'owner' });
  expect((await demote()).member.role).toBe('viewer');
});

test('a key cannot demote a member who holds more than it does', async () => {
  const office = await Office.create(world);
  const { email } = await office.hire('Owner', { role: 'owner' });
  const key = await office.tenant.withKey({
    permissions: ['org:admin', 'request:read', 'request:answer'],
  });
  await expect(
    key.client(MemberService).updateMember({ member: { email, role: 'approver' } }),
  ).rejects.toMatchObject({ code: Code.PermissionDenied });
});
