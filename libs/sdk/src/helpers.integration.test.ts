import {
  DeadLetterService,
  DurableRunService,
  HelperService,
  PipelineService,
  ScheduleOverviewService,
  ScheduleService,
  WebhookService,
} from '@penstock/api';
import { chain, eventually, nodes, scenario, Tenant, usePartner } from '@penstock/test-harness';

const features = {
  ...scenario(
    'helped',
    `kv: async (ctx, { scope }) => {
      const past = (await ctx.date.now()) - 1;
      await RestatePromise.all([
        sdk.kvSet(ctx, scope, 'kept', { text: '\\u0000', n: 2n ** 64n }, { expiresAt: '2999-01-01T00:00:00Z' }),
        sdk.kvSet(ctx, scope, 'expired', 1, { expiresAt: new Date(past) }),
        sdk.kvSet(ctx, scope, 'deleted', 1),
      ]);
      await sdk.kvDelete(ctx, scope, 'deleted');
      await ctx.run('inside', async () => {
        const { kv, progress } = sdk.runtime();
        await kv.set(scope, 'inner', 1);
        await kv.set(scope, 'inner', (await kv.get(scope, 'inner')) + 1);
        progress.report({ stage: 'inside' });
      });
      const first = await RestatePromise.race([sdk.kvGet(ctx, scope, 'inner'), ctx.sleep(60_000)]);
      const keys = ['kept', 'expired', 'deleted', 'never'];
      return [first, ...(await RestatePromise.all(keys.map((key) => sdk.kvGet(ctx, scope, key))))];
    },
    wrong: async (ctx) => {
      const calls = [
        () => sdk.recordSpend(ctx, { service: ' ', costUsd: 1 }),
        () => sdk.recordSpend(ctx, { service: 'a', costUsd: -1 }),
        () => sdk.recordSpend(ctx, { service: 'a', costUsd: NaN }),
        () => sdk.recordSpend(ctx, { service: 'a', costUsd: 1, units: { calls: Infinity } }),
        () => sdk.reportProgress(ctx, { percentage: 101 }),
        () => sdk.reportProgress(ctx, { percent: 1 }),
        () => sdk.kvGet(ctx, '', 'key'),
        () => sdk.kvSet(ctx, 'scope', 'line\\nbreak', 1),
        () => sdk.emitEvent(ctx, 'Paid', { amount: 'much' }),
        () => sdk.emitEvent(ctx, 'OrderConfirmed', { order: 1 }),
        () => sdk.emitEvent(ctx, 'pipeline:run.failed', {}),
        () => sdk.emitEvent(ctx, 'Other', [1]),
        () => sdk.subscribeResource(ctx, 'a', { name: 'a', expiresAtMs: 5000 }),
        () => sdk.runtime().kv.get('a', 'b'),
      ];
      const messages = [];
      for (const call of calls) {
        try { await call(); } catch (error) { messages.push(error instanceof TerminalError && error.message); }
      }
      return messages;
    },
    emit: async (ctx, { name, payload }) => sdk.emitEvent(ctx, name, payload),
    gate: async (ctx, { trigger, input }) => sdk.runGate(ctx, trigger, input),
    wait: async (ctx, { key, ...options }) => sdk.waitForResource(ctx, key, options),
    follow: async (ctx, { key, url, policy }) => {
      const expiresAtMs = (await ctx.date.now()) + 60_000;
      const news = await sdk.subscribeResource(ctx, key, { name: 'comments', expiresAtMs, policy });
      await sdk.emitEvent(ctx, 'Echo', { n: 0 }, { resources: [key] });
      await ctx.run('busy', () => post(url));
      const batches = [await news.next({ timeoutMs: 60_000 }), await news.next({ timeoutMs: 20 })];
      await news.close();
      return batches.map((batch) => batch.events?.map(({ payload }) => payload.n) ?? batch.kind);
    },
    double: async (ctx, { n }) => n * 2`,
  ),
  'helped/paid.events.ts': `import { defineEvent } from 'penstock/sdk';
    import { z } from 'zod';
    export const paid = defineEvent('Paid', z.object({ amount: z.number() }));`,
  ...scenario('first', 'run: async (ctx, input) => input', {
    frontmatter: 'on: [event.Paid, order.post]',
  }),
  ...scenario('second', 'run: async (ctx) => ctx.key', {
    kind: 'workflow',
    frontmatter:
      'on: event.Paid\ninputSchema: { strict: true, schema: { properties: { amount: { minimum: 0 } } } }',
  }),
  ...scenario('mourner', 'run: async (ctx, { run }) => { throw new Error(run.pipelineKey); }', {
    frontmatter: 'on: pipeline:run.killed',
  }),
  ...scenario('ticker', 'run: async (ctx) => ctx.key', {
    kind: 'object',
    frontmatter:
      'schedule: { cron: "* * * * * *", timezone: Europe/Oslo }\npipeline: { targetKey: main }',
  }),
};

// `npm run test:replay` runs this file again, with a replay at every step.
const { stack, partner } = usePartner();
let tenant;
beforeAll(async () => {
  tenant = await Tenant.create(stack);
  await stack
    .addWorker(await tenant.withKey({ role: 'worker' }), stack.features(features))
    .serving();
});

