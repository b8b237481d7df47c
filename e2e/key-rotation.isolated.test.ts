import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Code } from '@connectrpc/connect';
import {
  ChannelService,
  ConfigurationService,
  DirectoryService,
  SecretService,
  WebhookService,
} from '@penstock/api';
import { DataFolder, reservePort } from '@penstock/local-stack';
import {
  chain,
  eventually,
  nodes,
  Office,
  runCli,
  Tenant,
  usePartner,
} from '@penstock/test-harness';
import { Webhook } from 'standardwebhooks';

const { stack, partner } = usePartner({ own: true });
const newKey = randomBytes(32).toString('base64');
const folder = () => new DataFolder(join(stack.folder, '.penstock'));
const keys = (sealing, ...opening) => ({
  PENSTOCK_ENCRYPTION_KEY: sealing,
  PENSTOCK_DECRYPTION_KEYS: opening.join(),
});

async function replica(service, env) {
  const port = await reservePort();
  const child = stack.serve([service], { PENSTOCK_PORT: String(port), ...env });
  const url = `http://127.0.0.1:${port}`;
  const as = (apiKey) => new Tenant({ dev: { url } }, {}, apiKey);
  return { child, as, readyz: () => fetch(`${url}/readyz`) };
}

async function readyRegistry(env) {
  const started = await replica('pipeline-registry', env);
  await started.child.ready(async () => (await started.readyz()).ok);
  return started;
}

/** Restarts the registry and the notifier, with all the rest. */
async function restart({ PENSTOCK_ENCRYPTION_KEY: encryptionKey, ...env }) {
  await stack.stop();
  folder().saveCredentials({ ...folder().credentials(), encryptionKey });
  await stack.start(env);
}

async function reseal(env, ...flags) {
  const database = { PENSTOCK_DATABASE_URL: stack.dev.databaseUrl };
  const { code, stdout } = await runCli(['reseal', '--json', ...flags], {
    env: { ...database, ...env },
  });
  const { keys: found, left } = JSON.parse(stdout);
  return { code, left, ...Object.fromEntries(found.map(({ role, secrets }) => [role, secrets])) };
}

const setSecret = (tenant, name) =>
  tenant.client(SecretService).setSecret({ name, value: `${name}-value`, hosts: [partner.host] });

async function secretAt({ as }, { organization }, name) {
  const directory = as(folder().credentials().serviceKey).client(DirectoryService);
  return (await directory.resolveSecret({ organizationId: organization.id, name })).value;
}

