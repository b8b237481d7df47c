import { createHash } from 'node:crypto';
import { Code } from '@connectrpc/connect';
import { DurableRunService } from '@penstock/api';
import { eventually, runCli, scenario, Tenant, usePartner } from '@penstock/test-harness';

const QUICK = '{ retryPolicy: { initialInterval: 20, maxAttempts: 3, onMaxAttempts: "pause" } }';

const features = {
  ...scenario(
    'order',
    `run: async (ctx, { url }) => {
      await sdk.reportProgress(ctx, { percentage: 10, stage: 'charging' });
      const charge = await ctx.run('charge', () => post(url));
      await ctx.run('db-note', () => 'hidden');
      await ctx.date.now();
      const total = await ctx.objectClient({ name: 'counter' }, 'orders').add(2);
      await sdk.recordSpend(ctx, { service: 'maps', costUsd: 0.1, units: { requests: 1 } });
      await sdk.recordSpend(ctx, { service: 'maps', costUsd: 0.2, units: { requests: 2 } });
      await sdk.recordSpend(ctx, { service: 'ocr', costUsd: 1, billing: 'subscription' });
      await sdk.reportProgress(ctx, { percentage: 100, message: 'Done' });
      sdk.reportRunSummary('Started');
      sdk.reportRunSummary('Charged');
      return { charge, total };
    }`,
    { options: QUICK },
  ),
  ...scenario(
    'counter',
    `add: async (ctx, by) => {
      const sum = await ctx.run('sum', () => by) + ((await ctx.get('sum')) ?? 0);
      ctx.set('sum', sum);
      return sum;
    },
    append: async (ctx, item) => {
      const items = [...((await ctx.get('items')) ?? []), item];
      ctx.set('items', items);
      return items;
    },
    read: restate.handlers.object.shared(async (ctx) => ctx.get('sum'))`,
    { kind: 'object' },
  ),
  ...scenario(
    'review',
    `run: async (ctx) => {
      ctx.set('state', await ctx.run('open', () => 'open'));
      return ctx.promise('decision');
    },
    decide: async (ctx, decision) => ctx.promise('decision').resolve(decision),
    state: async (ctx) => ctx.get('state'),
    broken: async () => { throw new Error('No such thing'); }`,
    { kind: 'workflow' },
  ),
  ...scenario('brief', 'run: async (ctx, input) => input', { kind: 'workflow' }),
  ...scenario(
    'saga',
    `run: async (ctx, { url }) => {
      await ctx.run('reserve', () => post(url + '/reserve'));
      try {
        await ctx.serviceClient({ name: 'saga' }).wait();
      } catch (error) {
        await ctx.run('release', () => post(url + '/release'));
        ctx.serviceSendClient({ name: 'saga' }).apologize({ url });
        throw error;
      }
    },
    wait: async (ctx) => ctx.sleep({ hours: 1 }),
    apologize: async (ctx, { url }) => {
      await ctx.sleep(300);
      await ctx.run('mail', () => post(url + '/mail'));
    }`,
    { options: QUICK },
  ),
  ...scenario(
    'odd',
    `echo: async (ctx, input) => ctx.run('echo', () => input),
    ref: async (ctx) => {
      const before = [ctx.runRef, ctx.loopLaunched, ctx.rand.uuidv4()];
      const kept = await ctx.run('keep', () => before);
      await ctx.sleep(1);
      return { before, kept };
    },
    throws: async (ctx, { url }) => {
      await post(url);
      sdk.reportRunSummary('Never shown');
      throw new RangeError('Out of stock');
    },
    again: async (ctx, { url }) => {
      await post(url).catch((error) => { throw new restate.RetryableError(error.message); });
    },
    limited: async (ctx, { url }) => ctx.run('try', () => post(url), { maxRetryAttempts: 2 }),
    large: async (ctx, { url }) => ctx.run('large', async () => (await post(url), 'x'.repeat(5e6))),
    circular: async (ctx) => ctx.run('loop', () => { const a = {}; a.a = a; return a; }),
    long: async (ctx) => { for (;;) await ctx.run('again', () => 1); },
    outside: async (ctx, { url }) => {
      const { id, promise } = ctx.awakeable();
      await ctx.run('hand-out', () => post(url, { id }));
      return promise;
    },
    race: async (ctx, { url }) => {
      const slow = ctx.run('slow', () => post(url));
      return RestatePromise.race([slow, ctx.run('quick', () => 'quick')]);
    },
    nested: async (ctx) => ctx.run('outer', () => sdk.kvGet(ctx, 'a', 'b')),
    typed: sdk.withInputSchema.service(
      z.object({
        email: z.email(),
        count: z.coerce.number(),
        code: z.string().trim().max(2).refine(async (code) => {
          if (code === '!') throw new Error('It broke');
          return code !== 'no';
        }, 'Not this code'),
      }),
      async (ctx, input) => input,
    ),
    fatal: restate.handlers.handler(
      { retryPolicy: { initialInterval: 10, maxAttempts: 2, onMaxAttempts: 'kill' } },
      async (ctx, { url }) => ctx.run('try', () => post(url)),
    ),
    flow: async (ctx, key) => ctx.workflowClient({ name: 'brief' }, key).run('first'),
    hidden: restate.handlers.handler({ ingressPrivate: true }, async () => 1)`,
    { options: QUICK },
  ),
};

