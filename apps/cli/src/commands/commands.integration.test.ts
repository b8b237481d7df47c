import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chain, eventually, nodes, ROOT, runCli, useStack } from '@penstock/test-harness';

// No other file uses the shared stack's organization `demo`, which has the examples.
const stack = useStack();
beforeAll(() => cpSync(stack.data.path('dev.json'), join(stack.folder, '.penstock/dev.json')));

const EXAMPLE = join(ROOT, 'examples/order-gate/order-checks.yaml');

/** Runs in the stack's folder, so that the command finds it through dev.json. */
const penstock = (line, options) =>
  runCli(Array.isArray(line) ? line : line.split(' '), { cwd: stack.folder, ...options });

async function json(line, options) {
  const { stdout, stderr } = await penstock(`${line} --json`, options);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

const write = (name, value) => writeFileSync(join(stack.folder, name), JSON.stringify(value));

test('validate needs no server, and lists every fault', async () => {
  expect(await runCli(['pipeline', 'validate', EXAMPLE])).toMatchObject({
    code: 0,
    stdout: 'The graph is valid.\n',
  });
  write('bad.json', { key: 'Bad', triger: 't', definition: chain({ id: 'a', type: 'validat' }) });
  const { code, stdout } = await penstock('pipeline validate bad.json --json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout).violations.map(({ path }) => path)).toEqual([
    'key',
    'trigger',
    'triger',
    'nodes[0].type',
  ]);
});

test('a file that cannot be parsed is a failed check too', async () => {
  const { code, stdout } = await penstock('pipeline validate - --json', {
    stdin: '{ "nodes": [,] }',
  });
  expect([code, JSON.parse(stdout).valid]).toEqual([1, false]);
});

test('trigger takes its input as text, a file or standard input, and exits by the outcome', async () => {
  const order = { order: { totalAmount: 80, country: 'BR', items: [] } };
  write('order.json', order);
  expect(await json('trigger order.pre @order.json')).toMatchObject({
    status: 'SUCCEEDED',
    input: order,
  });
  expect((await penstock('trigger order.pre -', { stdin: JSON.stringify(order) })).code).toBe(0);
  expect(await json('trigger nothing')).toEqual({ status: 'SKIPPED', output: {} });

  const refused = await penstock('trigger order.pre {"order":{"totalAmount":"\\u001b[2J"}}');
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining('✗ minimum') });
  expect(refused.stdout).toContain('this one is \\u001b[2J');
});

test('trigger --each lists the inputs of a file that do not pass', async () => {
  const file = join(ROOT, 'examples/order-gate/orders.jsonl');
  expect(await penstock(['trigger', 'order.pre', '--each', file])).toMatchObject({
    code: 1,
    stdout: [
      'line 2  REJECTED  Orders start at 50, and this one is 20',
      'line 3  REJECTED  A tax id is needed to ship to PT',
      '2 allowed, 2 rejected\n',
    ].join('\n'),
  });

  const orders = Array.from({ length: 600 }, (_, id) => ({
    order: { id, totalAmount: 80, country: 'BR', items: [] },
  }));
  const stdin = JSON.stringify(orders, null, 2);
  expect(await penstock('trigger order.pre --each -', { stdin })).toMatchObject({
    code: 0,
    stdout: '600 allowed\n',
  });
  expect(
    await json('trigger none --each -', { stdin: '\uFEFF{"a":1}\r\n\r\n{"a":2}\r\n' }),
  ).toEqual([
    { status: 'SKIPPED', output: { a: 1 } },
    { status: 'SKIPPED', output: { a: 2 } },
  ]);
  expect(await penstock('trigger none --each -', { stdin: '{}\n\n7\n' })).toMatchObject({
    code: 2,
    stderr: 'Standard input, line 3, is not a JSON object.\n',
  });
});

test('a run is found again, in the same shape', async () => {
  const run = await json('trigger order.pre --subject order:77 --correlation-id cart');
  await eventually(async () =>
    expect(await json('run list --subject order:77 --status failed --since 1h')).toEqual([run]),
  );
  expect(await json(`run get ${run.id}`)).toEqual(run);
  expect((await penstock('run list --correlation-id cart')).stdout).toMatch(
    /order-checks v1 +REJECTED/,
  );
  expect((await penstock('pipeline metrics order-checks')).stdout).toMatch(/minimum +\d+ +[\d.]+%/);
});

