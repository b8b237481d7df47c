import { join } from 'node:path';
import { VariableService } from '@penstock/api';
import { ROOT, runCli, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();

test('an order whose stock was released is shipped by a replay from the start', async () => {
  const tenant = await Tenant.create(stack);
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  const replay = async (...flags) => {
    const args = ['dlq', 'replay', '--pipeline', 'ship-order', '--json', ...flags];
    return JSON.parse((await runCli(args, { env })).stdout)[0];
  };
  await runCli(['apply', join(ROOT, 'examples/replays/ship-order.yaml')], { env });
  await tenant.ended(
    await tenant.publish('OrderPaid', {}, { subject: { type: 'order', id: '7' } }),
  );
  await tenant.client(VariableService).setVariable({ name: 'CARRIER', value: 'DHL' });

  expect((await replay()).refusal).toContain('"book-carrier" and then ran "release"');
  await tenant.ended((await replay('--from', 'start')).runId);
  const { statusHistory } = (await tenant.rest('GET /api/subjects/order/7')).body;
  expect(statusHistory.map(({ name }) => name).join()).toBe('Reserved,Released,Reserved,Shipped');
});
