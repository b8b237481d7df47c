import { join } from 'node:path';
import { ROOT, writeFiles } from '@penstock/test-harness';
import { PROJECTS, runIn } from './projects';

const TSC = join(ROOT, 'node_modules/typescript/bin/tsc');
const STRICT = {
  strict: true,
  skipLibCheck: false,
  skipDefaultLibCheck: true,
  declaration: true,
  noEmit: true,
};

// If a type were `any`, the line under its @ts-expect-error would pass, which is an error.
const PROGRAM = `
import { Code, ConnectError, Outbox, Penstock, RunStatus, type Run } from 'penstock/client';
import { awaitApproval, defineEvent, emitEvent, restate, withInputSchema } from 'penstock/sdk';
import { runAgent, runAgentWithFallback, safeRunAgent } from 'penstock/sdk';
import { mockContext, startTestStack } from 'penstock/testing';
import { z } from 'zod';

export async function call(penstock: Penstock, outbox: Outbox) {
  const gate = await penstock.gate<{ total: number }>('order.pre', { total: 1 });
  const run: Run = await penstock.waitRun({ runId: gate.runId });
  // @ts-expect-error
  new Penstock({ url: 7400, apiKey: '' });
  // @ts-expect-error
  gate.output.total satisfies string;
  // @ts-expect-error
  run.steps[0]?.nodeId satisfies number | undefined;
  // @ts-expect-error
  run.startedAt?.seconds satisfies string | undefined;
  // @ts-expect-error
  new ConnectError('', Code.Misspelt);
  // @ts-expect-error
  await outbox.add({ query: async () => 0 }, { type: 'NoPayload' });
  return { isDone: run.status === RunStatus.SUCCEEDED, entries: gate.statusEntries };
}

const paid = defineEvent('Paid', z.object({ amount: z.number() }));
const run = withInputSchema.service(z.object({ amount: z.number() }), async (ctx, { amount }) => {
  const { actionId } = await awaitApproval(ctx, { title: ctx.runRef.runId });
  await emitEvent(ctx, paid, { amount });
  // @ts-expect-error
  amount satisfies string;
  // @ts-expect-error
  await emitEvent(ctx, paid, { amount: 'much' });
  // @ts-expect-error
  await awaitApproval(ctx, { title: 1 });
  // @ts-expect-error
  ctx.runRef.runId satisfies number;
  return actionId;
});
const pay = restate.service({ name: 'pay', handlers: { run } });

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

export async function rate(ctx: restate.Context) {
  const outputSchema = z.object({ stars: z.int(), tags: z.array(z.string()).default([]) });
  const rated = await runAgent(ctx, { prompt: '', outputSchema });
  true satisfies Same<typeof rated.structuredOutput, { stars: number; tags: string[] }>;
  const plain = await runAgent(ctx, { agent: { name: 'a' }, prompt: '' });
  true satisfies Same<typeof plain.structuredOutput, never>;
  // @ts-expect-error
  await runAgent(ctx, { prompt: '', outputSchema: z.string() });

  const safe = await safeRunAgent(ctx, { prompt: '', outputSchema });
  // @ts-expect-error
  safe.structuredOutput.stars;
  if (safe.status === 'completed' && safe.outputError === undefined) safe.structuredOutput.stars satisfies number;
  const { value } = await runAgentWithFallback(ctx, { prompt: '', outputSchema, chain: ['a'], extract: ({ stars }) => stars || null });
  true satisfies Same<typeof value, number>;
}

export async function check() {
  const ctx = mockContext({ answers: [{ actionId: 'approve' }] });
  await ctx.invoke(pay, 'run', { amount: 1 });
  const stack = await startTestStack({ forceReplay: true });
  // @ts-expect-error
  await run(ctx, { amount: 'one' });
  // @ts-expect-error
  mockContext({ answers: [{ actionId: 1 }] });
  // @ts-expect-error
  (await stack.run('pay')).status satisfies number;
}`;

describe.each(PROJECTS)('installed from $source', ({ folder }) => {
  test.each([
    { module: 'nodenext', moduleResolution: 'nodenext', files: ['commonjs.ts', 'module.mts'] },
    { module: 'preserve', moduleResolution: 'bundler', files: ['module.ts'] },
  ])(
    'tsc checks calls of each entry point under $moduleResolution, in $files',
    async ({ files, ...resolution }) => {
      const compilerOptions = { ...STRICT, ...resolution };
      writeFiles(join(folder, 'typed'), {
        ...Object.fromEntries(files.map((file) => [file, PROGRAM])),
        'tsconfig.json': JSON.stringify({ compilerOptions, files }),
      });
      expect(await runIn(folder, process.execPath, [TSC, '--project', 'typed'])).toEqual({
        code: 0,
        stdout: '',
        stderr: '',
      });
    },
  );
});