const start = (handler: string, input = {}) => tenant.start('helped', input, { handler });
const run = async (handler: string, input = {}) => tenant.ended(await start(handler, input));
const mention = (key: string, n: number, author?: string) =>
  tenant.rest('POST /api/events', {
    type: 'Commented',
    payload: { n },
    resources: [key],
    author,
  });
const endedRuns = (pipeline: string, count: number) =>
  eventually(async () => {
    const ended = (await tenant.executions(pipeline)).filter(({ finishedAt }) => finishedAt);
    expect(ended.length).toBeGreaterThanOrEqual(count);
    return ended;
  });

test("a scenario's schedule fires, and can be disabled but not edited", async () => {
  const [first] = await endedRuns('ticker', 1);
  expect(first).toMatchObject({
    output: 'main',
    startedBy: 'schedule:scenario:ticker',
    dueAt: expect.any(String),
  });

  const schedules = tenant.client(ScheduleService);
  const key = 'scenario:ticker';
  await expect(schedules.updateSchedule({ schedule: { key, cron: '0 0 * * *' } })).rejects.toThrow(
    "scenario's file",
  );
  await expect(schedules.deleteSchedule({ key })).rejects.toThrow("scenario's file");
  await schedules.updateSchedule({ schedule: { key, enabled: false } });
  const overview = await tenant.client(ScheduleOverviewService).getScheduleOverview({});
  expect(overview.schedules).toMatchObject([
    { pipeline: 'ticker', timezone: 'Europe/Oslo', enabled: false },
  ]);
});

test('values are kept, expire and are deleted, in any mix of promises', async () => {
  expect(await run('kv', { scope: 'a' })).toMatchObject({
    output: [2, { text: '\u0000', n: { text: '18446744073709551616' } }, null, null, null],
    progress: { stage: 'inside' },
  });
});

test('a wrong call is terminal, and names its fault', async () => {
  const { output, cost } = await run('wrong');
  const faults = [
    /service/,
    /costUsd/,
    /costUsd/,
    /units/,
    /percentage/,
    /"percent"/,
    /scope/,
    /control character/,
    /Paid is wrong. amount/,
    /OrderConfirmed is wrong. order/,
    /Only Penstock/,
    /must be an object/,
    /expiresAtMs: This must be a time/,
    /inside ctx.run/,
  ];
  expect([output, cost]).toEqual([faults.map((fault) => expect.stringMatching(fault)), null]);
});

test('an event starts its graph and each pipeline that lists it, in one trace', async () => {
  const graph = await tenant.save(chain({ id: 'start', type: 'start' }), {
    trigger: 'event.Paid',
  });
  const emitter = await run('emit', { name: 'Paid', payload: { amount: 5 } });
  const started = await Promise.all(
    [graph.key, 'first', 'second'].map(async (each) => (await endedRuns(each, 1))[0]),
  );
  const inherited = {
    eventId: emitter.output.eventId,
    traceId: emitter.traceId,
    depth: 1,
    trigger: 'event.Paid',
  };
  expect(started).toMatchObject([
    inherited,
    { ...inherited, output: { amount: 5 } },
    { ...inherited, output: started[2].id },
  ]);

  await run('emit', { name: 'Paid', payload: { amount: -1 } });
  expect((await endedRuns('second', 2))[1]).toMatchObject({
    errorClass: 'invalid_input',
    deadLetter: 'OPEN',
    reasons: ['input.amount: This must be at least 0.'],
  });
});

test('a gate answers, and its rejection does not throw', async () => {
  const { trigger } = await tenant.save(chain(nodes.atLeast(5)));
  expect((await run('gate', { trigger, input: { total: 1 } })).output).toMatchObject({
    verdict: 'rejected',
    passed: false,
    reasons: ['Too small'],
  });
  expect((await run('gate', { trigger: 'none', input: { a: 1 } })).output).toMatchObject({
    verdict: 'skipped',
    passed: true,
    output: { a: 1 },
    runId: null,
  });
});

test('a graph calls code as a child', async () => {
  const call = (config: object) =>
    tenant.runDurably(chain({ id: 'call', type: 'call-pipeline', config }), { n: 4 });
  const parent = await call({ pipeline: 'helped', handler: 'double', saveAs: 'twice' });
  expect(parent).toMatchObject({ output: { twice: 8 }, children: [{ pipelineKey: 'helped' }] });
  expect((await call({ pipeline: 'helped' })).reasons[0]).toContain('Unknown handler "run"');
});

