import { scenario, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, expectText } from './gestures';

const stack = useStack({
  features: scenario(
    'close-month',
    'run: sdk.withInputSchema.workflow(z.object({ note: z.string() }), async (ctx, input) => input)',
    { kind: 'workflow' },
  ),
});
const browser = useBrowser();

test('a workflow id that has been used says so, and the form keeps its input for another id', async () => {
  const tenant = Tenant.demo(stack);
  const first = await tenant.start('close-month', { note: 'First' }, { targetKey: 'june' });
  await tenant.ended(first);

  const page = await browser.open(tenant, '/pipelines/close-month/start');
  await page.getByLabel('Workflow id').fill('june');
  await page.getByRole('textbox', { name: 'Note' }).fill('Second');
  await button(page, 'Start run').click();
  const alert = page.getByRole('alert').filter({ hasText: 'already run' });
  await expectText(alert, /This id has already run with other input, so nothing was started/);
  expect(await alert.getByRole('link').getAttribute('href')).toContain(`/runs/${first}`);
  expect(await browser.barriersOn(page)).toEqual([]);

  await page.getByLabel('Workflow id').fill('july');
  await alert.waitFor({ state: 'hidden' });
  await button(page, 'Start run').click();
  await page.waitForURL(/\/runs\//);
  const second = await tenant.ended(page.url().match(/\/runs\/([\w-]+)/)[1]);
  expect(second).toMatchObject({ targetKey: 'july', output: { note: 'Second' } });
});
