import { DurableRunService } from '@penstock/api';
import {
  chain,
  eventually,
  scenario,
  startTraceReceiver,
  Tenant,
  usePartner,
  useParts,
} from '@penstock/test-harness';

const env = { PENSTOCK_MAX_ACTIVE_RUNS: '2' };
let collector;
const keep = useParts();
beforeAll(async () => {
  collector = keep(await startTraceReceiver());
  Object.assign(env, collector.env);
});
const { partner, stack } = usePartner({ env });

const files = (name: string, options?: string) =>
  scenario(
    name,
    `run: async (ctx, { quick, slow }) => {
      await ctx.run('one', () => post(quick + '/one'));
      await sdk.kvSet(ctx, 'a', 'b', 1);
      await sdk.recordSpend(ctx, { service: 'maps', costUsd: 1 });
      await ctx.serviceClient({ name: '${name}' }).child({ quick });
      await ctx.run('two', () => post(slow));
      await ctx.run('three', () => post(quick + '/three'));
    },
    child: async (ctx, { quick }) => ctx.run('inner', () => post(quick + '/inner')),
    exit: async (ctx, { url }) => ctx.run('exit', async () => ((await post(url)).isLast ? 1 : process.exit(1))),
    careless: async () => { void Promise.reject(new Error('Nobody hears this')); return 1; }`,
    { options },
  );

async function serve(name: string, options?: string) {
  const tenant = await Tenant.create(stack);
  const folder = stack.features(files(name, options));
  const start = () => stack.addWorker(tenant, folder).serving();
  return { tenant, start, worker: await start() };
}

test.each(['worker', 'restate'])(
  'kill -9 of the %s repeats no finished step and no span',
  async (victim) => {
    const name = `kill-${victim}`;
    const { tenant, worker, start } = await serve(name);
    const quick = partner.route();
    const slow = partner.route((_, call) => (call === 1 ? new Promise(() => {}) : { body: {} }));
    const id = await tenant.start(name, { quick: quick.url, slow: slow.url });
    await eventually(() => expect(slow.received).toHaveLength(1));

    if (victim === 'worker') {
      await worker.kill();
      await start();
    } else {
      await stack.kill(['restate']);
      await stack.revive('restate');
    }
    const run = await tenant.until(
      id,
      ({ finishedAt, children }) => finishedAt && children[0]?.status === 'SUCCEEDED',
    );
    expect(run).toMatchObject({ status: 'SUCCEEDED', cost: { totalUsd: 1 }, children: [{}] });
    expect(run.steps.map(({ nodeId, status }) => `${nodeId} ${status}`)).toEqual(
      ['one', 'kvSet', 'recordSpend', 'two', 'three'].map((step) => `${step} SUCCEEDED`),
    );
    expect(quick.received.map(({ url }) => url.split('/').at(-1))).toEqual([
      'one',
      'inner',
      'three',
    ]);

    const spans = await eventually(() => {
      const its = collector.spans.filter(({ traceId }) => traceId === run.traceId);
      expect(its.filter((span) => span.name === `end ${name}`)).toHaveLength(2);
      const ids = new Set(its.map(({ spanId }) => spanId));
      expect(its.filter(({ parentSpanId }) => parentSpanId && !ids.has(parentSpanId))).toEqual([]);
      expect(its.filter((span) => span.name === 'step three')).toHaveLength(1);
      return its;
    });
    const ofWorker = spans.filter(({ service }) => service === 'penstock-worker');
    expect(ofWorker.map((span) => span.name).toSorted()).toEqual(
      ['inner', 'kvSet', 'one', 'recordSpend', 'three', 'two'].map((step) => `step ${step}`),
    );
    const first = ofWorker.find((span) => span.name === 'step one');
    expect(first.attributes).toMatchObject({
      'penstock.run.id': id,
      'penstock.pipeline.key': name,
    });
    expect(quick.received[0].headers.traceparent).toBe(`00-${run.traceId}-${first.spanId}-01`);
  },
);

test('a worker that is asked to stop finishes its step, and leaves the rest to the next', async () => {
  const { tenant, worker, start } = await serve('stopped');
  const [quick, slow] = [partner.route(), partner.heldRoute()];
  const id = await tenant.start('stopped', { quick: quick.url, slow: slow.url });
  await eventually(() => expect(slow.received).toHaveLength(1));
  const stopping = worker.close();
  await start();
  slow.release();
  await stopping;
  expect([await worker.child.ended, (await tenant.ended(id)).status]).toEqual([
    'exit code 0',
    'SUCCEEDED',
  ]);
  expect([slow.received.length, quick.received.length]).toEqual([1, 3]);
});

test('runs wait for a worker that is away, hold up no graph, and go on by themselves', async () => {
  const options = '{ retryPolicy: { initialInterval: 20, maxAttempts: 2, onMaxAttempts: "kill" } }';
  const { tenant, worker, start } = await serve('away', options);
  const quick = partner.route();
  const slow = partner.route((_, call) => (call <= 2 ? new Promise(() => {}) : { body: {} }));
  const begin = () => tenant.start('away', { quick: quick.url, slow: slow.url });
  const ids = [await begin(), await begin()];
  await eventually(() => expect(slow.received).toHaveLength(2));
  await worker.kill();

  for (const id of ids) {
    expect((await tenant.reaches(id, 'PAUSED')).errorClass).toBe('worker_unavailable');
  }
  await eventually(async () => {
    const held =
      'select from executor.worker_leases where organization_id = $1 and serving_until > now()';
    expect(await stack.sql(held, [tenant.organization.id])).toEqual([]);
  });
  const [cancelled, ...queued] = [await begin(), await begin(), await begin(), await begin()];
  expect((await tenant.runDurably(chain({ id: 'start', type: 'start' }))).status).toBe('SUCCEEDED');
  await tenant.client(DurableRunService).cancelRun({ id: cancelled });
  expect(await tenant.ended(cancelled)).toMatchObject({ status: 'CANCELLED', startedAt: null });

  await start();
  for (const id of [...ids, ...queued]) expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
});

test('code that ends its process is loaded again, and a stray rejection ends nothing', async () => {
  const { tenant, worker } = await serve('rough');
  expect(
    (await tenant.ended(await tenant.start('rough', {}, { handler: 'careless' }))).output,
  ).toBe(1);
  await worker.says('thrown outside any run');
  expect(worker.output).not.toContain('started again');

  const { url } = partner.route((_, call) => ({ body: { isLast: call > 1 } }));
  expect(
    (await tenant.ended(await tenant.start('rough', { url }, { handler: 'exit' }))).output,
  ).toBe(1);
});
