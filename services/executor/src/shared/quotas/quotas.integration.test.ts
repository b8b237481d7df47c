import { DeadLetterService, DurableRunService } from '@penstock/api';
import { chain, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { partner, stack } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

/** Saves a gate, and gives a function that says how it answers. */
async function gateOf(...line) {
  const saved = await tenant.save(chain(...line));
  const ask = async (input, id) => {
    const subject = id && { type: 'order', id };
    return (
      (await tenant.gate(saved.trigger, { customer: 'c', ...input }, { subject })).body
        .errorClass ?? 'passed'
    );
  };
  return Object.assign(ask, saved);
}

/** Moves what this organization has taken into the past. */
const age = (interval) =>
  stack.sql(
    `update executor.quota_uses set expires_at = expires_at - $2::interval
     where count_id in (select id from executor.quota_counts where organization_id = $1)`,
    [tenant.organization.id, interval],
  );

const byTotal = nodes.quota({ max: 100, amount: { from: 'total' } });

test('it rejects with its code, and counts apart for each key and organization', async () => {
  const quota = nodes.quota({ max: 1, code: 'SLOW_DOWN', message: '{{customer}} must wait' });
  const ask = await gateOf(quota);
  expect([await ask(), await ask({ customer: 'd' }), await ask({ customer: ' ' })]).toEqual([
    'passed',
    'passed',
    'missing_value',
  ]);
  expect(await tenant.run(chain(quota), { customer: 'c' })).toMatchObject({
    errorClass: 'rejected',
    violations: [{ code: 'SLOW_DOWN', field: null, message: 'c must wait', severity: 'error' }],
    steps: [{ output: { used: 1, max: 1, allowed: false } }],
  });
  expect((await (await Tenant.create(stack)).run(chain(quota), { customer: 'c' })).status).toBe(
    'SUCCEEDED',
  );
});

test('the window slides, and amounts are exact', async () => {
  const ask = await gateOf(nodes.quota({ max: 0.3, amount: { formula: 'total / 10' } }));
  await ask({ total: 1 });
  await age('40 minutes');
  expect([await ask({ total: 2 }), await ask({ total: 0.001 }), await ask({ total: -1 })]).toEqual([
    'passed',
    'rejected',
    'invalid_value',
  ]);
  await age('21 minutes');
  expect([await ask({ total: 2 }), await ask({ total: 1 })]).toEqual(['rejected', 'passed']);
});

test('a subject counts once, by the most that it has asked for', async () => {
  const ask = await gateOf(byTotal);
  const answers = [];
  for (const [total, id] of [
    [60, 'a'],
    [60, 'a'],
    [101, 'a'],
    [90, 'a'],
    [1, 'a'],
    [11, 'b'],
    [10, 'b'],
    [90, 'a'],
  ]) {
    answers.push(await ask({ total }, id));
  }
  expect(answers).toEqual([
    'passed',
    'passed',
    'rejected',
    'passed',
    'passed',
    'rejected',
    'passed',
    'passed',
  ]);
});

test('each take of a loop counts, also for one subject', async () => {
  const ask = await gateOf(nodes.forEach(chain(nodes.quota({ max: 3 }))));
  expect([
    await ask({ items: [1, 1] }, 'a'),
    await ask({ items: [1, 1] }, 'b'),
    await ask({ items: [1] }, 'b'),
  ]).toEqual(['passed', 'rejected', 'passed']);
});

test('a run that fails gives back what it took, and not what its retry holds', async () => {
  const held = partner.heldRoute();
  const slow = await gateOf(byTotal, nodes.request(held.url), nodes.atLeast(1000));
  const ask = await gateOf(byTotal);
  const failing = slow({ total: 100 }, 'a');
  await expect.poll(() => held.received.length, { timeout: 30_000 }).toBe(1);
  expect([await ask({ total: 1 }, 'b'), await ask({ total: 70 }, 'a')]).toEqual([
    'rejected',
    'passed',
  ]);
  held.release();
  expect([await failing, await ask({ total: 31 }, 'b'), await ask({ total: 30 }, 'b')]).toEqual([
    'rejected',
    'rejected',
    'passed',
  ]);
});

test('a large call, which a thread answers, takes and gives back too', async () => {
  const ask = await gateOf(byTotal, nodes.atLeast(70));
  const padding = 'x'.repeat(500_000);
  expect([
    await ask({ total: 60, padding }),
    await ask({ total: 80, padding }),
    await ask({ total: 80 }),
  ]).toEqual(['rejected', 'passed', 'rejected']);
});

test('a durable run takes once, gives back if it is cancelled or fails, and takes again in a replay', async () => {
  const ask = await gateOf(nodes.quota({ max: 1 }), nodes.atLeast(1000));
  const isTaken = async () =>
    (await tenant.gate(ask.trigger, { customer: 'c' })).body.steps.length === 1;
  const waiting = await tenant.save(
    chain(nodes.quota({ max: 1 }), nodes.wait(1), nodes.wait(600_000, 'long')),
  );
  const id = await tenant.start(waiting.key, { customer: 'c' });
  await tenant.until(id, ({ steps }) => steps.length === 3);
  expect(await isTaken()).toBe(true);
  await tenant.client(DurableRunService).cancelRun({ id });
  await tenant.ended(id);
  expect(await isTaken()).toBe(false);

  const erp = partner.route((_, call) => ({ status: call === 1 ? 400 : 200 }));
  const { type } = await tenant.listen(chain(nodes.quota({ max: 1 }), nodes.post(erp.url)));
  const failed = await tenant.ended(await tenant.publish(type, { customer: 'c' }));
  expect([failed.errorClass, await isTaken()]).toEqual(['http', false]);
  await tenant.client(DeadLetterService).replayDeadLetters({ runIds: [failed.id] });
  await tenant.until(failed.id, ({ reruns }) => reruns[0]?.status === 'SUCCEEDED');
  expect(await isTaken()).toBe(true);
});

test('tests and backtests take nothing, and a backtest answers as the quota did', async () => {
  const definition = chain(nodes.quota({ max: 2 }));
  const { id, trigger } = await tenant.save(definition);
  const input = { customer: 'c' };
  for (let call = 0; call < 3; call++) {
    expect((await tenant.rest(`POST /api/pipelines/${id}/test`, { input })).body.status).toBe(
      'SUCCEEDED',
    );
  }
  const statuses = [];
  for (let call = 0; call < 3; call++) {
    statuses.push((await tenant.recorded((await tenant.gate(trigger, input)).body.id)).body.status);
    expect(
      (await tenant.rest(`POST /api/pipelines/${id}/backtest`, { definition })).body,
    ).toMatchObject({ changed: 0, undecided: 0 });
  }
  expect(statuses).toEqual(['SUCCEEDED', 'SUCCEEDED', 'FAILED']);
});

test('neither a retry nor a larger one that fails keeps the first take for longer', async () => {
  const [ask, failing] = [await gateOf(byTotal), await gateOf(byTotal, nodes.atLeast(1000))];
  await ask({ total: 90 }, 'a');
  await age('50 minutes');
  expect([
    await ask({ total: 90 }, 'a'),
    await failing({ total: 91 }, 'a'),
    await ask({ total: 11 }, 'b'),
  ]).toEqual(['passed', 'rejected', 'rejected']);
  await age('11 minutes');
  expect([await ask({ total: 100 }, 'b'), await ask({ total: 1 }, 'c')]).toEqual([
    'passed',
    'rejected',
  ]);
});
