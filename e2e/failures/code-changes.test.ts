import { AuditService, DurableRunService, PipelineService, RequestService } from '@penstock/api';
import {
  eventually,
  runCli,
  scenario,
  Tenant,
  usePartner,
  writeFiles,
} from '@penstock/test-harness';

const { partner, stack } = usePartner({
  env: { PENSTOCK_REMOVED_AFTER: '1s', PENSTOCK_SUSPEND_AFTER_MS: '200' },
});

const step = (name: string, body = '1') => `await ctx.run('${name}', () => ${body});`;
const WAIT = `await sdk.waitForResource(ctx, ctx.runRef.runId, { timeoutMs: 600_000 });`;
const FIRST = step('a') + step('b') + WAIT;
const code = (name: string, body: string, options = {}) =>
  scenario(name, `run: async (ctx, input) => { ${body} }`, options);
const policy = (onCodeChange: string) => ({
  frontmatter: `execution: { onCodeChange: ${onCodeChange} }`,
});

/** An organization of its own, with a worker that serves some files. */
async function serve(files) {
  const tenant = await Tenant.create(stack);
  const folder = stack.features(files);
  const key = await tenant.withKey({ role: 'worker' });
  const worker = await stack.addWorker(key, folder).serving();
  const isWaiting = ({ steps }) => steps.at(-1)?.status === 'RUNNING';
  return {
    tenant,
    folder,
    key,
    worker,
    park: async (name: string, input = {}, more = {}) =>
      (await tenant.until(await tenant.start(name, input, more), isWaiting)).id,
    wake: async (id: string) => {
      await tenant.rest('POST /api/events', { type: 'Woken', payload: {}, resources: [id] });
      return tenant.ended(id);
    },
    doctor: async (checkout) => {
      const args = [
        'doctor',
        '--check',
        'replay',
        '--json',
        '--features',
        stack.features(checkout),
      ];
      const result = await runCli(args, {
        env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: key.apiKey },
      });
      return { code: result.code, runs: JSON.parse(result.stdout).runs };
    },
  };
}

const suspended = (name: string, count = 1) =>
  eventually(async () => {
    const query = `select id from sys_invocation_status where target_service_name like 'penstock-%-${name}' and status = 'suspended'`;
    expect(JSON.parse(await stack.restate('POST', '/query', { query })).rows).toHaveLength(count);
  });

test('a fix inside a step, an edited text and a step after the wait all go on', async () => {
  const route = partner.route();
  const version = (text: string, after = '') => ({
    ...code(
      'edited',
      `${step('a', `post(input.url, '${text}')`)} await sdk.kvSet(ctx, 's', 'k', '${text}'); ${WAIT} ${after} return '${text}';`,
    ),
    ...code(
      'random',
      `await ctx.run(ctx.rand.uuidv4(), () => 1); ctx.set('n', ctx.rand.random()); await ctx.get('n'); await ctx.get('none');
      const { id, promise } = ctx.awakeable(); ctx.resolveAwakeable(id, 1); await promise;
      await ctx.serviceClient({ name: 'plain' }).run(ctx.rand.random()); ${WAIT} return '${text}';`,
      { kind: 'object' },
    ),
    ...code('plain', ''),
  });
  const { worker, park, wake, doctor } = await serve(version('old'));
  const ids = [
    await park('edited', { url: route.url }),
    await park('random', {}, { targetKey: 'k' }),
  ];
  await suspended('random');

  const next = version('new', step('added'));
  expect(await doctor(next)).toMatchObject({
    code: 0,
    runs: [{ verdict: 'clean' }, { verdict: 'clean' }],
  });
  await worker.deploy(next);
  const [edited, random] = await Promise.all(ids.map(wake));
  expect([edited.output, random.output, edited.steps.at(-1).nodeId]).toEqual([
    'new',
    'new',
    'added',
  ]);
  expect(route.received).toHaveLength(1);
});