test('a wait hears what comes after it began, or what it looks back to', async () => {
  await mention('ticket:1', 1);
  expect((await run('wait', { key: 'ticket:1', timeoutMs: 20 })).output).toEqual({
    kind: 'timeout',
  });
  for (const sinceMs of [60_000, Date.now() - 60_000]) {
    const { output } = await run('wait', { key: 'ticket:1', timeoutMs: 20, sinceMs });
    expect(output.events).toMatchObject([{ name: 'Commented', payload: { n: 1 } }]);
  }

  const { webhook } = await tenant.client(WebhookService).createWebhook({
    webhook: {
      key: 'desk',
      scheme: 'token',
      eventType: 'Replied',
      resources: ['ticket:{{id}}', 'user:{{none}}'],
      authorField: 'by',
    },
    secret: 'a-secret-of-some-length',
  });
  const id = await start('wait', { key: 'ticket:1', timeoutMs: 60_000 });
  await tenant.until(id, ({ steps }) => steps[0]?.status === 'RUNNING');
  const headers = { authorization: 'Bearer a-secret-of-some-length' };
  await fetch(webhook.url, { method: 'POST', headers, body: '{"id":1,"by":"ann"}' });
  const { output, steps } = await tenant.ended(id);
  expect(steps).toMatchObject([{ nodeId: 'waitForResource', status: 'SUCCEEDED' }]);
  expect(output.events).toEqual([
    {
      eventId: expect.any(String),
      source: 'webhook:desk',
      name: 'Replied',
      payload: { id: 1, by: 'ann' },
      resources: ['ticket:1'],
      author: 'ann',
      createdAt: expect.any(String),
    },
  ]);
});

test.each([
  [undefined, [0, 1, 2, 3]],
  [{}, [1, 2, 3]],
  [{ authors: ['ann'] }, [1]],
  [{ ignoreAuthors: ['bot'], ignoreOwn: false }, [0, 1, 3]],
])('a subscription with the policy %j misses nothing between two waits', async (policy, heard) => {
  const key = `pr:${JSON.stringify(policy)}`;
  const route = partner.route(async () => {
    for (const [index, author] of ['ann', 'bot', undefined].entries()) {
      await mention(key, index + 1, author);
    }
    return { body: {} };
  });
  expect((await run('follow', { key, url: route.url, policy })).output).toEqual([heard, 'timeout']);
});

test('a step that is retried does not repeat its effect', async () => {
  const runId = await start('wait', { key: 'retried', timeoutMs: 60_000 });
  const helpers = tenant.client(HelperService);
  const { trigger } = await tenant.save(chain(nodes.atLeast(5)));
  const from = (index?: number) => ({ origin: { runId, index } });
  const name = { scope: 'retried', key: 'a' };
  const spend = { service: 'maps', costUsd: 1, billing: 'metered' };
  const steps = async () => [
    await helpers.setValue({ ...from(10), ...name, valueJson: '1' }),
    await helpers.askGate({ ...from(11), trigger, inputJson: '{}' }),
    await helpers.bookSpend({ ...from(12), spend }),
    await helpers.emitEvent({
      ...from(13),
      type: 'Once',
      payloadJson: '{}',
      resources: ['once'],
    }),
  ];
  const first = await steps();
  await helpers.setValue({ ...from(), ...name, valueJson: '2' });
  expect(await steps()).toEqual(first);
  expect((await helpers.getValue({ ...from(), ...name })).valueJson).toBe('2');

  await mention('retried', 1);
  expect((await tenant.ended(runId)).cost.totalUsd).toBe(1);
  expect((await run('wait', { key: 'once', timeoutMs: 1, sinceMs: 0 })).output.events).toHaveLength(
    1,
  );
});

test('a run that is killed closes its watch, and wakes those that listen for that', async () => {
  const id = await start('wait', { key: 'never', timeoutMs: 60_000 });
  const watches = () =>
    stack.sql('select from executor.watches where organization_id = $1', [tenant.organization.id]);
  await eventually(async () => expect(await watches()).toHaveLength(1));
  await tenant.client(DurableRunService).killRun({ id });
  expect(await watches()).toEqual([]);
  expect(await endedRuns('mourner', 1)).toMatchObject([
    { reasons: ['helped'], deadLetter: 'OPEN' },
  ]);

  const [letter] = await endedRuns('mourner', 1);
  await tenant.client(DeadLetterService).replayDeadLetters({ runIds: [letter.id], from: 'start' });
  expect((await endedRuns('mourner', 2))[1]).toMatchObject({
    rerunOf: letter.id,
    input: letter.input,
  });
});

test('the catalog has each pipeline, whose code only its worker can change', async () => {
  const pipelines = tenant.client(PipelineService);
  const { body } = await tenant.rest('GET /api/pipelines/second');
  expect(body).toMatchObject({
    code: { state: 'served', triggers: ['event.Paid'] },
    definition: {
      kind: 'workflow',
      handlers: [{ name: 'run', form: { properties: { amount: { minimum: 0 } } } }],
    },
  });
  await expect(pipelines.deletePipeline({ pipeline: 'first' })).rejects.toThrow('still there');
  expect((await tenant.rest('PATCH /api/pipelines/first', { trigger: 'x' })).text).toContain(
    'is code',
  );
  expect((await tenant.rest('POST /api/pipelines/first/test', { input: {} })).text).toContain(
    'is code',
  );
  await tenant.rest('PATCH /api/pipelines/first', { enabled: false });
  await expect(tenant.start('first')).rejects.toThrow('is disabled');
});
