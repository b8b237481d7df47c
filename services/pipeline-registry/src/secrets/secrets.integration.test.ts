import { randomBytes } from 'node:crypto';
import { Code } from '@connectrpc/connect';
import { ConnectionService, ScheduleService, SecretService, VariableService } from '@penstock/api';
import { Cipher } from '@penstock/service-kit';
import { Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let tenant;
let secrets;
let connections;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
  secrets = tenant.client(SecretService);
  connections = tenant.client(ConnectionService);
  await secrets.setSecret({ name: 'ERP', value: 'hunter2-hunter2', hosts: ['erp.example'] });
});

const bearer = { secret: 'ERP', scheme: { case: 'bearer', value: {} } };
const connection = { name: 'erp', baseUrl: 'https://erp.example/v1', auth: bearer };

test('a sealed value opens only under its key, for its owner, and unchanged', () => {
  const cipher = new Cipher(randomBytes(32));
  const sealed = cipher.seal('hunter2 \0 é', 'acme/ERP');
  expect(cipher.open(sealed, 'acme/ERP')).toBe('hunter2 \0 é');
  expect(() => cipher.open(sealed, 'other/ERP')).toThrow('authenticate');
  expect(() => cipher.open(Buffer.from(sealed.with(20, sealed[20] ^ 1)), 'acme/ERP')).toThrow(
    'authenticate',
  );
  expect(() => new Cipher(randomBytes(32)).open(sealed, 'acme/ERP')).toThrow(
    'PENSTOCK_ENCRYPTION_KEY',
  );
});

test('a secret is encrypted at rest, and cannot be read back', async () => {
  const listed = (await secrets.listSecrets({})).secrets;
  expect(listed.map(Object.keys)).toEqual([['$typeName', 'name', 'hosts', 'etag', 'updatedAt']]);
  const rows = await stack.sql('select sealed_value from registry.secrets');
  expect(new Set(rows.map((row) => row.sealed_value.includes('hunter2')))).toEqual(
    new Set([false]),
  );
});

test('a secret must name its hosts', async () => {
  await expect(secrets.setSecret({ name: 'A', value: 'v' })).rejects.toThrow(
    'Name at least one host',
  );
});

test('a mask gives a secret a new value for the same hosts, and never new hosts alone', async () => {
  const set = (paths, name = 'ERP') =>
    secrets.setSecret({ name, value: 'new', hosts: ['other.example'], updateMask: { paths } });
  expect((await set(['value'])).secret.hosts).toEqual(['erp.example']);
  await expect(set(['hosts'])).rejects.toThrow('only together with its value');
  await expect(set(['value'], 'NONE')).rejects.toMatchObject({ code: Code.NotFound });
  expect((await set(['*'])).secret.hosts).toEqual(['other.example']);
});

test('a secret, a variable and the brake refuse a stale etag', async () => {
  const aborted = { code: Code.Aborted };
  const [{ etag }] = (await secrets.listSecrets({})).secrets;
  const secret = { name: 'ERP', value: 'new', hosts: ['erp.example'], etag };
  await secrets.setSecret(secret);
  await expect(secrets.setSecret(secret)).rejects.toMatchObject(aborted);

  const variables = tenant.client(VariableService);
  const { variable } = await variables.setVariable({ name: 'A', value: '1' });
  const update = { name: 'A', value: '2', etag: variable.etag };
  const updated = await variables.setVariable(update);
  await expect(variables.setVariable(update)).rejects.toMatchObject(aborted);
  await variables.deleteVariable({ name: 'A' });
  await expect(
    variables.setVariable({ ...update, etag: updated.variable.etag }),
  ).rejects.toMatchObject(aborted);

  const schedules = tenant.client(ScheduleService);
  const { brakeEtag } = await schedules.listSchedules({});
  const braked = await schedules.setScheduleBrake({ braked: true, etag: brakeEtag });
  await expect(schedules.setScheduleBrake({ etag: brakeEtag })).rejects.toMatchObject(aborted);
  expect(await schedules.listSchedules({})).toMatchObject({ braked: true, brakeEtag: braked.etag });
});

test.each([
  [{ baseUrl: 'ftp://erp.example' }, 'http or https URL'],
  [{ baseUrl: 'https://me:pw@erp.example' }, 'no credentials'],
  [{ baseUrl: 'https://other.example' }, 'may not be sent to other.example'],
  [{ auth: { ...bearer, secret: 'NONE' } }, 'There is no secret "NONE"'],
  [{ auth: { secret: 'ERP' } }, 'Choose basic, bearer, header, oauth2 or githubApp'],
  [
    { auth: { secret: 'ERP', scheme: { case: 'oauth2', value: { clientId: 'c' } } } },
    'auth.oauth2.tokenUrl',
  ],
])('a connection with %j is refused', async (change, fault) => {
  await expect(
    connections.createConnection({ connection: { ...connection, ...change } }),
  ).rejects.toThrow(fault);
});

test('a connection is updated by mask and etag, and holds on to its secret', async () => {
  const { etag } = (await connections.createConnection({ connection })).connection;
  const update = { connection: { name: 'erp', baseUrl: 'https://erp.example/v2', etag } };
  expect((await connections.updateConnection(update)).connection).toMatchObject({
    baseUrl: 'https://erp.example/v2',
    auth: bearer,
  });
  await expect(connections.updateConnection(update)).rejects.toMatchObject({ code: Code.Aborted });

  await expect(secrets.deleteSecret({ name: 'ERP' })).rejects.toMatchObject({
    code: Code.FailedPrecondition,
  });
  await connections.deleteConnection({ name: 'erp' });
  await secrets.deleteSecret({ name: 'ERP' });
  expect((await secrets.listSecrets({})).secrets).toEqual([]);
});
