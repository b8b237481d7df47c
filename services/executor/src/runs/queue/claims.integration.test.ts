import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

test("an organization's runs at work are bounded in bytes, and hold up no other's", async () => {
  const [heavy, light] = await Promise.all([Tenant.create(stack), Tenant.create(stack)]);
  const slow = partner.heldRoute();
  const { key } = await heavy.save(chain(nodes.post(slow.url)));
  const input = { filler: 'x'.repeat(2 * 1024 * 1024) };
  const ids = [];
  while (ids.length < 5) ids.push(await heavy.start(key, input));

  await eventually(() => expect(slow.received).toHaveLength(3));
  expect((await light.runDurably(chain(nodes.wait(300)))).status).toBe('SUCCEEDED');
  expect(slow.received).toHaveLength(3);

  slow.release();
  for (const id of ids) expect((await heavy.ended(id)).status).toBe('SUCCEEDED');
  expect(slow.received).toHaveLength(5);
});
