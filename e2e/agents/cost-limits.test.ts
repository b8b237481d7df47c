import { runCli, scenario, Tenant, useModels, useStack } from '@penstock/test-harness';

const models = useModels();
const stack = useStack();
let tenant;
let folder;
let worker;

const settings = (prices) =>
  JSON.stringify({
    models: {
      unpriced: models.settings('openai-compatible', { prices: undefined }),
      free: models.settings('openai-compatible', { prices: { input: 0, output: 0 } }),
      paid: models.settings('openai-compatible', { prices }),
    },
    agents: { maxCostUsd: 1 },
  });

const turn = (modelRef, { prompt }) =>
  tenant.start('cost-limited', { prompt, agent: { modelRef } });

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  folder = stack.features({
    'penstock.yaml': settings({ input: 1, output: 5 }),
    ...scenario('cost-limited', 'run: (ctx, options) => sdk.runAgent(ctx, options)'),
  });
  worker = await stack.addWorker(tenant, folder, { MODEL_KEY: models.key }).serving();
});

test('doctor fails a limit over a model with no prices, whose turns are refused', async () => {
  const { code, stdout } = await runCli(['doctor', '--check', 'pipelines', '--features', folder]);
  expect([code, stdout]).toEqual([1, expect.stringContaining('cannot limit the model "unpriced"')]);
  const scene = models.script('Hi');
  expect((await tenant.ended(await turn('unpriced', scene))).errorClass).toBe('agent_config');
  expect(scene.asked).toEqual([]);
});

test('a model that counts no tokens fails a limited turn, unless it is free', async () => {
  const chunk = { choices: [{ delta: { content: 'Hi' }, finish_reason: 'stop' }] };
  const scene = models.script({ status: 200, body: `data: ${JSON.stringify(chunk)}\n\n` });
  expect((await tenant.ended(await turn('free', scene))).output.result).toBe('Hi');
  expect(await tenant.ended(await turn('paid', scene))).toMatchObject({
    errorClass: 'agent_config',
    reasons: [expect.stringContaining('does not say how many tokens')],
  });
});

test('a turn stops once a deploy has taken the prices away', async () => {
  const scene = models.script(async () => {
    await worker.deploy({ 'penstock.yaml': settings(undefined) });
    return { status: 503 };
  }, 'Hi');
  expect((await tenant.ended(await turn('paid', scene))).errorClass).toBe('agent_config');
  expect(scene.asked).toHaveLength(1);
});
