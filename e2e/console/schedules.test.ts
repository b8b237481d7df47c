import { ScheduleService } from '@penstock/api';
import { EVERY_SECOND, scenario, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { expectText } from './gestures';

const stack = useStack();
const browser = useBrowser();

test("a schedule that could never start is refused, and the list shows a last run's status", async () => {
  const tenant = await Tenant.create(stack);
  const features = stack.features({
    ...scenario(
      'close-month',
      'run: sdk.withInputSchema.service(z.object({ note: z.string() }), async (ctx, input) => input)',
    ),
    ...scenario('counter', 'run: async () => 1', { kind: 'object' }),
  });
  await stack.addWorker(tenant, features).serving();
  const create = (pipeline, input) =>
    tenant.client(ScheduleService).createSchedule({
      schedule: { key: 'tick', pipeline, cron: EVERY_SECOND, inputJson: JSON.stringify(input) },
    });
  await expect(create('close-month', { note: 1 })).rejects.toThrow('This must be text.');
  await expect(create('counter', {})).rejects.toThrow('needs a pipeline.targetKey');

  await create('close-month', { note: 'January' });
  const page = await browser.open(tenant, '/operations/schedules');
  await expectText(page.getByRole('row').last(), /Succeeded/);
});
