import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf } from '@penstock/local-stack';
import { runCli, Stack, useParts } from '@penstock/test-harness';

const keep = useParts();
const stillRunning = (pids) => Object.values(pids).filter((pid) => identityOf(pid));

function curl(stack, edit = (line) => line) {
  const [line] = /curl .*/.exec(stack.output);
  const [body, status] = execSync(`${edit(line)} --silent --write-out '\\n%{http_code}'`, {
    encoding: 'utf8',
  }).split('\n');
  return { status, body: JSON.parse(body) };
}

test.each([false, true])(
  'the printed curl line works, and SIGTERM leaves nothing (split: %s)',
  async (split) => {
    const stack = await keep(new Stack({ examples: true, split })).start();
    expect(curl(stack)).toMatchObject({
      status: '200',
      body: { output: { order: { attributes: { points: 12 } } } },
    });
    expect(
      curl(stack, (line) => line.replace('"totalAmount":120', '"totalAmount":5')),
    ).toMatchObject({
      status: '422',
      body: { reasons: ['Orders start at 50, and this one is 5'] },
    });

    const { pids, urls = {}, organization } = stack.dev;
    const services = split
      ? ['pipeline-registry', 'observability', 'hitl', 'notifier', 'runner', 'gate']
      : [];
    expect(organization).toBe('demo');
    expect(new Set(Object.keys(pids))).toEqual(
      new Set(['dev', 'nats', 'postgres', 'restate', ...services, ...(split ? ['worker'] : [])]),
    );
    expect(Object.keys(urls)).toEqual(services);
    expect(statSync(join(stack.folder, '.penstock/dev.json')).mode & 0o777).toBe(0o600);

    expect(await stack.stop()).toBe('exit code 0');
    expect(stillRunning(pids)).toEqual([]);
    expect(stack.output).not.toMatch(/"level":"error"|ended/);
    expect(stack.outputSinceReady).not.toContain('"level"');
  },
);

test('a folder or a port that is in use is refused, and its user is left alone', async () => {
  const stack = await keep(new Stack({ examples: true })).start();
  const { port } = new URL(stack.dev.url);
  const refusalOf = (...args) => runCli(['dev', ...args], { cwd: stack.folder });
  expect(await refusalOf('--port', '0')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is in use by process'),
  });
  expect(await refusalOf('--port', port, '--data', 'other')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Port ${port} is taken`),
  });
  expect(curl(stack).status).toBe('200');
});

test('a bad setting stops it with its name', async () => {
  const starting = keep(new Stack({ env: { PENSTOCK_EGRESS_ALLOW: '10.0.0.0/99' } })).start();
  await expect(starting).rejects.toThrow('PENSTOCK_EGRESS_ALLOW holds "10.0.0.0/99"');
});
