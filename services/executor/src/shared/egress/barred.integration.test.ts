import { chain, nodes, startFakeServer, Tenant, useParts, useStack } from '@penstock/test-harness';

const keep = useParts();
const stack = useStack();

test('allowing the address that Restate is on does not open Restate to a graph', async () => {
  const tenant = await Tenant.create(stack);
  const { url } = keep(await startFakeServer());
  expect((await tenant.run(chain(nodes.request(url)))).status).toBe('SUCCEEDED');

  const { adminUrl, ingressUrl } = stack.dev.restate;
  for (const barred of [adminUrl, ingressUrl.replace('127.0.0.1', 'localhost')]) {
    const definition = chain(nodes.request(`${barred}/health`));
    const denied = {
      errorClass: 'egress_denied',
      reasons: [expect.stringContaining('is Restate')],
    };
    expect(await tenant.run(definition)).toMatchObject(denied);
    expect(await tenant.runDurably(definition)).toMatchObject(denied);
  }
});