describe.each([
  ['as it comes', {}],
  ['with every step replayed', { PENSTOCK_SUSPEND_AFTER_MS: '0' }],
])('code, %s', (_, env) => {
  const { partner, stack } = usePartner({ features, env: { ...env, PENSTOCK_MAX_STEPS: '20' } });
  const demo = () => Tenant.demo(stack);
  const runs = () => demo().client(DurableRunService);
  const odd = async (handler: string, input: unknown = {}) =>
    demo().ended(await demo().start('odd', input, { handler }));
  const pathsOf = (route) => route.received.map(({ url }) => url.split('/').at(-1));

  test('a service has its steps, attempts, child, progress, summary and spend in history', async () => {
    const route = partner.route((_request, call) =>
      call === 1 ? { status: 503 } : { body: { id: 7 } },
    );
    const id = await demo().start(
      'order',
      { url: route.url },
      { subject: { type: 'order', id: '1' } },
    );
    const run = await demo().until(
      id,
      (each) => each.finishedAt && each.children[0]?.status === 'SUCCEEDED',
    );

    expect(run).toMatchObject({
      status: 'SUCCEEDED',
      output: { charge: { id: 7 }, total: 2 },
      summary: 'Charged',
      progress: { percentage: 100, stage: null, message: 'Done' },
      lastFailure: null,
      cost: {
        totalUsd: 1.3,
        spend: [
          { service: 'maps', costUsd: 0.3, billing: 'metered', units: { requests: 3 } },
          { service: 'ocr', costUsd: 1, billing: 'subscription', units: {} },
        ],
      },
    });
    expect(run.steps.map(({ nodeId }) => nodeId)).toEqual([
      'charge',
      ...Array(3).fill('recordSpend'),
    ]);
    expect(run.steps[0]).toMatchObject({
      output: { id: 7 },
      attempts: [{ error: 'Answered 503' }, { error: null }],
    });
    expect(run.timeline.map(({ status }) => status)).toEqual([
      'QUEUED',
      'RUNNING',
      'RETRYING',
      'RUNNING',
      'SUCCEEDED',
    ]);
    expect(await demo().ended(run.children[0].id)).toMatchObject({
      pipelineKey: 'counter',
      handler: 'add',
      targetKey: 'orders',
      input: 2,
      steps: [{ nodeId: 'sum', output: 2 }],
      parentId: id,
      depth: 1,
      traceId: run.traceId,
      startedBy: run.startedBy,
      subject: run.subject,
    });

    const { stdout } = await runCli(['run', 'get', id], { cwd: stack.folder });
    for (const shown of [
      'charge',
      '2 attempts',
      'Charged',
      '100%  Done',
      '$0.3  maps',
      'counter',
    ]) {
      expect(stdout).toContain(shown);
    }
  });

  test('a workflow takes a signal and answers a query, and its id runs once', async () => {
    const target = { pipeline: 'review', targetKey: 'doc/1 ü' };
    const id = await demo().start('review', {}, target);
    await demo().until(id, ({ steps }) => steps.length === 1);
    const call = (handler: string, inputJson = '') =>
      runs().callHandler({ ...target, handler, inputJson });
    await eventually(async () => expect((await call('state')).outputJson).toBe('"open"'));
    await expect(call('broken')).rejects.toThrow(/ended as FAILED: No such thing/);
    await expect(runs().resetRun({ id })).rejects.toThrow(/id runs once/);

    await call('decide', '"yes"');
    expect(await demo().ended(id)).toMatchObject({ status: 'SUCCEEDED', output: 'yes' });
    expect(await demo().start('review', { other: 1 }, target)).toBe(id);
    expect(await demo().start('review', {}, { ...target, idempotencyKey: 'another' })).toBe(id);
  });

  test('an idempotency key that cannot be an id starts a workflow once too', async () => {
    const start = () => demo().start('review', {}, { idempotencyKey: '..' });
    const id = await start();
    expect(await start()).toBe(id);
    await runs().cancelRun({ id });
  });

  test("an object's runs go in order, and an idempotency key holds for one target key", async () => {
    const ids = [];
    for (const item of [1, 2, 3, 4, 5]) {
      ids.push(await demo().start('counter', item, { handler: 'append', targetKey: 'list' }));
    }
    expect((await demo().ended(ids[4])).output).toEqual([1, 2, 3, 4, 5]);

    const add = (targetKey: string) =>
      demo().start('counter', 5, { handler: 'add', targetKey, idempotencyKey: 'k' });
    const [first, other] = [await add('a'), await add('b')];
    expect([await add('a'), other === first]).toEqual([first, false]);
    await demo().ended(other);
    const status = await runCli(
      ['pipeline', 'status', 'k', '--name', 'counter', '--target-key', 'b'],
      { cwd: stack.folder },
    );
    expect(status).toMatchObject({ code: 0, stdout: '5\n' });

    const reset = await runs().resetRun({ id: other });
    expect(await demo().ended(reset.run.id)).toMatchObject({
      output: 10,
      rerunOf: other,
      targetKey: 'b',
    });
  });

  test('cancel compensates and reaches the child, and leaves what was sent alone', async () => {
    const route = partner.route();
    const id = await demo().start('saga', { url: route.url });
    const [child] = (await demo().until(id, ({ children }) => children.length > 0)).children;
    await runs().cancelRun({ id });
    expect(await demo().ended(id)).toMatchObject({
      status: 'CANCELLED',
      steps: [{ nodeId: 'reserve' }, { nodeId: 'release' }],
    });
    expect((await demo().ended(child.id)).status).toBe('CANCELLED');
    await eventually(() => expect(pathsOf(route)).toEqual(['reserve', 'release', 'mail']));
  });

  test('kill does not compensate, and a killed child fails its parent', async () => {
    const route = partner.route();
    const begin = async () => {
      const id = await demo().start('saga', { url: route.url });
      return [id, (await demo().until(id, ({ children }) => children.length > 0)).children[0].id];
    };
    const [id, child] = await begin();
    await runs().killRun({ id });
    expect([(await demo().ended(id)).status, (await demo().ended(child)).status]).toEqual([
      'KILLED',
      'KILLED',
    ]);
    expect(pathsOf(route)).toEqual(['reserve']);

    const [parent, killed] = await begin();
    await runs().killRun({ id: killed });
    expect(await demo().ended(parent)).toMatchObject({ status: 'FAILED', reasons: ['killed'] });
  });

  test('a run whose retries run out pauses, also while it compensates, and resume finishes it', async () => {
    let isDown = true;
    const route = partner.route(({ url }) =>
      isDown && !url.endsWith('reserve') ? { status: 500 } : { body: {} },
    );
    const saga = await demo().start('saga', { url: route.url });
    const id = await demo().start('order', { url: route.url });
    await demo().until(saga, ({ children }) => children.length > 0);
    const cancelling = runs().cancelRun({ id: saga });

    const paused = await demo().reaches(id, 'PAUSED');
    expect(paused).toMatchObject({
      errorClass: 'retries_exhausted',
      reasons: ['Its retries ran out: Answered 500'],
    });
    expect(paused.steps[0].attempts).toHaveLength(3);
    await demo().reaches(saga, 'PAUSED');
    await cancelling;

    isDown = false;
    await Promise.all([id, saga].map((each) => runs().resumeRun({ id: each })));
    expect(await demo().ended(id)).toMatchObject({
      status: 'SUCCEEDED',
      reasons: [],
      errorClass: null,
    });
    expect(await demo().ended(saga)).toMatchObject({
      status: 'CANCELLED',
      steps: [{}, { nodeId: 'release', status: 'SUCCEEDED' }],
    });
  });

  test("an author's policy of killing fails a run whose retries run out", async () => {
    const route = partner.route(() => ({ status: 500 }));
    expect(await odd('fatal', { url: route.url })).toMatchObject({
      status: 'FAILED',
      errorClass: 'retries_exhausted',
    });
    expect(route.received).toHaveLength(2);
  });

  test('a workflow that another run has started is not run again', async () => {
    expect((await odd('flow', 'once')).output).toBe('first');
    const again = await demo().start('brief', 'second', { targetKey: 'once' });
    expect((await demo().ended(again)).output).toBe('first');
  });

  test('an uncaught throw is not retried, and a RetryableError is', async () => {
    const route = partner.route();
    expect(await odd('throws', { url: route.url })).toMatchObject({
      status: 'FAILED',
      errorClass: 'thrown',
      reasons: ['Out of stock'],
      summary: null,
    });
    expect(route.received).toHaveLength(1);

    const flaky = partner.route((_request, call) => (call === 1 ? { status: 500 } : { body: {} }));
    expect((await odd('again', { url: flaky.url })).status).toBe('SUCCEEDED');
    expect(flaky.received).toHaveLength(2);
  });

  test('a step fails for good at its own limit, or with a result that cannot be kept', async () => {
    const failing = partner.route(() => ({ status: 500 }));
    const limited = await odd('limited', { url: failing.url });
    expect(limited).toMatchObject({
      status: 'FAILED',
      steps: [{ status: 'FAILED', error: 'Answered 500', attempts: [{}, {}] }],
    });

    const route = partner.route();
    expect((await odd('large', { url: route.url })).reasons).toEqual([
      "The step's result is larger than the limit of 4 MiB",
    ]);
    expect(route.received).toHaveLength(1);
    expect((await odd('circular')).reasons[0]).toMatch(/cannot be kept.*circular/);
    expect((await odd('nested')).reasons[0]).toMatch(/kvGet .* cannot be called inside ctx.run/);

    const long = await odd('long');
    expect([long.reasons, long.steps.length]).toEqual([
      ['The run has reached the limit of 20 steps'],
      21,
    ]);
  });

  test('runRef and ctx.rand are the same on every replay', async () => {
    const { id, output } = await odd('ref');
    const files = features['odd/odd.scenario.md'] + features['odd/odd.pipeline.ts'];
    const definitionHash = createHash('sha256').update(files).digest('hex');
    expect(output.before).toEqual([
      { runKind: 'pipeline', runId: id, definitionHash },
      false,
      expect.any(String),
    ]);
    expect(output.kept).toEqual(output.before);
  });

  test('a step that loses a race is not left running in history', async () => {
    const route = partner.heldRoute();
    const ending = odd('race', { url: route.url });
    // With the input closed, the SDK hears of no step before all that are under way have finished.
    if ('PENSTOCK_SUSPEND_AFTER_MS' in env) setTimeout(() => route.release(), 300);
    const { output, steps } = await ending;
    route.release();
    expect([output, steps.map(({ status }) => status)]).toEqual(['quick', ['FAILED', 'SUCCEEDED']]);
  });

  test('payloads come through whole, and a long integer as a number', async () => {
    const text = '{"id":1234567890123456789,"a":"\\u0000\\ud800😀","__proto__":{"n":1.5}}';
    const { run } = await runs().startRun({ pipeline: 'odd', handler: 'echo', inputJson: text });
    await demo().ended(run.id);
    const { text: recorded } = await demo().rest(`GET /api/runs/${run.id}`);
    expect(recorded).toContain(`"input":${text},"output":${text}`);
  });

  test('outside work reports back through its awakeable', async () => {
    const answer = async (given) => {
      const route = partner.route(async ({ body }) => {
        await runs().resolveAwakeable({ id: JSON.parse(body).id, answer: given });
        return { body: {} };
      });
      return { route, run: await odd('outside', { url: route.url }) };
    };
    const { route, run } = await answer({ case: 'valueJson', value: '{"id":1234567890123456789}' });
    expect(run.output).toEqual({ id: { text: '1234567890123456789' } });
    expect((await answer({ case: 'rejection', value: 'It broke' })).run.reasons).toEqual([
      'It broke',
    ]);

    const { id } = JSON.parse(route.received[0].body);
    await expect(runs().resolveAwakeable({ id })).rejects.toMatchObject({ code: Code.NotFound });
    await expect(runs().resolveAwakeable({ id: 'x' })).rejects.toMatchObject({
      code: Code.InvalidArgument,
    });
  });

  test('input that does not fit is refused before a run starts, and only that', async () => {
    const good = { email: 'a@example.com', count: '3', code: ' ok ' };
    expect((await odd('typed', good)).output).toEqual({ ...good, count: 3, code: 'ok' });
    await expect(odd('typed', { ...good, email: 4 })).rejects.toThrow(
      'input.email: This must be text.',
    );
    await expect(odd('typed', { email: good.email })).rejects.toThrow(
      'input.code: This is missing.',
    );
    await expect(odd('typed', { ...good, count: 'many', code: 'no' })).rejects.toThrow(
      /input\.count: .*expected number.*input\.code: Not this code/s,
    );
    // Its refinement throws, so the worker gives no verdict, and the run finds the fault.
    expect(await odd('typed', { ...good, code: '!' })).toMatchObject({ reasons: ['It broke'] });
  });

  test.each([
    [{ pipeline: 'odd', handler: 'eco' }, 'Did you mean "echo"?'],
    [{ pipeline: 'odd', handler: 'hidden' }, 'Only other pipelines may call'],
    [{ pipeline: 'odd', handler: 'echo', targetKey: 'a' }, 'is a service, which takes no key'],
    [{ pipeline: 'counter', handler: 'add' }, 'is an object, and needs a key'],
    [{ pipeline: 'counter', handler: 'add', targetKey: '..' }, 'A key cannot be'],
    [{ pipeline: 'review', handler: 'state' }, 'is a workflow. Give its id'],
  ])('a start of %j is refused', async (request, message) => {
    await expect(runs().startRun(request)).rejects.toThrow(message);
  });
});
