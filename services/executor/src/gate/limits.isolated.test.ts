import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const env = {
  PENSTOCK_MAX_PAYLOAD_BYTES: '16KiB',
  PENSTOCK_MAX_DEPTH: '16',
  PENSTOCK_MAX_NODES: '3',
  PENSTOCK_MAX_STEPS: '2',
  PENSTOCK_RATE_LIMIT: '20',
};
const stack = useStack({ env });

const nested = (depth) => `{"a":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;

test('the limits are configurable', async () => {
  const limited = await Tenant.create(stack);
  const line = (length) =>
    chain(...Array.from({ length }, (_, index) => nodes.set('a', 1, `n${index}`)));

  expect((await limited.gate('t', { a: 'x'.repeat(20_000) })).text).toContain(
    'limit of 16384 bytes',
  );
  expect((await limited.gate('t', JSON.parse(nested(17)))).text).toContain('limit of 16 levels');
  await expect(limited.save(line(4))).rejects.toThrow('limit of 3');
  expect((await limited.run(line(3))).errorClass).toBe('step_budget');
  await eventually(async () => {
    const answers = await Promise.all(Array.from({ length: 50 }, () => limited.gate('t', {})));
    expect(answers.find(({ status }) => status === 429)?.text).toContain(
      'limit of 20 requests a second',
    );
  });
});