test('a renamed, inserted or removed step is settled at the change, as doctor said it would be', async () => {
  const caller = code(
    'caller',
    `ctx.serviceSendClient({ name: 'child' }).run({}); await ctx.objectClient({ name: 'keyed' }, 'k').run({ card: 4111 });`,
  );
  const version = (renamed: string, inserted: string, removed: string) => ({
    'penstock.yaml': 'pipelines: { onCodeChange: restart }',
    ...code('ended', renamed, policy('end')),
    ...code('paused', inserted, policy('pause')),
    ...code('restarted', removed),
    ...code('flow', renamed, { kind: 'workflow' }),
    ...code('child', renamed),
    ...code('keyed', FIRST, { kind: 'object' }),
    ...caller,
  });
  const { tenant, worker, park, wake, doctor } = await serve(version(FIRST, FIRST, FIRST));
  const ids = Object.fromEntries(
    await Promise.all(
      ['ended', 'paused', 'restarted', 'flow'].map(async (name) => [
        name,
        await park(name, { secret: 4111 }),
      ]),
    ),
  );
  ids.caller = await tenant.start('caller');
  const { children } = await tenant.until(ids.caller, (run) => run.children.length === 2);
  ids.child = children.find(({ pipelineKey }) => pipelineKey === 'child').id;
  await Promise.all(['child', 'keyed'].map((name) => suspended(name)));

  const next = version(
    step('a') + step('c') + WAIT,
    step('a') + step('new') + step('b') + WAIT,
    step('a') + WAIT,
  );
  next['caller/caller.pipeline.ts'] = next['caller/caller.pipeline.ts'].replace('4111', '5500');
  const foreseen = await doctor(next);
  const entry = 'The code cannot replay journal entry 2, the step "b": its name was "b" and is now';
  const expected = {
    ended: { action: 'end', reason: `${entry} "c"` },
    paused: { action: 'pause', reason: `${entry} "new"` },
    restarted: { action: 'restart', reason: `${entry} "journal-waitForResource"` },
    flow: { action: 'end' },
    child: { action: 'end' },
    keyed: { verdict: 'clean' },
    caller: {
      action: 'restart',
      reason: 'The code cannot replay journal entry 2, a call: its parameter differs',
    },
  };
  expect(foreseen.code).toBe(1);
  expect(Object.fromEntries(foreseen.runs.map((run) => [run.pipeline, run]))).toMatchObject(
    expected,
  );
  expect((await tenant.client(DurableRunService).reconcileRuns({})).compared).toBe(7);

  await worker.deploy(next);
  const killed = { status: 'KILLED', errorClass: 'journal_mismatch' };
  expect(await tenant.ended(ids.ended)).toMatchObject({
    ...killed,
    reasons: [expected.ended.reason],
  });
  expect(await tenant.reaches(ids.paused, 'PAUSED')).toMatchObject({
    errorClass: 'journal_mismatch',
    reasons: [expected.paused.reason],
  });
  expect(await tenant.ended(ids.flow)).toMatchObject({
    ...killed,
    reruns: [],
    reasons: [expect.stringContaining("workflow's id runs once")],
  });
  expect(await tenant.ended(ids.child)).toMatchObject({
    ...killed,
    reruns: [],
    reasons: [expect.stringContaining('child of another')],
  });
  const restarted = await tenant.until(
    ids.restarted,
    (run) => run.finishedAt && run.reruns.length > 0,
  );
  const rerun = await tenant.until(restarted.reruns[0].id, ({ steps }) => steps.length === 2);
  expect([restarted.status, rerun.input, (await wake(rerun.id)).status]).toEqual([
    'KILLED',
    { secret: 4111 },
    'SUCCEEDED',
  ]);

  const { entries } = await tenant.client(AuditService).listAuditEntries({});
  const settled = entries.filter(({ action }) => action === 'build.settled');
  expect(settled.map(({ detailJson }) => JSON.parse(detailJson).runs.length)).toEqual([6]);
  expect(settled[0].detailJson.replace(/"runId":"[^"]+"/g, '')).not.toContain('4111');

  await worker.deploy(code('paused', FIRST, policy('pause')));
  expect(await wake(ids.paused)).toMatchObject({ status: 'SUCCEEDED', reasons: [] });
});

test('an undecided run is left alone, and pauses if it cannot be replayed on waking', async () => {
  const { tenant, worker, park } = await serve({
    ...code(
      'drifts',
      `await ctx.run(require('node:fs').readFileSync(input.file, 'utf8'), () => 1); ${WAIT}`,
    ),
    ...code('spins', FIRST),
  });
  const outside = stack.features({ name: 'a' });
  const [drifts, spins] = [await park('drifts', { file: `${outside}/name` }), await park('spins')];
  await suspended('drifts');
  const spinning = code('spins', `${step('a')} for (;;);`);
  await worker.deploy(spinning);
  expect(worker.output).toContain('1 clean, 0 mismatch, 1 undecided');
  expect((await tenant.until(spins, Boolean)).status).toBe('RUNNING');

  writeFiles(outside, { name: 'b' });
  await tenant.rest('POST /api/events', { type: 'Woken', payload: {}, resources: [drifts] });
  expect(await tenant.reaches(drifts, 'PAUSED')).toMatchObject({
    errorClass: 'journal_mismatch',
    reasons: ['The code cannot replay journal entry 1: its name was "a" and is now "b"'],
  });
  await tenant.client(DurableRunService).cancelRun({ id: drifts });
  expect((await tenant.ended(drifts)).status).toBe('CANCELLED');
});

test('the check says how a handler ends early, and ends no request that may only be reworded', async () => {
  const ask = (title: string) => `await sdk.awaitApproval(ctx, { title: '${title}' });`;
  const typed = (shape: string) =>
    scenario(
      'typed',
      `run: sdk.withInputSchema.service(z.object(${shape}), async (ctx) => { ${FIRST} })`,
    );
  const { park, doctor } = await serve({
    ...code('returns', FIRST),
    ...code('throws', FIRST),
    ...code('asks', ask('Pay?')),
    ...code('sleeps', FIRST),
    ...typed('{}'),
  });
  await Promise.all(['returns', 'throws', 'asks', 'sleeps', 'typed'].map((name) => park(name)));

  const { runs } = await doctor({
    ...code('returns', step('a')),
    ...code('throws', `${step('a')} input.no.member;`),
    ...code('asks', ask('Pay now?') + ask('Ship?')),
    ...code('sleeps', `${step('a')} await ctx.sleep(1);`),
    ...typed('{ added: z.string() }'),
  });
  const entry = 'The code cannot replay journal entry';
  expect(Object.fromEntries(runs.map((run) => [run.pipeline, run]))).toMatchObject({
    returns: { reason: `${entry} 2, the step "b": the code now returns before it` },
    throws: { reason: `${entry} 2, the step "b": the code now throws before it` },
    sleeps: { reason: `${entry} 2, the step "b": the code now comes to "sleep" there` },
    typed: {
      reason: `${entry} 1, the step "a": the run's input no longer fits its handler's schema`,
    },
    asks: { verdict: 'undecided', action: null },
  });
});

test('a request that may be another pauses its run on waking, until a build can tell', async () => {
  const ask = (title: string) => `await sdk.awaitApproval(ctx, { title: '${title}' });`;
  const first = code('doubted', ask('Pay?'));
  const { tenant, worker, park } = await serve(first);
  const [kept, cancelled] = [await park('doubted'), await park('doubted')];
  await suspended('doubted', 2);
  await worker.deploy(code('doubted', ask('Pay now?') + ask('Ship?')));

  const requests = tenant.client(RequestService);
  const [{ id }] = (await requests.listRequests({ runId: kept })).requests;
  await requests.answerRequest({ id, reply: { action: 'approve' } });
  expect((await tenant.reaches(kept, 'PAUSED')).errorClass).toBe('journal_mismatch');
  await tenant.client(DurableRunService).cancelRun({ id: cancelled });
  expect((await tenant.ended(cancelled)).status).toBe('CANCELLED');

  await worker.deploy(first);
  expect((await tenant.ended(kept)).status).toBe('SUCCEEDED');
});

test('no run is ended by a check that fails a known-good journal', async () => {
  const { worker, park, wake } = await serve(code('trusted', FIRST));
  const id = await park('trusted');
  // This makes the check give the SDK a wrong invocation id.
  const sabotage = 'Uint8Array.prototype.toReversed = function () { return this; };';
  await worker.deploy(code('trusted', sabotage + step('renamed')));
  expect(worker.output).toContain('0 mismatch, 1 undecided');
  await worker.deploy(code('trusted', FIRST));
  expect((await wake(id)).status).toBe('SUCCEEDED');
});

test('a syntax error and an empty folder end nothing, and a file that stays gone does', async () => {
  const files = {
    ...code('typo', FIRST, { frontmatter: 'on: event.Typed' }),
    ...code('removed', FIRST),
    ...code('beside', 'return 1;'),
  };
  const { tenant, worker, folder, park, wake } = await serve(files);
  const [typo, removed] = [await park('typo'), await park('removed')];

  await worker.deploy({ 'typo/typo.pipeline.ts': 'export default {{' });
  expect((await tenant.ended(await tenant.start('beside'))).output).toBe(1);
  await expect(tenant.start('typo')).rejects.toThrow(
    /not served\. typo\/typo.pipeline.ts:1: It does not load/,
  );
  expect((await tenant.client(PipelineService).listCodeProblems({})).problems).toMatchObject([
    { file: 'typo/typo.pipeline.ts', line: 1 },
  ]);
  const queued = await tenant.publish('Typed');

  await worker.deploy({ removed: null });
  expect(await tenant.ended(removed)).toMatchObject({
    status: 'CANCELLED',
    errorClass: 'pipeline_removed',
  });
  await expect(tenant.start('removed')).rejects.toThrow('is gone');

  writeFiles(folder, { typo: null, beside: null });
  await worker.says('There are no pipelines');
  await stack.addWorker(tenant, `${folder}/missing`).says('There are no pipelines');
  expect((await tenant.until(queued, Boolean)).status).toBe('QUEUED');
  expect((await tenant.rest('GET /api/pipelines/beside')).body.code.state).toBe('served');

  await worker.deploy(files);
  await tenant.until(queued, ({ steps }) => steps.length === 3);
  expect([(await wake(typo)).status, (await wake(queued)).status]).toEqual([
    'SUCCEEDED',
    'SUCCEEDED',
  ]);
});

test("a primary that stays gone ends its own runs, and none of its description's", async () => {
  const held = partner.heldRoute();
  const models = { slow: { provider: 'openai-compatible', baseUrl: held.url, model: 'slow' } };
  const described = (name: string, frontmatter = '') => ({
    [`${name}/${name}.scenario.md`]: `---\n${frontmatter}\n---\nSay hello.`,
  });
  const { tenant, worker, park } = await serve({
    'penstock.yaml': JSON.stringify({ models }),
    ...code('demoted', FIRST),
    ...code('outranked', FIRST),
    ...described('demoted'),
    'outranked/outranked.plan.yaml': 'nodes: [{ id: a, type: start }]\nedges: []',
  });
  const [demoted, outranked] = [await park('demoted'), await park('outranked')];

  await worker.deploy({
    'demoted/demoted.pipeline.ts': null,
    ...described('outranked', 'execution: { engine: workflow }'),
  });
  const anew = await tenant.start('demoted');
  await eventually(() => expect(held.received).toHaveLength(1));
  expect(await tenant.ended(demoted)).toMatchObject({
    status: 'CANCELLED',
    errorClass: 'pipeline_removed',
  });
  await tenant.reaches(outranked, 'PAUSED');
  const stopped = 'select id from executor.runs where id = any($1) and wish = $2';
  expect(await stack.sql(stopped, [[anew, outranked], 'drop'])).toEqual([]);
  expect((await tenant.until(anew, Boolean)).status).toBe('RUNNING');
  await tenant.client(DurableRunService).killRun({ id: anew });
  held.release();
});

test('a newer build takes over, and an old replica that restarts ends nothing', async () => {
  const older = code('rolled', `${step('old')} ${WAIT} return 'old';`);
  const newer = {
    ...code('rolled', `${step('new')} ${WAIT} return 'new';`),
    ...code('added', FIRST),
  };
  const { tenant, key, folder, worker, park, wake } = await serve(older);
  const [second, twin] = [0, 1].map(() => stack.addWorker(key, stack.features(newer)));
  await Promise.all([second.serving(), twin.serving(), worker.says('stands by')]);
  const ids = [await park('rolled'), await park('rolled'), await park('added')];

  await worker.kill();
  const restarted = await stack.addWorker(key, folder).says('stands by');
  await second.close();
  expect((await wake(ids[0])).output).toBe('new');

  // With no newer replica left it serves, and keeps what it cannot replay.
  await twin.close();
  await restarted.serving();
  expect((await tenant.reaches(ids[1], 'PAUSED')).errorClass).toBe('journal_mismatch');
  const marks = 'select gone from executor.worker_leases where organization_id = $1';
  expect(await stack.sql(marks, [tenant.organization.id])).toEqual([{ gone: {} }]);
  await stack.addWorker(key, stack.features(newer)).serving();
  expect([(await wake(ids[1])).output, (await wake(ids[2])).status]).toEqual(['new', 'SUCCEEDED']);
});

test('a reload in the middle of a step repeats nothing, and the run goes on in the new code', async () => {
  const route = partner.heldRoute();
  const version = (text: string) =>
    code('busy', `${step('slow', 'post(input.url)')} return ctx.run('last', () => '${text}');`);
  const { tenant, worker } = await serve(version('old'));
  const id = await tenant.start('busy', { url: route.url });
  await eventually(() => expect(route.received).toHaveLength(1));
  await worker.deploy(version('new'));
  route.release();
  expect(await tenant.ended(id)).toMatchObject({ output: 'new', steps: [{ attempts: [{}] }, {}] });
  expect(route.received).toHaveLength(1);
});