test('the key is replaced under replicas that differ, and every secret works afterwards', async () => {
  const oldKey = folder().credentials().encryptionKey;
  const tenant = await Tenant.create(stack);
  const [erp, inbox] = [partner.route(), partner.route()];
  await setSecret(tenant, 'BEFORE');
  const webhooks = tenant.client(WebhookService);
  const endpoint = { key: 'erp', scheme: 'token' };
  const { webhook } = await webhooks.createWebhook({ webhook: endpoint, secret: 'first' });
  await webhooks.rotateWebhookSecret({ key: 'erp', secret: 'second' });
  const meta = await webhooks.createWebhook({ webhook: { key: 'meta', scheme: 'meta' } });
  const channel = { name: 'inbox', kind: 'webhook', url: inbox.url };
  const { secret: signing } = await tenant.client(ChannelService).setChannel({ channel });
  // More than are resealed in one transaction.
  const files = Array.from({ length: 500 }, (_, index) => ({
    contentJson: JSON.stringify({ kind: 'webhook', key: `w${index}`, scheme: 'token' }),
  }));
  await tenant.client(ConfigurationService).applyConfiguration({ files });

  // Steps 1 and 2, with a replica at each.
  const [reading, sealing] = await Promise.all([
    readyRegistry(keys(oldKey, newKey)),
    readyRegistry(keys(newKey, oldKey)),
  ]);
  await setSecret(reading.as(tenant.apiKey), 'OLD');
  await setSecret(sealing.as(tenant.apiKey), 'NEW');
  expect(await secretAt(reading, tenant, 'NEW')).toBe('NEW-value');
  expect(await secretAt(sealing, tenant, 'OLD')).toBe('OLD-value');

  // Step 4, too soon.
  const hasty = await Promise.all(
    ['pipeline-registry', 'notifier'].map((service) => replica(service, keys(newKey))),
  );
  const missing = /stored under the key [\da-f]{8}, which is neither PENSTOCK_ENCRYPTION_KEY nor/;
  for (const [index, { readyz }] of hasty.entries()) {
    const log = join(stack.folder, `extra-${index + 2}.log`);
    await eventually(() => expect(readFileSync(log, 'utf8')).toMatch(missing));
    const answer = await eventually(readyz);
    expect([answer.status, await answer.text()]).toEqual([
      503,
      expect.stringContaining('waits for the encryption keys'),
    ]);
  }
  await expect(setSecret(hasty[0].as(tenant.apiKey), 'BEFORE')).rejects.toMatchObject({
    code: Code.Unavailable,
    message: expect.stringMatching(missing),
  });
  expect(await reseal(keys(newKey))).toEqual({ code: 1, left: 507, seals: 1, missing: 507 });

  // Step 3.
  const both = keys(newKey, oldKey);
  expect(await reseal(both, '--check')).toEqual({ code: 1, left: 507, seals: 1, opens: 507 });
  expect(await reseal(both)).toEqual({ code: 0, left: 0, seals: 508 });
  expect(await secretAt(reading, tenant, 'BEFORE')).toBe('BEFORE-value');
  for (const { readyz } of hasty) {
    await eventually(async () => expect((await readyz()).ok).toBe(true));
  }

  // Step 4.
  await restart(keys(newKey));
  const headers = { 'x-all': '{{secrets.BEFORE}} {{secrets.OLD}} {{secrets.NEW}}' };
  await tenant.run(chain(nodes.request(erp.url, { headers })));
  expect(erp.received[0].headers['x-all']).toBe('BEFORE-value OLD-value NEW-value');
  for (const token of ['first', 'second']) {
    const authorization = `Bearer ${token}`;
    const delivery = await tenant.rest(`POST /api/hooks/${webhook.id}`, {}, { authorization });
    expect(delivery.status).toBe(202);
  }
  const trial = `hub.mode=subscribe&hub.verify_token=${meta.verifyToken}&hub.challenge=123`;
  expect((await tenant.rest(`GET /api/hooks/${meta.webhook.id}?${trial}`)).text).toBe('123');
  await new Office({}, tenant).send({
    text: 'Hi',
    surface: { kind: 'webhook', endpoint: 'inbox' },
  });
  await eventually(() => expect(inbox.received).toHaveLength(1));
  const [{ body, headers: signed }] = inbox.received;
  expect(() => new Webhook(signing).verify(body, signed)).not.toThrow();
});

test('with a key declared lost, the registry starts, and secrets can be set again', async () => {
  const tenant = await Tenant.create(stack);
  await setSecret(tenant, 'ERP');
  const env = keys(randomBytes(32).toString('base64'));
  const { stdout } = await runCli(['reseal', '--check'], {
    env: { ...env, PENSTOCK_DATABASE_URL: stack.dev.databaseUrl },
  });
  const [, id] = /^(\w{8}) +missing/m.exec(stdout);

  const registry = await readyRegistry({ ...env, PENSTOCK_DECRYPTION_KEYS: `lost:${id}` });
  await expect(secretAt(registry, tenant, 'ERP')).rejects.toThrow(`under the key ${id}`);
  await setSecret(registry.as(tenant.apiKey), 'ERP');
  expect(await secretAt(registry, tenant, 'ERP')).toBe('ERP-value');
});

test('no sealed column is left out of a rotation', async () => {
  const columns = await stack.sql(
    `select table_schema || '.' || table_name || '.' || column_name as name
     from information_schema.columns where column_name like 'sealed%' order by 1`,
  );
  expect(columns.map(({ name }) => name)).toEqual([
    // Its key is an organization's own, which is in `sealed_data_key`.
    'executor.runs.sealed',
    'notifier.channels.sealed',
    'notifier.telegram_sign_ins.sealed',
    'registry.organizations.sealed_data_key',
    'registry.secrets.sealed_value',
    'registry.webhooks.sealed_old_secret',
    'registry.webhooks.sealed_secret',
    'registry.webhooks.sealed_verify_token',
  ]);
});
