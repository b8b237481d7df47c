import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scenario, writeFiles } from '@penstock/test-harness';
import { startTestStack } from 'penstock/testing';

const FEATURES = scenario(
  'waits',
  `run: async (ctx) => {
     const { id, promise } = ctx.awakeable();
     await ctx.run('hand out', () => id);
     const resolved = await promise;
     const { events } = await sdk.waitForResource(ctx, 'order:1', { timeoutMs: 60_000, sinceMs: 0 });
     return { resolved, payload: events[0].payload };
   }`,
);

let stack;
beforeAll(async () => {
  const features = mkdtempSync(join(tmpdir(), 'penstock-features-'));
  writeFiles(features, FEATURES);
  stack = await startTestStack({ features });
  return async () => {
    await stack.close();
    rmSync(features, { recursive: true });
  };
});

async function waitingRun() {
  const id = await stack.start('waits');
  const { steps } = await stack.until(id, (run) => run.steps[0]?.status === 'SUCCEEDED');
  return { id, awakeable: steps[0].output };
}

test('a test can pause and resume a run, resolve its awakeable and publish its event', async () => {
  const { id, awakeable } = await waitingRun();
  await stack.control('pause', id);
  await stack.until(id, ({ status }) => status === 'PAUSED');
  await stack.control('resume', id);
  await stack.resolveAwakeable(awakeable, { count: 2 });
  await stack.publish('OrderPaid', { total: 5 }, { resources: ['order:1'] });
  expect((await stack.ended(id)).output).toEqual({ resolved: { count: 2 }, payload: { total: 5 } });
});

test.each([
  ['cancel', 'CANCELLED'],
  ['kill', 'KILLED'],
])('a test can %s a run', async (verb, status) => {
  const { id } = await waitingRun();
  await stack.control(verb, id);
  expect((await stack.ended(id)).status).toBe(status);
});
