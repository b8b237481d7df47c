import { Code } from '@connectrpc/connect';
import { GateService, Verdict } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';
import { Penstock } from 'penstock/client';

const stack = useStack();
let tenant, key, trigger;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
  ({ key, trigger } = await tenant.save(chain(nodes.atLeast(50))));
});

const ask = (texts, more) =>
  tenant
    .client(GateService)
    .runGates({ trigger, inputs: texts.map((inputJson) => ({ inputJson })), ...more });

test('each input gets its own verdict, in order, and its own run in history', async () => {
  const penstock = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
  const totals = Array.from({ length: 100 }, (_, index) => (index * 37) % 100);
  const results = await penstock.gates(
    trigger,
    totals.map((total) => ({ input: { total }, subject: { type: 'order', id: `${total}` } })),
  );
  expect(results).toMatchObject(
    totals.map((total) =>
      total < 50
        ? { verdict: 'rejected', reasons: ['Too small'] }
        : { passed: true, output: { total } },
    ),
  );
  await eventually(async () => {
    const runs = new Map((await tenant.executions(key)).map((run) => [run.id, run.subject.id]));
    expect(results.map(({ runId }) => runs.get(runId))).toEqual(totals.map(String));
  });
  expect(await penstock.gates(trigger, [])).toEqual([]);
});

test('steps come only if they are asked for, and a trigger with no graph is skipped', async () => {
  const inputs = ['{"total":50}'];
  expect((await ask(inputs)).results[0].run.steps).toEqual([]);
  expect((await ask(inputs, { withSteps: true })).results[0].run.steps).toHaveLength(1);
  expect((await ask(inputs, { trigger: 'none' })).results).toMatchObject([
    { verdict: Verdict.SKIPPED, run: { outputJson: inputs[0] } },
  ]);
  await expect(ask(inputs, { trigger: 'none', requirePipeline: true })).rejects.toMatchObject({
    code: Code.NotFound,
  });
});

test.each([
  ['no input', [], 'at least one'],
  ['1,001 inputs', Array(1001).fill('{}'), 'at most 1000'],
  ['an input that is no object', ['{}', '[]'], 'inputs[1]'],
  ['more than 4 MiB', Array(5).fill(`{"a":"${'x'.repeat(900_000)}"}`), '4 MiB'],
])('a call with %s is refused, and runs nothing', async (_, inputs, cause) => {
  await expect(ask(inputs)).rejects.toThrow(cause);
  await tenant.recorded((await tenant.gate(trigger, { total: 50 })).body.id);
  expect(await tenant.executions(key)).toHaveLength(1);
});