test('a pipeline is saved, compared, tested, rolled back and deleted', async () => {
  const graph = (minimum) => ({
    key: 'floor',
    trigger: 'floor',
    definition: chain(nodes.atLeast(minimum)),
  });
  write('floor.json', graph(50));
  expect(await json('pipeline save floor.json')).toMatchObject({ version: 1 });
  write('floor.json', graph(60));
  expect((await penstock('pipeline diff floor.json')).stdout).toMatch(
    /^- +"value": 50\n\+ +"value": 60$/m,
  );
  expect((await penstock('pipeline test floor {"total":55}')).code).toBe(0);
  expect((await penstock('pipeline test floor {"total":55} --draft floor.json')).code).toBe(1);

  await penstock('pipeline save floor.json');
  expect(await json('pipeline diff floor')).toMatchObject({
    from: 'floor v1',
    to: 'floor v2',
    changed: true,
  });
  expect(await json('pipeline rollback floor')).toMatchObject({ ...graph(50), version: 3 });
  expect(await json('pipeline versions floor')).toHaveLength(3);
  expect(await json('pipeline disable floor')).toMatchObject({ enabled: false });

  write('again.json', await json('pipeline get floor'));
  expect(await json('pipeline save again.json')).toMatchObject({ version: 3, enabled: false });
  await penstock('pipeline delete floor');
  expect(await json('pipeline list')).toMatchObject([{ key: 'order-checks' }]);
});

test('the operator makes an organization and its key, which sees nothing of the demo', async () => {
  const operator = {
    env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: stack.dev.operatorKey },
  };
  expect(await json('org create acme', operator)).toMatchObject({
    name: 'acme',
    retentionDays: 30,
  });
  const key = await json('key create --role owner --org acme', operator);
  expect(Object.keys(key)).toEqual(['id', 'apiKey']);

  const acme = { env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: key.apiKey } };
  expect(await json('pipeline list', acme)).toEqual([]);
  expect(
    await json('org update --retention-days 7 --egress-host a.example,b.example', acme),
  ).toMatchObject({
    retentionDays: 7,
    egressHosts: ['a.example', 'b.example'],
  });
  expect((await penstock('org list', acme)).code).toBe(2);

  await penstock(`key revoke ${key.id}`, operator);
  expect(await json('key list --org acme')).toMatchObject([{ revokedAt: expect.any(String) }]);
});

test('secrets, connections and variables are set, listed, audited and deleted', async () => {
  await json('secret set ERP --host erp.example', { stdin: 'hunter2\n' });
  await json('connection set erp --base-url https://erp.example');
  await json(
    'connection set erp --base-url https://erp.example --auth basic --username me --secret ERP',
  );
  await json('variable set REGION south');

  expect(await json('secret list')).toMatchObject([{ name: 'ERP', hosts: ['erp.example'] }]);
  expect(await json('connection list')).toMatchObject([
    { auth: { secret: 'ERP', basic: { username: 'me' } } },
  ]);
  expect(await json('variable list')).toEqual([{ name: 'REGION', value: 'south' }]);
  await eventually(async () => expect(await json('audit --target erp')).toHaveLength(2));

  for (const what of ['connection delete erp', 'secret delete ERP', 'variable delete REGION']) {
    expect((await penstock(what)).code).toBe(0);
  }
});

test.each([
  ['pipelin list', {}, 'Did you mean pipeline?'],
  ['trigger t {oops', {}, 'The input is not valid JSON'],
  ['trigger t @missing.json', {}, 'Cannot read missing.json'],
  ['run get none', {}, 'There is no run "none"'],
  ['run list --since yesterday', {}, 'must be like 2027-03-01'],
  ['run list', { PENSTOCK_URL: 'http://penstock.example' }, 'PENSTOCK_API_KEY is not'],
  ['serve executor', { PENSTOCK_MAX_STEPS: 'many' }, 'PENSTOCK_MAX_STEPS must be a whole number'],
])('`%s` is a wrong call', async (line, env, cause) => {
  expect(await penstock(line, { env })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test('migrate finds the schemas up to date', async () => {
  const results = await json('migrate', { env: { PENSTOCK_DATABASE_URL: stack.dev.databaseUrl } });
  expect(results).toEqual(
    ['pipeline-registry', 'executor', 'hitl', 'notifier', 'observability'].map((service) => ({
      service,
      ran: [],
    })),
  );
});
