import { Code } from '@connectrpc/connect';
import {
  DurableRunService,
  GateService,
  RequestService,
  RunStatus,
  SecretService,
} from '@penstock/api';
import { reservePort } from '@penstock/local-stack';
import {
  chain,
  eventually,
  nodes,
  Stack,
  startFakeServer,
  startTraceReceiver,
  Tenant,
  useParts,
} from '@penstock/test-harness';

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

test('a run is stored before its reply leaves, whichever of the gate, NATS and history is killed', async () => {
  await start();
  const answered = [];
  for (const name of ['nats', 'observability', 'gate']) {
    const enough = answered.length + 300;
    const done = new AbortController();
    const caller = async () => {
      while (!done.signal.aborted) answered.push(await pass());
    };
    const callers = Promise.allSettled(Array.from({ length: 16 }, caller));
    await eventually(() => expect(answered.length).toBeGreaterThan(enough));
    await stack.kill([name]);
    done.abort();
    await callers;
    if (name === 'nats') await stack.revive(name);
  }
  await stack.stop();
  await stack.start();
  await expectInHistory(answered);
});

test('if NATS has no room for the stream, the log and a metric say so, and history catches up later', async () => {
  stack = await new Stack().start({ PENSTOCK_STREAM_MAX_BYTES: '4096GiB' });
  tenant = await Tenant.create(stack);
  saved = await tenant.save(chain(nodes.atLeast(50)));
  const ids = await passMany(5);
  await eventually(async () => {
    expect(stack.output).toContain('NATS has too little storage for the event stream');
    const metrics = await (await fetch(`${stack.dev.url}/metrics`)).text();
    expect(metrics).toContain('penstock_stream_fault{service="observability",cause="storage"} 1');
  });
  await stack.stop();
  await stack.start();
  await expectInHistory(ids);
});

test('with NATS frozen and then gone, gates and runs go on, and all that follows them catches up', async () => {
  await start();
  stack.signal('nats', 'SIGSTOP');
  const early = [...(await passMany(20)), ...(await passMany(20))];
  stack.signal('nats', 'SIGCONT');
  await expectInHistory(early);

  const failing = await tenant.save(chain(nodes.atLeast(1)));
  const follower = await tenant.save(chain(nodes.set('a', 1)), { trigger: 'pipeline:run.failed' });
  await stack.kill(['nats']);
  saved = await tenant.save(chain(nodes.atLeast(10)));
  const ids = await passMany(40);
  const runId = await tenant.start(failing.key, { total: 0 });
  const { run } = await tenant
    .client(DurableRunService)
    .waitRun({ run: { case: 'runId', value: runId } });
  expect(run.status).toBe(RunStatus.FAILED);

  await stack.revive('nats');
  await expectInHistory([...ids, runId, await pass()]);
  await eventually(async () => expect(await tenant.executions(follower.key)).toHaveLength(1));
});

test('with Postgres gone, cached gates answer until they have nowhere to keep their records', async () => {
  await start();
  const { body: hook } = await tenant.rest('POST /api/webhooks', { key: 'in', scheme: 'token' });
  const requests = tenant.client(RequestService);
  const { request } = await requests.openRequest({ spec: { title: 'May we?' } });
  const answer = () => requests.answerRequest({ id: request.id, reply: { action: 'approve' } });

  await stack.kill(['postgres']);
  await eventually(async () => expect((await tenant.rest('GET /api/pipelines')).status).toBe(503));
  const ids = await passMany(20);
  const event = await tenant.rest('POST /api/events', { type: 'Paid', payload: {} });
  const delivery = await tenant.rest(
    `POST /api/hooks/${hook.id}`,
    {},
    { authorization: `Bearer ${hook.secret}` },
  );
  expect([event.status, delivery.status]).toEqual([503, 503]);
  await expect(answer()).rejects.toMatchObject({ code: Code.Unavailable });

  await stack.kill(['nats']);
  expect((await tenant.gate(saved.trigger, { total: 50 })).status).toBe(503);
  await Promise.all([stack.revive('postgres'), stack.revive('nats')]);
  await expectInHistory(ids);
  await eventually(answer);
});

test('with a collector that never answers, gates do, and spans wait only up to a limit', async () => {
  let release;
  const collector = keep(await startTraceReceiver(new Promise((resolve) => (release = resolve))));
  const limits = { OTEL_BSP_MAX_QUEUE_SIZE: '32', OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '16' };
  await start({ ...collector.env, ...limits });
  await expectInHistory(await passMany(200));

  release();
  const runSpans = () => collector.spans.filter(({ name }) => name.startsWith('run '));
  await eventually(async () => {
    const id = await pass();
    await tenant.recorded(id);
    expect(runSpans().map(({ attributes }) => attributes['penstock.run.id'])).toContain(id);
  });
  expect(runSpans().length).toBeLessThan(100);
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
  const port = await reservePort();
  const replica = stack.serve(['pipeline-registry'], { PENSTOCK_PORT: String(port) });
  const probe = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;
  await replica.ready(async () => (await probe('/healthz')) === 200);
  expect(await probe('/readyz')).toBe(503);

  await stack.revive('postgres');
  await replica.ready(async () => (await probe('/readyz')) === 200);
  await replica.close();
  expect(await replica.ended).toBe('exit code 0');
});
