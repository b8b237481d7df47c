import { chain, scenario, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, confirm, expectText, field } from './gestures';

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

test("a graph's run and its schedule each get their input from a form", async () => {
  const owner = await Tenant.create(stack);
  const conditions = { field: 'order.total', op: 'gte', value: 50 };
  await owner.save(chain({ id: 'check', type: 'validate', config: { conditions } }), {
    key: 'orders',
  });
  const page = await browser.open(owner, '/pipelines/orders/start');
  await field(page, 'total').fill('60');
  await button(page, 'Start run').click();
  await page.waitForURL('**/runs/*');
  const run = await owner.ended(page.url().split('/').at(-1));
  expect(run).toMatchObject({ status: 'SUCCEEDED', input: { order: { total: 60 } } });

  await page.goto(`${stack.dev.url}/console/operations/schedules`);
  await button(page, 'New schedule').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel(/^Key/).fill('leap');
  await dialog.getByLabel(/^Pipeline/).selectOption({ label: 'orders' });
  await dialog.getByLabel(/^When/).fill('0 3 29 2 *');
  await field(dialog, 'total').fill('70');
  await dialog.getByLabel('Write the input as JSON').check();
  expect(JSON.parse(await field(dialog, 'Input').inputValue())).toEqual({ order: { total: 70 } });
  await field(dialog, 'Input').fill('{"order": ');
  await dialog.getByRole('checkbox', { name: 'Write the input as JSON', disabled: true }).waitFor();
  await field(dialog, 'Input').fill('{"order": {"total": 70}}');
  await dialog.getByLabel('Write the input as JSON').uncheck();
  await confirm(page, 'Save');
  await button(page, 'Edit').click();
  expect(await field(dialog, 'total').inputValue()).toBe('70');
});
