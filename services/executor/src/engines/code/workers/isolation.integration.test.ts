import { Code } from '@connectrpc/connect';
import {
  BlobService,
  CodeRunService,
  DurableRunService,
  HelperService,
  PipelineService,
  WorkerService,
} from '@penstock/api';
import {
  chain,
  scenario,
  startFakeServer,
  Tenant,
  useParts,
  useStack,
} from '@penstock/test-harness';

const keep = useParts();
const stack = useStack();
const THEIRS = scenario(
  'theirs',
  `run: async (ctx) => {
      const { id, promise } = ctx.awakeable();
      await sdk.kvSet(ctx, 'a', 'b', 'secret');
      await ctx.run('show', () => id);
      return promise;
    }`,
);

let owner: Tenant;
let other: Tenant;
let otherKey: Tenant;
let run;

beforeAll(async () => {
  owner = await Tenant.create(stack);
  await stack.addWorker(owner, stack.features(THEIRS)).serving();
  run = await owner.until(await owner.start('theirs'), ({ steps }) => steps.length === 2);
  other = await Tenant.create(stack);
  otherKey = await other.withKey({ role: 'worker' });
  await other.save(chain({ id: 'start', type: 'start' }), { key: 'a-graph' });
  const files = {
    ...scenario('a-graph', 'run: async () => 1'),
    ...scenario('mine', `run: async (ctx) => sdk.kvGet(ctx, 'a', 'b')`),
  };
  await stack.addWorker(otherKey, stack.features(files)).serving();
});

test("a name that is a graph's is refused, and the rest is served", async () => {
  const { problems } = await other.client(PipelineService).listCodeProblems({});
  expect(problems.map(({ file, message }) => [file, message.includes('is in use')])).toEqual([
    ['a-graph/a-graph.pipeline.ts', true],
  ]);
  await expect(other.start('theirs')).rejects.toMatchObject({ code: Code.NotFound });
  expect(await other.ended(await other.start('mine'))).toMatchObject({
    status: 'SUCCEEDED',
    output: null,
  });
});

test.each(['http://169.254.169.254', 'http://10.0.0.7:7402', 'http://worker.example:7402'])(
  'a worker cannot point Restate at %s',
  async (url) => {
    const renewing = otherKey.client(WorkerService).renewLease({ replica: 'r', build: 'b', url });
    await expect(renewing).rejects.toThrow('PENSTOCK_WORKER_NETWORKS');
  },
);

test("its key reads no other organization's journals, and cannot claim its invocations", async () => {
  const { journals } = await owner.client(WorkerService).listJournals({});
  expect(journals).toMatchObject([{ runId: run.id }]);
  const adopting = otherKey
    .client(CodeRunService)
    .adoptRun({ invocationId: journals[0].invocationId });
  await expect(adopting).rejects.toMatchObject({ code: Code.NotFound });
  expect((await otherKey.client(WorkerService).listJournals({})).journals).toEqual([]);

  const viewer = await owner.withKey({ role: 'editor' });
  await expect(viewer.client(WorkerService).listJournals({})).rejects.toMatchObject({
    code: Code.PermissionDenied,
  });
  await expect(otherKey.start('mine')).rejects.toMatchObject({ code: Code.PermissionDenied });
});

test("nor can it report on another organization's runs, act for them, answer or settle them", async () => {
  const reports = [
    {
      runId: run.id,
      steps: [{ index: 5, name: 'forged' }],
      progress: { stage: 'forged' },
      ending: true,
    },
  ];
  const { receipts } = await otherKey.client(CodeRunService).reportRuns({ reports });
  expect(receipts).toMatchObject([{ notFound: true }]);

  const notFound = { code: Code.NotFound };
  const origin = { runId: run.id, index: 9 };
  const { readRunBlob, writeRunBlob } = otherKey.client(BlobService);
  for (const method of [
    ...Object.values(otherKey.client(HelperService)),
    readRunBlob,
    writeRunBlob,
  ]) {
    await expect(method({ origin })).rejects.toMatchObject(notFound);
  }
  const calling = other
    .client(DurableRunService)
    .callHandler({ pipeline: 'theirs', handler: 'run' });
  await expect(calling).rejects.toMatchObject(notFound);
  const id = run.steps[1].output;
  await expect(other.client(DurableRunService).resolveAwakeable({ id })).rejects.toMatchObject(
    notFound,
  );

  const third = (await Tenant.create(stack)).client(WorkerService);
  const build = { replica: 'one', build: 'one' };
  await third.renewLease({ ...build, url: keep(await startFakeServer()).url });
  const mismatches = [{ runId: run.id, reason: 'Forged' }];
  expect((await third.activateBuild({ ...build, mismatches })).settled).toEqual([]);

  await owner
    .client(DurableRunService)
    .resolveAwakeable({ id, answer: { case: 'valueJson', value: '1' } });
  expect(await owner.ended(run.id)).toMatchObject({ output: 1, progress: null, steps: [{}, {}] });
});
