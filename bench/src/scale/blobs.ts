import assert from 'node:assert/strict';
import { scenario, Tenant, treeOf } from '@penstock/test-harness';
import { median, type Study } from '../cases';
import { residentMb } from '../usage';

const SIZES_MIB = [1, 10, 100];

/** Random bytes, which Postgres cannot compress. */
const HANDLER = `run: async (ctx, { mib }) => {
  const { blobs } = sdk.runtime();
  const { randomBytes } = await import('node:crypto');
  const ref = await ctx.run('put', () => blobs.put((async function* () {
    for (let count = 0; count < mib; count++) yield randomBytes(2 ** 20);
  })()));
  return ctx.run('read', async () => {
    let size = 0;
    for await (const part of blobs.stream(ref)) size += part.length;
    return size;
  });
}`;

/** How long a blob takes to be streamed into Postgres and out again, and how much memory that needs. */
export const blobsStudy: Study = async ({ stack, rounds }) => {
  const tenant = await Tenant.create(stack);
  const worker = await stack
    .addWorker(tenant, stack.features(scenario('blobs', HANDLER)))
    .serving();
  const code = treeOf(worker.child.pid ?? 0).at(-1) ?? 0;
  const runner = stack.dev.pids.runner ?? stack.dev.pids.dev ?? 0;
  const rows = [];
  for (const mib of SIZES_MIB) {
    const durations: number[][] = [];
    for (let round = 0; round < rounds; round++) {
      const { output, steps } = await tenant.ended(await tenant.start('blobs', { mib }));
      assert.equal(output, mib * 2 ** 20);
      durations.push(steps.map(({ durationMs }) => durationMs));
    }
    const msOf = (step: number) => Math.round(median(durations.map((each) => each[step] ?? 0)));
    rows.push({
      MiB: mib,
      'put ms': msOf(0),
      'read ms': msOf(1),
      "the worker's most MB": residentMb(code, 'VmHWM'),
      "the runner's most MB": residentMb(runner, 'VmHWM'),
    });
  }
  await worker.close();
  return rows;
};
