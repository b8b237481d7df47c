import { reservePort } from '@penstock/local-stack';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { partner, stack } = usePartner({ split: true });

test('a quota of 5 lets exactly 5 through, of 200 calls that race on two replicas', async () => {
  const port = await reservePort();
  const second = `http://127.0.0.1:${port}`;
  const replica = stack.serve(['executor', '--role', 'gate'], { PENSTOCK_PORT: String(port) });
  await replica.ready(async () => (await fetch(`${second}/readyz`)).ok);
  const tenant = await Tenant.create(stack);
  const { trigger } = await tenant.save(chain(nodes.quota()));
  const ask = async (url, customer) => {
    const headers = {
      authorization: `Bearer ${tenant.apiKey}`,
      'content-type': 'application/json',
    };
    const body = JSON.stringify({ input: { customer } });
    const answer = await fetch(`${url}/api/triggers/${trigger}`, { method: 'POST', headers, body });
    await answer.arrayBuffer();
    return answer.status;
  };
  await eventually(async () => expect(await ask(second, 'first')).toBe(200));

  const statuses = await Promise.all(
    Array.from({ length: 200 }, (_, index) => ask(index % 2 ? second : stack.dev.url, 'racing')),
  );
  expect([200, 422].map((wanted) => statuses.filter((status) => status === wanted).length)).toEqual(
    [5, 195],
  );
  await replica.close();
});

test('while Postgres is away only a gate with a quota is unavailable, and what failed meanwhile is given back', async () => {
  const tenant = await Tenant.create(stack);
  const held = partner.heldRoute();
  const quota = nodes.quota({ max: 1 });
  const [plain, lenient, failing] = await Promise.all([
    tenant.save(chain(nodes.set('a', 1))),
    tenant.save(chain({ ...quota, onError: 'continue' })),
    tenant.save(chain(quota, nodes.request(held.url, { timeoutMs: 30_000 }), nodes.atLeast(1))),
  ]);
  const ask = ({ trigger }, customer = 'other') => tenant.gate(trigger, { customer });
  await Promise.all([ask(plain), ask(lenient)]);
  const failed = ask(failing, 'c');
  await eventually(() => expect(held.received).toHaveLength(1));

  await stack.kill(['postgres']);
  held.release();
  expect([await failed, await ask(plain), await ask(lenient)].map(({ status }) => status)).toEqual([
    422, 200, 503,
  ]);
  await stack.revive('postgres');
  await eventually(async () =>
    expect((await ask(lenient, 'c')).body.steps[0].status).toBe('SUCCEEDED'),
  );
});
