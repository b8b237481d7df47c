import { randomUUID } from 'node:crypto';
import { chain, nodes, Tenant } from '@penstock/test-harness';
import { allows, Cluster, deploy, OUTSIDE } from '@penstock/test-harness/cluster';
import { Client } from 'pg';
import { Penstock } from '../../examples/clients/node/penstock.js';

const cluster = new Cluster();
let databaseUrl;
let tenant;
let client;

beforeAll(async () => {
  const deployed = await deploy(cluster, 'production', { tls: true });
  ({ databaseUrl } = deployed);
  const dev = { ...deployed.dev, url: 'https://pipeline-registry:7400' };
  tenant = await Tenant.create({ dev });
  dev.url = 'https://runner:7400';
  await tenant.save(
    chain(nodes.atLeast(50), { id: 'pause', type: 'wait', config: { durationMs: 100 } }),
    { key: 'durable' },
  );
  await tenant.save(chain(nodes.atLeast(50)), { key: 'gate' });
  client = new Penstock({
    gate: 'gate-headless:7400',
    runner: 'runner-headless:7400',
    apiKey: tenant.apiKey,
    tls: true,
  });
});

afterAll(async () => {
  client?.close();
  await cluster.close();
});

async function expectRunsToReachHistory() {
  const { run } = await client.askGate('gate', { total: 80 });
  const runId = await client.startRun('durable', { total: 80 }, randomUUID());
  expect([await tenant.ended(run.id), await tenant.ended(runId)]).toMatchObject([
    { status: 'SUCCEEDED' },
    { status: 'SUCCEEDED' },
  ]);
}

test('gates and runs work on clusters of NATS and Restate', () => expectRunsToReachHistory());

test('services, NATS and Postgres are all reached over TLS', async () => {
  await expect(fetch('http://gate:7400/healthz')).rejects.toThrow('fetch failed');

  const monitors = cluster
    .pods('nats')
    .map(({ placement }) => fetch(`http://${placement.address}:8222/connz`));
  const reports = await Promise.all(monitors.map(async (answer) => (await answer).json()));
  const versions = reports
    .flatMap(({ connections }) => connections)
    .map((each) => each.tls_version);
  expect(versions).toEqual(Array(12).fill('1.3'));

  const database = new Client(databaseUrl);
  await database.connect();
  const { rows } = await database.query(
    `select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) where application_name like 'penstock-%'`,
  );
  await database.end();
  expect(rows).toEqual([{ ssl: true }]);
});

test('they go on when a node of each is lost', async () => {
  await Promise.all(['nats', 'restate'].map((name) => cluster.pods(name)[0].kill()));
  await expectRunsToReachHistory();
});

test('the policies allow every call that was seen', () => {
  expect(cluster.faults).toEqual([]);
  const calls = [...cluster.traffic.calls];
  const isAllowed = (call) =>
    allows(cluster.manifests, call.to.name === 'postgres' ? { ...call, to: OUTSIDE } : call);
  expect(calls.filter(([, call]) => !isAllowed(call)).map(([name]) => name)).toEqual([]);
  expect(calls.map(([name]) => name)).toEqual(
    expect.arrayContaining(['nats > nats:6222', 'restate > restate:5122']),
  );
});
