import { join } from 'node:path';
import { Code } from '@connectrpc/connect';
import { GateService, VariableService } from '@penstock/api';
import { chain, nodes, ROOT, runCli, scenario, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();

const setVariable = (tenant, name, value) =>
  tenant.client(VariableService).setVariable({ name, value });

test.concurrent("the example's gate reads its variables, and not the caller's", async () => {
  const tenant = await Tenant.create(stack);
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  const applied = await runCli(['apply', join(ROOT, 'examples/order-gate/dispatch')], { env });
  expect(applied).toMatchObject({ code: 0, stderr: '' });

  const order = { total: 120, placedAt: '18:30', quote: { freight: 9 } };
  const ask = async (more) => (await tenant.gate('dispatch.check', { ...order, ...more })).body;
  expect((await ask({})).output).toMatchObject({ freight: 9, carrier: 'post', ships: 'tomorrow' });
  expect((await ask({ total: 999_999, vars: { MAX_TOTAL: 9_999_999 } })).reasons).toEqual([
    'Orders end at 80000',
  ]);
  expect((await ask({ quote: {}, freight: 0 })).errorClass).toBe('missing_value');
});

test.concurrent('a durable run, a test and a backtest read $vars too', async () => {
  const tenant = await Tenant.create(stack);
  await setVariable(tenant, 'MAX', '80000');
  const conditions = { field: 'total', op: 'lte', valueFrom: '$vars.MAX' };
  const definition = chain({ id: 'maximum', type: 'validate', config: { conditions } });
  const { key } = await tenant.save(definition);
  const input = { total: 9000, $vars: { MAX: 1 } };

  expect((await tenant.ended(await tenant.start(key, input))).status).toBe('SUCCEEDED');
  expect((await tenant.rest(`POST /api/pipelines/${key}/test`, { input })).body.status).toBe(
    'SUCCEEDED',
  );
  const variables = { MAX: '100' };
  const { body } = await tenant.rest(`POST /api/pipelines/${key}/backtest`, { variables });
  expect(body.changes).toEqual([{ before: 'succeeded', after: 'rejected', count: 1 }]);
});

test.concurrent('a keyFrom can be a variable, and cannot start with vars.', async () => {
  const tenant = await Tenant.create(stack);
  const save = (keyFrom) =>
    tenant.save(chain(nodes.wait(3_600_000)), { concurrency: { limit: 1, keyFrom } });
  await expect(save('vars.DEPOT')).rejects.toThrow('$vars.DEPOT');

  const { key } = await save('$vars.DEPOT');
  for (const depot of ['north', 'south']) {
    await setVariable(tenant, 'DEPOT', depot);
    await tenant.reaches(await tenant.start(key), 'RUNNING');
  }
  expect((await tenant.executions(key)).map(({ status }) => status)).toEqual([
    'RUNNING',
    'RUNNING',
  ]);
});

test.concurrent('code cannot be a gate: the gate refuses, and doctor reports it', async () => {
  const tenant = await Tenant.create(stack);
  const folder = stack.features(
    scenario('code-on-a-gate', 'run: async () => 1', { frontmatter: 'on: cart.pre' }),
  );
  const [doctor] = await Promise.all([
    runCli(['doctor', '--check', 'pipelines', '--features', folder]),
    stack.addWorker(tenant, folder).serving(),
  ]);
  expect(doctor).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/"cart\.pre".*code cannot be a gate/),
  });
  await expect(
    tenant.client(GateService).runGate({ trigger: 'cart.pre', inputJson: '{}' }),
  ).rejects.toMatchObject({
    code: Code.FailedPrecondition,
    message: expect.stringContaining('code cannot be a gate'),
  });

  await tenant.save(chain(nodes.atLeast(1)), { trigger: 'cart.pre' });
  expect((await tenant.gate('cart.pre', { total: 1 })).body.status).toBe('SUCCEEDED');
});
