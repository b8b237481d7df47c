import { AuditService, DurableRunService } from '@penstock/api';
import {
  eventually,
  runCli,
  scenario,
  startFakeServer,
  Tenant,
  useParts,
  useStack,
} from '@penstock/test-harness';
import { Code, Penstock } from 'penstock/client';

const keep = useParts();
const stack = useStack();

const FEATURES = {
  ...scenario('runs-once', 'run: async (ctx, input) => input', { kind: 'workflow' }),
  ...scenario(
    'starts-once',
    `run: (ctx, { id }) => ctx.workflowClient({ name: 'runs-once' }, id).run({ n: 1 })`,
  ),
  ...scenario(
    'misdials',
    `run: (ctx, { service, method }) => ctx.genericCall({ service, method, parameter: {}, inputSerde: restate.serde.json }),
    send: async (ctx) => { await ctx.run('first', () => 1); ctx.serviceSendClient({ name: 'nobody' }).run({}); }`,
  ),
  ...scenario(
    'cut-off',
    `run: (ctx, { url }) => ctx.run('send', () => post(url), { maxRetryAttempts: 2, initialRetryInterval: 1 }),
    wrapped: async () => { throw new Error('Not paid', { cause: new Error('Declined') }); }`,
  ),
};

let tenant;

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  await stack.addWorker(tenant, stack.features(FEATURES)).serving();
});

test.concurrent(
  "a failed step records its error's causes, and so does a handler that throws",
  async () => {
    const partner = keep(await startFakeServer((_, response) => void response.destroy()));
    const run = await tenant.ended(await tenant.start('cut-off', { url: partner.url }));
    const cause = 'fetch failed: other side closed (UND_ERR_SOCKET)';
    expect(run).toMatchObject({ status: 'FAILED', reasons: [cause], steps: [{ error: cause }] });
    expect(run.steps[0].attempts.map(({ error }) => error)).toEqual([cause, cause]);

    const wrapped = await tenant.ended(await tenant.start('cut-off', {}, { handler: 'wrapped' }));
    expect(wrapped.reasons).toEqual(['Not paid: Declined']);
  },
);

test.concurrent(
  'a workflow id that has run with other input says so, in every client',
  async () => {
    const runs = tenant.client(DurableRunService);
    const start = (inputJson, more = {}) =>
      runs.startRun({ pipeline: 'runs-once', targetKey: 'a', inputJson, ...more });
    const { id } = (await start('{"n":1,"m":2}', { idempotencyKey: 'first' })).run;
    const said = `The id "a" of runs-once has already run with other input, as the run ${id}.`;
    const repeat = { existing: true, run: { id } };

    expect(await start('{"m":2,"n":1}')).toMatchObject({ ...repeat, conflict: '' });
    expect(await start('{}', { idempotencyKey: 'first' })).toMatchObject({
      ...repeat,
      conflict: '',
    });
    expect(await start('{"n":2}')).toMatchObject({
      ...repeat,
      conflict: expect.stringContaining(said),
    });

    const penstock = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
    const refusal = { code: Code.AlreadyExists, rawMessage: expect.stringContaining(said) };
    await expect(penstock.startRun('runs-once', {}, { targetKey: 'a' })).rejects.toMatchObject(
      refusal,
    );
    await expect(
      penstock.callHandler('runs-once', 'run', {}, { targetKey: 'a' }),
    ).rejects.toMatchObject(refusal);
    const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
    expect(
      await runCli(['pipeline', 'run', 'runs-once', '{}', '--target-key', 'a', '--wait'], { env }),
    ).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(said),
    });
  },
);

test.concurrent('so does one that code has used', async () => {
  const { children } = await tenant.ended(await tenant.start('starts-once', { id: 'b' }));
  const request = { pipeline: 'runs-once', targetKey: 'b', inputJson: '{"n":2}' };
  expect(await tenant.client(DurableRunService).startRun(request)).toMatchObject({
    run: { id: children[0].id },
    conflict: expect.stringContaining('has already run with other input'),
  });
});

test.concurrent(
  "a deploy pauses a run that it cannot replay, and tells the audit log no step's name",
  async () => {
    const version = (verb) =>
      scenario(
        'left-waiting',
        `run: async (ctx, { email }) => {
        await ctx.run('${verb} ' + email, () => 1);
        return (await sdk.waitForResource(ctx, 'bell', { timeoutMs: 600_000 })).kind;
      }`,
      );
    const owner = await Tenant.create(stack);
    const worker = await stack.addWorker(owner, stack.features(version('charge'))).serving();
    const id = await owner.start('left-waiting', { email: 'ann@example.com' });
    await owner.until(id, ({ steps }) => steps[1]?.status === 'RUNNING');

    await worker.deploy(version('bill'));
    expect(await owner.until(id, ({ errorClass }) => errorClass)).toMatchObject({
      status: 'PAUSED',
      errorClass: 'journal_mismatch',
      reasons: [expect.stringContaining('the step "charge ann@example.com"')],
    });
    await eventually(async () => {
      const { entries } = await owner
        .client(AuditService)
        .listAuditEntries({ action: 'build.settled' });
      expect(JSON.parse(entries[0].detailJson).runs).toEqual([
        {
          runId: id,
          pipeline: 'left-waiting',
          action: 'pause',
          reason: 'The code cannot replay journal entry 1',
        },
      ]);
    });

    await worker.deploy(version('charge'));
    await owner.rest('POST /api/events', { type: 'Rung', payload: {}, resources: ['bell'] });
    expect(await owner.ended(id)).toMatchObject({ status: 'SUCCEEDED', output: 'events' });
  },
);

test.concurrent.each([
  ['run', { service: 'nobody', method: 'run' }, 'the service "nobody", which does not exist'],
  ['send', {}, 'the service "nobody", which does not exist'],
  [
    'run',
    { service: 'cut-off', method: 'rnu' },
    'the handler "rnu", which the service "cut-off" does not have',
  ],
])('a %s with %j fails, and names what it has called', async (handler, input, what) => {
  expect(await tenant.ended(await tenant.start('misdials', input, { handler }))).toMatchObject({
    status: 'FAILED',
    errorClass: 'unknown_service',
    reasons: [`It calls ${what}`],
  });
});
