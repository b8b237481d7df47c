import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiKeyService } from '@penstock/api';
import { eventually, scenario, Tenant, useStack } from '@penstock/test-harness';

const ORGANIZATIONS = 40;
const stack = useStack({ env: { PENSTOCK_KV_QUOTA: '10KiB' } });

const features = (version) => ({
  ...scenario(
    'counter',
    `add: async (ctx, { by }) => {
      const total = ((await ctx.get('total')) ?? 0) + by;
      ctx.set('total', total);
      return ['${version}', total];
    }`,
    { kind: 'object' },
  ),
  ...scenario(
    'keep',
    `run: async (ctx, { key, size }) => {
    await (size ? sdk.kvSet(ctx, 'notes', key, 'x'.repeat(size)) : sdk.kvDelete(ctx, 'notes', key));
  }`,
  ),
});

let tenants;
let keys;
let worker;

beforeAll(async () => {
  tenants = await Promise.all(Array.from({ length: ORGANIZATIONS }, () => Tenant.create(stack)));
  keys = await Promise.all(tenants.map((tenant) => tenant.withKey({ role: 'worker' })));
  const [first, second, ...rest] = keys.map(({ apiKey }) => apiKey);
  const file = join(stack.folder, 'keys.txt');
  writeFileSync(file, `\ufeff# One key on each line\r\n${rest.join('\r\n')}\r\n\r\n`);
  const both = new Tenant(stack, tenants[0].organization, `${first}, ${second}`);
  worker = stack.addWorker(both, stack.features(features('old')), { PENSTOCK_API_KEY_FILE: file });
  await worker.says('Serving', ORGANIZATIONS);
}, 120_000);

const add = async (tenant, by) =>
  (await tenant.ended(await tenant.start('counter', { by }, { handler: 'add', targetKey: 'a' })))
    .output;

/** The worker's process and that of its build. */
function residentMegabytes(pid) {
  const children = execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
    .trim()
    .split('\n');
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', [pid, ...children].join()], {
    encoding: 'utf8',
  });
  return sizes
    .trim()
    .split(/\s+/)
    .reduce((sum, kilobytes) => sum + Number(kilobytes) / 1024, 0);
}

test('one worker serves 40 organizations in under 500 MB, and keeps their state apart', async () => {
  expect(await Promise.all(tenants.map((tenant, index) => add(tenant, index)))).toEqual(
    tenants.map((_, index) => ['old', index]),
  );
  expect(residentMegabytes(worker.child.pid)).toBeLessThan(500);
});

test('a revoked key stops nobody else, and a deploy reaches all the others', async () => {
  await tenants[0].client(ApiKeyService).revokeApiKey({ id: keys[0].keyId });
  await worker.says('Key 1: ');
  await worker.deploy(features('new'));
  await worker.says('Serving', 2 * ORGANIZATIONS - 1);
  expect(await Promise.all(tenants.slice(1).map((tenant) => add(tenant, 100)))).toEqual(
    tenants.slice(1).map((_, index) => ['new', 101 + index]),
  );
  expect(worker.output).not.toContain(keys[0].apiKey);
});

test('each organization has its own quota of values', async () => {
  const keep = async (tenant, key, size) => tenant.ended(await tenant.start('keep', { key, size }));
  const [, full, other] = tenants;
  const racing = await Promise.all(['a', 'b', 'c', 'd'].map((key) => keep(full, key, 4000)));
  const kept = racing.filter(({ status }) => status === 'SUCCEEDED').map(({ input }) => input.key);
  expect(kept).toHaveLength(2);
  expect(racing.flatMap(({ reasons }) => reasons)[0]).toContain('its quota of 10240 bytes');

  expect((await keep(other, 'a', 9000)).status).toBe('SUCCEEDED');
  expect((await keep(full, kept[0], 5000)).status).toBe('SUCCEEDED');
  await keep(full, kept[1], 0);
  expect((await keep(full, 'e', 4000)).status).toBe('SUCCEEDED');
});

/** On a busy machine a lookup can time out. That is a 503, which tells its caller to try again. */
const statusOnceAvailable = (call) =>
  eventually(async () => {
    const { status } = await call();
    expect(status).not.toBe(503);
    return status;
  });

test('a flood of wrong keys and webhooks is limited, and a new key still works', async () => {
  const wrong = () => new Tenant(stack, {}, `psk_${crypto.randomUUID()}`);
  const statuses = async (call) =>
    (await Promise.all(Array.from({ length: 400 }, call))).map(({ status }) => status);
  const [{ trigger }, fresh] = [
    await tenants[1].save({ steps: [{ id: 's', type: 'start' }] }),
    await tenants[1].withKey({ role: 'caller' }),
  ];

  const flooding = statuses(() => wrong().gate(trigger, {}));
  expect(await statusOnceAvailable(() => fresh.gate(trigger, {}))).toBe(200);
  expect(new Set((await flooding).filter((status) => status !== 503))).toEqual(new Set([401, 429]));
  expect(
    await statuses(() => wrong().rest(`POST /api/hooks/${crypto.randomUUID()}`, {})),
  ).toContain(429);
  const later = await tenants[2].withKey({ role: 'viewer' });
  expect(await statusOnceAvailable(() => later.rest('GET /api/pipelines'))).toBe(200);
});
