import { createHash, hash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { SubjectService } from '@penstock/api';
import {
  eventually,
  exampleFiles,
  FakeS3,
  scenario,
  startFakeServer,
  Tenant,
  treeOf,
  useParts,
  useStack,
} from '@penstock/test-harness';
import { Code, Penstock } from 'penstock/client';

const MIB = 1024 * 1024;
const PART = randomBytes(MIB);

const keep = useParts();
const stack = useStack({ env: { PENSTOCK_BLOB_QUOTA: '220MiB' } });
const s3 = new FakeS3();
const archived = new Map();
let files;

const FEATURES = {
  ...exampleFiles('code-pipelines'),
  ...scenario(
    'keeper',
    `run: (ctx, { text, times = 1 }) => ctx.run(() => sdk.runtime().blobs.put(text.repeat(times))),
    read: (ctx, ref) => ctx.run(async () => String(await sdk.runtime().blobs.get(ref))),
    outside: async () => { const { blobs } = sdk.runtime(); return blobs.put('x'); },
    patient: async (ctx, input) => {
      const ref = await ctx.serviceClient({ name: 'keeper' }).run(input);
      await sdk.waitForResource(ctx, 'go', { timeoutMs: 600_000, sinceMs: 0 });
      return ctx.run(async () => String(await sdk.runtime().blobs.get(ref)));
    }`,
  ),
};

beforeAll(async () => {
  keep(await s3.start());
  // A file's name is its size in MiB.
  files = keep(
    await startFakeServer(
      ({ method, url, bytes }, response) => {
        const name = url.split('/').at(-1);
        if (method === 'PUT') return { body: archived.set(name, hash('sha256', bytes)).size };
        Readable.from(Array.from({ length: Number(name) }, () => PART)).pipe(response);
        return undefined;
      },
      { forget: true },
    ),
  );
});

async function serve(tenant?) {
  const served = tenant ?? (await Tenant.create(stack));
  const worker = await stack
    .addWorker(served, stack.features(FEATURES), { EXAMPLE_URL: files.url })
    .serving();
  const ran = async (name, input, more?) => served.ended(await served.start(name, input, more));
  return { tenant: served, worker, ran, read: (ref) => ran('keeper', ref, { handler: 'read' }) };
}

const chunksOf = async ({ blobId }) =>
  (await stack.sql('select from executor.blob_chunks where blob_id = $1', [blobId])).length;
const peakMiBOf = (pid) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** The sweep of old runs comes with each start. */
async function restart(env = {}) {
  await stack.stop();
  await stack.start(env);
}

const age = (runIds) =>
  stack.sql(
    `update executor.runs set finished_at = now() - interval '400 days' where id = any($1)`,
    [runIds],
  );

test('100 MiB go in and out without being held in memory, and more than that or than the quota is refused', async () => {
  const { tenant, worker, ran } = await serve();
  await ran('archive-file', { name: '60' });
  const pids = [treeOf(worker.child.pid).at(-1), stack.dev.pids.dev];
  const before = pids.map(peakMiBOf);
  const { output: ref, steps } = await ran('archive-file', { name: '100' });

  const whole = createHash('sha256');
  for (let count = 0; count < 100; count++) whole.update(PART);
  const sha256 = whole.digest('hex');
  expect([steps[0].output, archived.get('100')]).toEqual([
    { blobId: ref.blobId, size: 100 * MIB, sha256 },
    sha256,
  ]);
  // Holding the whole blob would take 40 MiB more than the first one did, for each copy.
  for (const [index, pid] of pids.entries()) {
    expect(peakMiBOf(pid) - before[index]).toBeLessThan(40);
  }

  expect((await tenant.command(`blob get ${ref.blobId} saved.bin`)).code).toBe(0);
  expect(hash('sha256', readFileSync(join(stack.folder, 'saved.bin')))).toBe(sha256);
  expect([
    await ran('keeper', { text: 'x', times: 100 * MIB + 1 }),
    await ran('archive-file', { name: '61' }),
  ]).toMatchObject([
    { reasons: ['A blob can have up to 100 MiB.'] },
    { reasons: [expect.stringContaining('would pass their quota of 220 MiB')] },
  ]);
});

test("a blob is its organization's alone, is checked as it is read, and is erased with its run", async () => {
  const [{ tenant, ran, read }, other] = [await serve(), await Tenant.create(stack)];
  const subject = { type: 'order', id: '1' };
  const { output: ref } = await ran('keeper', { text: 'Größe' }, { subject });
  const { output: empty } = await ran('keeper', { text: '' });
  expect([ref.size, (await read(ref)).output, (await read(empty)).output]).toEqual([
    7,
    'Größe',
    '',
  ]);
  const readAs = ({ apiKey }, blob = ref) =>
    Readable.from(new Penstock({ url: stack.dev.url, apiKey }).readBlob(blob)).toArray();
  expect(String(Buffer.concat(await readAs(tenant)))).toBe('Größe');
  await expect(readAs(other)).rejects.toThrow('There is no blob');

  const { output: damaged } = await ran('keeper', { text: 'Good' });
  await stack.sql(`update executor.blob_chunks set content = 'Evil' where blob_id = $1`, [
    damaged.blobId,
  ]);
  await expect(readAs(tenant, damaged)).rejects.toMatchObject({ code: Code.DataLoss });
  expect(String(Buffer.concat(await readAs(tenant, damaged.blobId)))).toBe('Evil');

  const refusals = [
    await read({ ...ref, sha256: empty.sha256 }),
    await read('an id'),
    await ran('keeper', {}, { handler: 'outside' }),
  ];
  expect(refusals.map(({ reasons }) => reasons[0])).toEqual(
    ['does not have the content', 'must be what blobs.put has given', 'for use inside ctx.run'].map(
      (why) => expect.stringContaining(why),
    ),
  );

  await tenant.client(SubjectService).eraseSubject(subject);
  expect([await chunksOf(ref), await chunksOf(empty)]).toEqual([0, 1]);
  expect((await read(ref)).reasons).toEqual([
    expect.stringContaining('A blob goes when its run is removed or erased'),
  ]);
});

test('the blob of a run that redacts values is sealed, and only code can read it', async () => {
  const { tenant, ran, read } = await serve();
  expect((await tenant.command('org update --redact customer.email')).code).toBe(0);
  const ref = await eventually(async () => {
    const { output } = await ran('keeper', { text: 'someone@example.com' });
    const [{ content }] = await stack.sql(
      'select content from executor.blob_chunks where blob_id = $1',
      [output.blobId],
    );
    expect(String(content)).not.toContain('someone');
    return output;
  });
  expect((await read(ref)).output).toBe('someone@example.com');
  expect((await tenant.command(`blob get ${ref.blobId} x`)).stderr).toContain(
    'only code can read it',
  );
});

test('blobs go to S3 once that is set, and retention removes them from both places, unless a caller is live', async () => {
  const first = await serve();
  const { tenant } = first;
  const inPostgres = await first.ran('keeper', { text: 'In Postgres' });
  const patient = await tenant.start('keeper', { text: 'Kept' }, { handler: 'patient' });
  const { children } = await tenant.until(
    patient,
    (run) => run.children[0]?.status === 'SUCCEEDED',
  );

  await restart(s3.env);
  const { ran, read } = await serve(tenant);
  const inS3 = await ran('archive-file', { name: '3' });
  expect([s3.objects.size, await chunksOf(inS3.output), archived.get('3')]).toEqual([
    3,
    0,
    inS3.output.sha256,
  ]);
  expect((await read(inPostgres.output)).output).toBe('In Postgres');
  s3.failure = [403, 'AccessDenied'];
  expect((await ran('keeper', { text: 'x' })).reasons).toEqual([
    expect.stringContaining('"penstock-blobs" cannot be used (AccessDenied)'),
  ]);
  s3.failure = undefined;

  await age([inPostgres.id, inS3.id, children[0].id]);
  await restart(s3.env);
  await eventually(async () =>
    expect([s3.objects.size, await chunksOf(inPostgres.output)]).toEqual([0, 0]),
  );
  await serve(tenant);
  await tenant.rest('POST /api/events', { type: 'Go', payload: {}, resources: ['go'] });
  expect((await tenant.ended(patient)).output).toBe('Kept');
});
