import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { eventually, ROOT, runCli, Stack, useParts, writeFiles } from '@penstock/test-harness';

const stack = useParts()(new Stack());
const penstock = (...args: string[]) => runCli(args, { cwd: stack.folder });
const PRIMARY = 'features/hello/hello.pipeline.ts';

test('in an empty folder, init and dev run a first pipeline, and an edit goes live', async () => {
  expect((await penstock('init')).code).toBe(0);
  await stack.start();
  const hello = async () =>
    JSON.parse(
      (await penstock('pipeline', 'run', 'hello', '{"name":"you"}', '--wait', '--json')).stdout,
    );
  expect((await hello()).output).toEqual({ greeting: 'Hello, you!', visits: 1 });

  const edited = readFileSync(join(stack.folder, PRIMARY), 'utf8').replace('Hello,', 'Howdy,');
  writeFiles(stack.folder, { [PRIMARY]: edited });
  await eventually(async () => expect((await hello()).output.greeting).toBe('Howdy, you!'));

  await penstock('init');
  expect(readFileSync(join(stack.folder, PRIMARY), 'utf8')).toBe(edited);
  expect(await penstock('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('0 warnings'),
  });
});

test('starting a pipeline whose file has never loaded names the fault', async () => {
  writeFiles(stack.folder, {
    'features/draft/draft.scenario.md': 'A draft.',
    'features/draft/draft.pipeline.ts': 'export default {{',
  });
  await eventually(async () =>
    expect((await penstock('pipeline', 'run', 'draft')).stderr).toContain(
      'is not served. draft/draft.pipeline.ts:1',
    ),
  );
  expect((await penstock('pipeline', 'run', 'dra')).stderr).toContain('There is no pipeline');
  writeFiles(stack.folder, { 'features/draft': null });
});

test('an editor gets the types of the SDK, of its context and of the test kit', async () => {
  writeFiles(stack.folder, {
    'features/hello/typed.ts': `import { defineEvent, emitEvent, kvGet, restate, withInputSchema } from 'penstock/sdk';
      import { mockContext } from 'penstock/testing';
      import { z } from 'zod';
      declare module 'penstock/sdk' { interface Events { Shipped: { id: string } } }
      const paid = defineEvent('Paid', z.object({ amount: z.number() }));
      export const run = withInputSchema.workflow(z.object({ n: z.number() }), async (ctx, { n }) => {
        const both: [number | null, void] = await restate.RestatePromise.all([kvGet<number>(ctx, 'a', 'b'), ctx.sleep(n)]);
        await emitEvent(ctx, paid, { amount: n });
        await emitEvent(ctx, 'Anything', { both, home: process.env.HOME });
        // @ts-expect-error
        await emitEvent(ctx, paid, { amount: 'much' });
        // @ts-expect-error
        await emitEvent(ctx, 'Shipped', { id: 1 });
        // @ts-expect-error
        ctx.runRef.runId satisfies number;
        return ctx.runRef.runId + ctx.key + ctx.loopLaunched;
      });
      // @ts-expect-error
      run(mockContext(), { n: 'one' });
      export default restate.workflow({ name: 'typed', handlers: { run } });`,
  });
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const checking = promisify(execFile)(process.execPath, [tsc], { cwd: stack.folder });
  expect((await checking.catch((error) => error)).stdout).toBe('');
});
