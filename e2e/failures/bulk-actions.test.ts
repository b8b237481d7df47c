import { BulkActionService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';
import pLimit from 'p-limit';

const stack = useStack({ split: true });
const RUNS = 1500;

test('a cancellation by filter goes on after kill -9, and starts none of the queued runs', async () => {
  const tenant = await Tenant.create(stack);
  const { id, key } = await tenant.save(chain(nodes.wait(3_600_000)), {
    concurrency: { limit: 300 },
  });
  await pLimit(32).map(Array.from({ length: RUNS }), () => tenant.start(key));
  const count = async (test) =>
    (await stack.sql(`select from executor.runs where pipeline_id = $1 and ${test}`, [id])).length;
  await eventually(async () => expect(await count('invocation_id is not null')).toBe(300));

  const request = { action: 'cancel', filter: { pipeline: key } };
  const { bulkAction } = await tenant.client(BulkActionService).startBulkAction(request);
  await stack.kill(['runner']);
  expect(await count(`status = 'CANCELLED'`)).toBeLessThan(RUNS);
  await stack.revive('runner');

  await eventually(async () =>
    expect((await tenant.command(`run progress ${bulkAction.id}`)).stdout).toBe(
      `Cancelled ${RUNS} runs.\n`,
    ),
  );
  expect([await count(`status = 'CANCELLED'`), await count('started_at is not null')]).toEqual([
    RUNS,
    300,
  ]);
});
