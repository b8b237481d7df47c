import { Code } from '@connectrpc/connect';
import { ApiKeyService, OrganizationService, timestampOf } from '@penstock/api';
import { eventually, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let owner;
beforeEach(async () => {
  owner = await Tenant.create(stack);
});

const holderOf = (apiKey) => new Tenant(stack, owner.organization, apiKey);
const gateStatus = async (tenant) => (await tenant.gate('none', {})).status;

test('roles come in pages', async () => {
  const { listRoles } = owner.client(ApiKeyService);
  const first = await listRoles({ pageSize: 4 });
  const second = await listRoles({ pageSize: 4, pageToken: first.nextPageToken });
  expect([first.roles.length, second.nextPageToken]).toEqual([4, '']);
  expect([...first.roles, ...second.roles]).toEqual((await listRoles({})).roles);
  await expect(listRoles({ pageToken: 'made-up' })).rejects.toThrow('not a token');
});

test('roles are the documented sets of permissions', async () => {
  const { roles } = await owner.client(ApiKeyService).listRoles({});
  const viewer = ['pipeline:read', 'run:read', 'request:read'];
  const caller = ['pipeline:run', 'event:publish', 'run:read-own', 'run:execute'];
  const operator = [...viewer, ...caller, 'run:kill', 'request:answer'];
  const editor = [...operator, 'pipeline:write'];
  expect(
    Object.fromEntries(roles.map(({ name, permissions }) => [name, new Set(permissions)])),
  ).toEqual({
    viewer: new Set(viewer),
    approver: new Set(['request:read', 'request:answer']),
    caller: new Set(caller),
    operator: new Set(operator),
    editor: new Set(editor),
    worker: new Set(['worker:serve']),
    owner: new Set([
      ...editor,
      'request:create',
      'notify:send',
      'secret:write',
      'worker:serve',
      'org:admin',
    ]),
  });
});

test('pipeline:read implies run:read', async () => {
  const reader = await owner.withKey({ permissions: ['pipeline:read'] });
  expect((await reader.rest('GET /api/runs/none')).status).toBe(404);
});

test('a key is shown once, and stored nowhere', async () => {
  const request = { role: 'caller', idempotencyKey: 'once' };
  const first = await owner.client(ApiKeyService).createApiKey(request);
  const again = await owner.client(ApiKeyService).createApiKey(request);
  expect(again).toMatchObject({ key: { id: first.key.id }, apiKey: '' });

  const stored = await stack.sql(
    `select k::text as text from registry.api_keys k
     union all select encode(response, 'escape') from registry.idempotent_calls`,
  );
  expect(JSON.stringify(stored)).toContain(first.key.id);
  expect(JSON.stringify(stored)).not.toContain(first.apiKey);
});

test('a revoked key stops working, though it was cached', async () => {
  const caller = await owner.withKey({ role: 'caller' });
  expect(await gateStatus(caller)).toBe(200);
  await owner.client(ApiKeyService).revokeApiKey({ id: caller.keyId });
  await eventually(async () => expect(await gateStatus(caller)).toBe(401));
});

test('a key stops working when it expires', async () => {
  const expiresAt = timestampOf(new Date(Date.now() + 3000));
  const caller = holderOf(
    (await owner.client(ApiKeyService).createApiKey({ role: 'caller', expiresAt })).apiKey,
  );
  await eventually(async () =>
    expect((await caller.gate('none', {})).body.message).toBe('The API key has expired.'),
  );
});

test.each([
  [{}, 'Give a role or permissions'],
  [{ role: 'editer' }, 'Did you mean "editor"?'],
  [{ permissions: ['run:kil'] }, 'Did you mean "run:kill"?'],
  [{ role: 'viewer', expiresAt: timestampOf('2020-01-01') }, 'must be in the future'],
])('a faulty key is refused', async (request, fault) => {
  await expect(owner.client(ApiKeyService).createApiKey(request)).rejects.toThrow(fault);
});

test('a key cannot give what it does not hold', async () => {
  const admin = await owner.withKey({ permissions: ['org:admin'] });
  const creating = admin.client(ApiKeyService).createApiKey({ role: 'owner' });
  await expect(creating).rejects.toMatchObject({ code: Code.PermissionDenied });
});

test('a key cannot create one that outlives it', async () => {
  const inAnHour = { role: 'owner', expiresAt: timestampOf(new Date(Date.now() + 3_600_000)) };
  const temporary = holderOf(
    (await owner.client(ApiKeyService).createApiKey(inAnHour)).apiKey,
  ).client(ApiKeyService);
  await expect(temporary.createApiKey({ role: 'viewer' })).rejects.toThrow('outlives it');
  await expect(temporary.createApiKey(inAnHour)).resolves.toHaveProperty('apiKey');
});

test("an organization's name is unique, and its settings are checked", async () => {
  const creating = Tenant.operator(stack)
    .client(OrganizationService)
    .createOrganization({ name: owner.organization.name });
  await expect(creating).rejects.toMatchObject({ code: Code.AlreadyExists });

  const organizations = owner.client(OrganizationService);
  expect((await organizations.getOrganization({})).organization.retentionDays).toBe(30);
  const updating = organizations.updateOrganization({
    organization: { egressHosts: ['https://erp.example'] },
  });
  await expect(updating).rejects.toThrow('no scheme or path');
});
