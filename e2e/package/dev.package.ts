import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '@penstock/local-stack';
import { cleanEnv, eventually, useParts, writeFiles } from '@penstock/test-harness';
import { PROJECTS, runIn } from './projects';

const FILES = {
  'features/pay/pay.scenario.md': '---\nname: Pay\n---\n',
  'features/pay/pay.pipeline.ts': `
    import { awaitApproval, restate, withInputSchema } from 'penstock/sdk';
    import { z } from 'zod';
    const run = withInputSchema.service(z.object({ amount: z.number() }), async (ctx, { amount }) => {
      const { actionId } = await awaitApproval(ctx, { title: 'Pay ' + amount + '?' });
      return { paid: actionId === 'approve' ? amount : 0 };
    });
    export default restate.service({ name: 'pay', handlers: { run } });`,

  'gate.js': `
    const { Penstock } = require('penstock/client');
    const penstock = new Penstock(require('./.penstock/dev.json'));
    const order = { totalAmount: 5, items: [] };
    penstock.gate('order.pre', { order }).then((gate) => console.log(JSON.stringify(gate)));`,

  'mocked.js': `
    const { awaitApproval } = require('penstock/sdk');
    const { mockContext } = require('penstock/testing');
    const ctx = mockContext({ answers: [{ actionId: 'deny' }] });
    awaitApproval(ctx, { title: 'Pay?' }).then(({ actionId }) => console.log(JSON.stringify(actionId)));`,

  'stacked.mjs': `
    import { startTestStack } from 'penstock/testing';
    const stack = await startTestStack();
    try {
      console.log(JSON.stringify(await stack.run('hello', { name: 'you' })));
    } finally {
      await stack.close();
    }`,
};

async function printedBy(folder, program, args) {
  const { code, stdout, stderr } = await runIn(folder, program, args);
  if (code !== 0) throw new Error(`${args.join(' ')} failed: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}

const commandIn = (folder) => join(folder, 'node_modules/.bin/penstock');

beforeAll(async () => {
  for (const { folder } of PROJECTS) {
    await printedBy(folder, commandIn(folder), ['init', '--json']);
    writeFiles(folder, FILES);
  }
});

describe.each(PROJECTS)('installed from $source', ({ folder }) => {
  const keep = useParts();
  const command = commandIn(folder);
  const penstock = (...args) => printedBy(folder, command, [...args, '--json']);
  const node = (file) => printedBy(folder, process.execPath, [file]);

  beforeAll(async () => {
    const logFile = join(folder, 'output.log');
    const options = { name: 'penstock dev', cwd: folder, env: cleanEnv(), logFile };
    const dev = keep(
      new Child(command, ['dev', '--port', '0'], { ...options, timeoutMs: 100_000 }),
    );
    await dev.ready(async () => readFileSync(logFile, 'utf8').includes('Penstock is ready'));
  });

  test("the example's gate answers the client", async () => {
    expect(await node('gate.js')).toMatchObject({
      verdict: 'rejected',
      reasons: ['Orders start at 50, and this one is 5'],
    });
  });

  test('a code pipeline waits for an approval, and then finishes', async () => {
    const running = penstock('pipeline', 'run', 'pay', '{"amount": 900}', '--wait');
    const { id } = await eventually(async () => {
      const requests = await penstock('request', 'list');
      expect(requests).toMatchObject([{ title: 'Pay 900?' }]);
      return requests[0];
    });
    await penstock('request', 'answer', id, '--action', 'approve');
    expect(await running).toMatchObject({ status: 'SUCCEEDED', output: { paid: 900 } });
  });

  test('the mock context runs the helpers of the SDK', async () => {
    expect(await node('mocked.js')).toBe('deny');
  });
});

test('a test stack finds the installed command, and serves what init wrote', async () => {
  const [{ folder }] = PROJECTS;
  const run = await printedBy(folder, process.execPath, ['stacked.mjs']);
  expect(run.output).toEqual({ greeting: 'Hello, you!', visits: 1 });
});
