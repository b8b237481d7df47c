import { Code } from '@connectrpc/connect';
import { GateService, SecretService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Stack,
  startFakeServer,
  Tenant,
  useParts,
} from '@penstock/testing';
import getPort from 'get-port';

const keep = useParts();

let stack;
let tenant;
let saved;

async function start(env = {}) {
  stack = await new Stack({ split: true, env }).start();
  tenant = await Tenant.create(stack);
  saved = await tenant.save(chain(nodes.atLeast(50)));
  await tenant.recorded(await pass());
  // By now the save has reached the gate, so what this call caches stays cached.
  await pass();
}

afterEach(() => stack.close());

async function pass(more = {}) {
  const { status, body } = await tenant.gate(saved.trigger, { total: 50, ...more });
  expect(status).toBe(200);
  return body.id;
}

const passMany = (count) => Promise.all(Array.from({ length: count }, () => pass()));

const expectInHistory = (ids) =>
  eventually(async () => {
    const rows = await stack.sql('select id from observability.runs where id = any($1)', [ids]);
    expect(rows).toHaveLength(ids.length);
    const [counts] = await stack.sql(
      `select (select count(*) from observability.runs) as runs,
              (select sum(count) from observability.rollups where node = '') as counted`,
    );
    expect(counts.counted).toBe(counts.runs);
  });

test('after kill -9 of everything under load, each run that was answered is in history', async () => {
  await start();
  const answered = [];
  const caller = async (filler) => {
    for (;;) answered.push(await pass({ filler }));
  };
  const callers = Promise.allSettled([...Array(15).fill(''), 'x'.repeat(300_000)].map(caller));
  await eventually(() => expect(answered.length).toBeGreaterThan(500));
  await stack.kill();
  await callers;

  await stack.start();
  await expectInHistory(answered);
  expect((await tenant.recorded(answered.at(-1))).body.status).toBe('SUCCEEDED');
});

test('with NATS frozen, gates answer, and history catches up when it thaws', async () => {
  await start();
  stack.signal('nats', 'SIGSTOP');
  const ids = [...(await passMany(20)), ...(await passMany(20))];
  stack.signal('nats', 'SIGCONT');
  await expectInHistory(ids);
});

test('with NATS gone, gates answer and graphs are saved, and history catches up when it is back', async () => {
  await start();
  await stack.kill(['nats']);
  saved = await tenant.save(chain(nodes.atLeast(10)));
  const ids = await passMany(40);
  await stack.revive('nats');
  await expectInHistory([...ids, await pass()]);
});

test('with Postgres gone, cached gates answer, and all recovers when it is back', async () => {
  await start();
  await stack.kill(['postgres']);
  await eventually(async () => expect((await tenant.rest('GET /api/pipelines')).status).toBe(503));
  const ids = await passMany(20);
  await stack.revive('postgres');
  await expectInHistory(ids);
  await eventually(async () => expect((await tenant.rest('GET /api/pipelines')).status).toBe(200));
});

test('with nowhere to keep its record, a gate gives no answer', async () => {
  await start();
  await stack.kill(['nats', 'postgres']);
  await eventually(async () =>
    expect((await tenant.gate(saved.trigger, { total: 50 })).status).toBe(503),
  );
});

test('with the registry gone, what is cached serves, and a miss is never a pass', async () => {
  const partner = keep(await startFakeServer());
  await start({ PENSTOCK_EGRESS_ALLOW: partner.host });
  await tenant
    .client(SecretService)
    .setSecret({ name: 'KEY', value: 'hunter2', hosts: [partner.host] });
  const request = { ...nodes.request(`${partner.url}/{{secrets.KEY}}`), onError: 'continue' };
  const needsSecret = await tenant.save(chain(nodes.atLeast(50), request));
  // The graph is now cached, and its secret is not.
  expect((await tenant.gate(needsSecret.trigger, { total: 1 })).status).toBe(422);
  const unseen = await tenant.withKey({ role: 'caller' });

  await stack.kill(['pipeline-registry']);
  await pass();
  const misses = [
    await tenant.gate('never.asked', {}),
    await unseen.gate(saved.trigger, { total: 50 }),
    await tenant.gate(needsSecret.trigger, { total: 50 }),
  ];
  expect(misses).toMatchObject(misses.map(() => ({ status: 503, body: { code: 'UNAVAILABLE' } })));
});

test('with the registry frozen past the stale limit, the gate says UNAVAILABLE until it thaws', async () => {
  await start({ PENSTOCK_STALE_LIMIT: '3s' });
  await tenant.gate('no.graph', {});
  stack.signal('pipeline-registry', 'SIGSTOP');
  await eventually(async () =>
    expect((await tenant.gate(saved.trigger, { total: 50 })).status).toBe(503),
  );

  for (const trigger of [saved.trigger, 'no.graph']) {
    const asking = tenant.client(GateService).runGate({ trigger, inputJson: '{"total":50}' });
    await expect(asking).rejects.toMatchObject({ code: Code.Unavailable });
  }
  expect((await fetch(`${stack.dev.urls.gate}/readyz`)).status).toBe(503);

  stack.signal('pipeline-registry', 'SIGCONT');
  await eventually(pass);
});

test('a service that starts before Postgres waits for it, alive and unready', async () => {
  await start();
  await stack.kill(['postgres']);
  const port = await getPort({ host: '127.0.0.1' });
  const replica = stack.serve(['pipeline-registry'], { PENSTOCK_PORT: String(port) });
  const probe = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;
  await replica.ready(async () => (await probe('/healthz')) === 200);
  expect(await probe('/readyz')).toBe(503);

  await stack.revive('postgres');
  await replica.ready(async () => (await probe('/readyz')) === 200);
  await replica.close();
  expect(await replica.ended).toBe('exit code 0');
});
