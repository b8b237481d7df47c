import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const connect = (baseUrl, limits) =>
  tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'erp', baseUrl, ...limits } });
const send = (config = {}) => ({
  ...nodes.request('/', { connection: 'erp', method: 'POST', body: '{{n}}', ...config }),
  retry: { maxAttempts: 1 },
});
async function startAll(count) {
  const { key } = await tenant.save(chain(send()));
  const ids = [];
  while (ids.length < count) ids.push(await tenant.start(key, { n: ids.length }));
  return ids;
}
const statusesOf = async (ids) =>
  new Set(await Promise.all(ids.map(async (id) => (await tenant.ended(id)).status)));

test('runs wait their turn at a rate, and use up no attempt', async () => {
  const times = [];
  const erp = partner.route(() => (times.push(performance.now()), { body: {} }));
  await connect(erp.url, { rate: '10/s' });
  expect(await statusesOf(await startAll(30))).toEqual(new Set(['SUCCEEDED']));
  expect(erp.received).toHaveLength(30);
  expect(times.at(-1) - times[0]).toBeGreaterThan(2500);
});

test('no more requests are under way than the connection allows', async () => {
  let [underWay, most] = [0, 0];
  const erp = partner.route(async () => {
    most = Math.max(most, ++underWay);
    await sleep(100);
    underWay--;
    return { body: {} };
  });
  await connect(erp.url, { maxConcurrent: 2 });
  expect(await statusesOf(await startAll(12))).toEqual(new Set(['SUCCEEDED']));
  expect(most).toBeLessThanOrEqual(2);
});

test('a gate waits within its timeout, and a waiting run holds up no other connection', async () => {
  const erp = partner.route();
  await connect(erp.url, { rate: '1/h' });
  await startAll(3);
  await eventually(() => expect(erp.received).toHaveLength(1));
  expect(await tenant.run(chain(send({ timeoutMs: 200 })), { n: 1 })).toMatchObject({
    errorClass: 'rate_limited',
  });
  expect((await tenant.runDurably(chain(nodes.post(partner.route().url)))).status).toBe(
    'SUCCEEDED',
  );
  expect(erp.received).toHaveLength(1);
});

test('a Retry-After holds the whole connection, until it is saved again', async () => {
  const erp = partner.route((_, call) =>
    call === 1 ? { status: 429, headers: { 'retry-after': '600' } } : { body: {} },
  );
  await connect(erp.url);
  const classOf = async () =>
    (await tenant.run(chain(send({ timeoutMs: 500 })), { n: 1 })).errorClass;
  expect([await classOf(), await classOf(), erp.received.length]).toEqual([
    'http',
    'rate_limited',
    1,
  ]);
  await tenant.command(`connection set erp --base-url ${erp.url} --rate 5/s --max-concurrent 10`);
  expect((await tenant.command('connection list')).stdout).toContain('5/s, 10 at once');
  expect(await classOf()).toBeNull();
});

test('a rate must have a unit', async () => {
  await expect(connect(partner.route().url, { rate: '5' })).rejects.toThrow('such as 5/s');
});
