import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chain, nodes, scratchFolder, Tenant, usePartner } from '@penstock/test-harness';
import { Penstock } from 'penstock/client';

const { partner, stack } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const rules = (minimum) => ({
  id: 'rules',
  type: 'rules',
  config: {
    rules: [
      {
        code: 'MIN',
        field: 'total',
        conditions: { formula: `total >= ${minimum}` },
        message: 'Too small',
      },
      {
        code: 'HINT',
        severity: 'warning',
        conditions: { formula: 'exists(phone)' },
        message: 'No phone',
      },
    ],
  },
});
const HINT = { code: 'HINT', field: null, message: 'No phone', severity: 'warning' };
const MIN = { code: 'MIN', field: 'total', message: 'Too small', severity: 'error' };
const calling = (key) => chain(nodes.child(key, { inputFrom: 'order' }));
const save = (key, definition) => tenant.save(definition, { key, trigger: `${key}.pre` });
const change = (key, members) => tenant.rest(`PATCH /api/pipelines/${key}`, members);

test.each([0, 500_000])(
  'a callee runs inside the gate, as it is now, with %i bytes more',
  async (bytes) => {
    await save('shared', chain(rules(50), nodes.set('checked', true), nodes.emit('Checked')));
    await save('order', calling('shared'));
    const input = { order: { total: 60 }, padding: 'x'.repeat(bytes) };
    expect((await tenant.gate('order.pre', input)).body).toMatchObject({
      output: { order: { total: 60 }, fromChild: { total: 60, checked: true } },
      violations: [HINT],
      emittedEvents: [{ eventType: 'Checked' }],
      steps: [
        { output: { pipeline: 'shared', version: 1 } },
        { nodeId: 'rules', within: { nodeId: 'child', index: 0 } },
        {},
        {},
      ],
    });

    await change('shared', { definition: chain(rules(100)) });
    expect((await tenant.gate('order.pre', input)).body).toMatchObject({
      errorClass: 'rejected',
      reasons: ['Too small'],
      violations: [MIN, HINT],
      steps: [{ output: { version: 2 } }, {}],
    });
  },
);

test('a durable run, a test and the client get the same violations', async () => {
  await save('shared', chain(rules(50)));
  await save('order', calling('shared'));
  const client = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
  for (const [total, answer] of [
    [1, { reasons: ['Too small'], violations: [MIN, HINT] }],
    [50, { reasons: [], violations: [HINT] }],
  ]) {
    const input = { order: { total } };
    expect(await tenant.ended(await tenant.start('order', input))).toMatchObject(answer);
    expect((await tenant.rest('POST /api/pipelines/order/test', { input })).body).toMatchObject(
      answer,
    );
    expect(await client.gate('order.pre', input)).toMatchObject(answer);
  }
});

test("a callee's steps count toward the caller's budget", async () => {
  await save('shared', chain(nodes.forEach(chain(nodes.set('a', 1)))));
  await save(
    'order',
    chain(nodes.child('shared', {}, 'first'), nodes.child('shared', {}, 'second')),
  );
  expect((await tenant.gate('order.pre', { items: Array(600).fill(0) })).body.errorClass).toBe(
    'step_budget',
  );
});

test("a test mocks a callee's request, and a backtest replays it on the callee of today", async () => {
  const erp = partner.route();
  await save('shared', chain(nodes.post(erp.url), rules(50)));
  await save('order', calling('shared'));
  const input = { order: { total: 60 } };
  const tested = await tenant.rest('POST /api/pipelines/order/test', {
    input,
    mocks: { 'child/post': { status: 200 } },
  });
  expect(tested.body.status).toBe('SUCCEEDED');

  await tenant.recorded((await tenant.gate('order.pre', input)).body.id);
  await change('shared', { definition: chain(nodes.post(erp.url), rules(100)) });
  const { body } = await tenant.rest('POST /api/pipelines/order/backtest', {
    definition: chain(nodes.status('Done')),
  });
  // The version in force would reject the order today, although the recorded run allowed it.
  expect(body.changes).toEqual([{ before: 'rejected', after: 'succeeded', count: 1 }]);
  expect([body.undecided, erp.received.length]).toEqual([0, 1]);
});

test('no change may leave a gate with a callee that it cannot run', async () => {
  await tenant.save(chain(rules(1)), { key: 'inner' });
  await tenant.save(calling('inner'), { key: 'middle' });
  await save('order', calling('middle'));
  const refusals = [
    [change('inner', { enabled: false }), 'which is disabled'],
    [change('inner', { key: 'other' }), 'which does not exist'],
    [change('inner', { definition: chain(nodes.wait(1)) }), 'whose node \\"wait\\" is a wait'],
    [change('inner', { definition: calling('order') }), 'form a cycle'],
    [change('inner', { definition: calling('middle') }), 'form a cycle'],
    [tenant.rest('DELETE /api/pipelines/inner'), 'which does not exist'],
  ];
  for (const [answer, cause] of refusals) {
    const { text } = await answer;
    expect(text).toContain('The gate \\"order\\" calls \\"middle\\", which calls \\"inner\\"');
    expect(text).toContain(cause);
  }
  expect((await change('order', { definition: calling('gone') })).body.violations).toEqual([
    {
      path: 'nodes[0].config.pipeline',
      message: 'The gate "order" calls "gone", which does not exist.',
    },
  ]);
  expect((await tenant.gate('order.pre', { order: { order: { total: 5 } } })).status).toBe(200);

  await change('order', { enabled: false });
  expect((await tenant.rest('DELETE /api/pipelines/inner')).status).toBeLessThan(300);
  expect((await change('order', { enabled: true })).status).toBe(400);
});

test('a graph that is not marked as a gate is refused when it is asked, before any step', async () => {
  const erp = partner.route();
  const { trigger } = await tenant.save(chain(nodes.post(erp.url), nodes.child('gone')));
  expect((await tenant.gate(trigger, {})).text).toContain('which does not exist');
  expect(erp.received).toEqual([]);
});

test('apply judges the calls once all is saved, and names the file', async () => {
  const folder = scratchFolder();
  const write = (key, definition) =>
    writeFileSync(
      join(folder, `${key}.json`),
      JSON.stringify({ key, trigger: `${key}.pre`, definition }),
    );
  write('a', calling('z'));
  expect((await tenant.command(['apply', folder])).stderr).toMatch(
    /a\.json: definition\.nodes\[0\]\.config\.pipeline: The gate "a"/,
  );
  write('z', chain(rules(1)));
  expect((await tenant.command(['apply', folder])).code).toBe(0);
});

test("a backtest sees a change in the violations alone, and none in a child's", async () => {
  await save('shared', chain(rules(50)));
  await save('order', calling('shared'));
  await tenant.recorded((await tenant.gate('shared.pre', { total: 60 })).body.id);
  await tenant.ended(await tenant.start('order', { order: { total: 1 } }));
  const backtest = async (key, definition) =>
    (await tenant.rest(`POST /api/pipelines/${key}/backtest`, { definition })).body;
  expect(await backtest('order', calling('shared'))).toMatchObject({
    total: 1,
    changed: 0,
    undecided: 0,
  });

  const draft = rules(50);
  draft.config.rules.pop();
  expect((await backtest('shared', chain(draft))).examples).toMatchObject([
    { differences: ['violations'] },
    { differences: ['violations'] },
  ]);
});
