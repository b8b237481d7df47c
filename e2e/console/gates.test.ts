import { VariableService } from '@penstock/api';
import { chain, nodes, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { addStep, button, card, confirm, dragEdge, expectToSee, field } from './gestures';

const stack = useStack({ own: true });
const browser = useBrowser();

const stored = async (tenant, key) => (await tenant.rest(`GET /api/pipelines/${key}`)).body;

test("a gate's editor refuses a durable-only step, until the graph is no gate", async () => {
  const tenant = await Tenant.create(stack);
  const page = await browser.open(tenant, '/');
  await page.getByRole('link', { name: 'New graph' }).click();
  await page.getByPlaceholder('Order checks').fill('Cart');
  await page.getByLabel('Trigger').fill('cart.pre');
  const gate = page.getByRole('checkbox', { name: 'Gate' });
  expect(await gate.isChecked()).toBe(true);

  await addStep(page, 'Approval', 'Ask');
  await page.getByRole('tabpanel').getByLabel('Title').fill('Well?');
  await page.getByRole('button', { name: 'Fit View' }).click();
  await dragEdge(page, 'start', 'success', 'Ask');
  await button(page, '1 fault').click();
  await expectToSee(page, 'This pipeline is a gate');
  await page.keyboard.press('Escape');
  expect(await button(page, 'Save').isDisabled()).toBe(true);
  await gate.uncheck();
  await button(page, 'Save').click();
  await expectToSee(page, /^Saved(?: as version|\.)/);
  expect((await stored(tenant, 'cart')).gate).toBe(false);

  await button(page, 'Settings').click();
  await page.getByRole('dialog').getByRole('checkbox', { name: 'Gate' }).check();
  await confirm(page, 'Save');
  await expectToSee(page.getByRole('dialog'), 'This pipeline is a gate');
});

test('the editor offers variables and ifMissing, keeps gate, and shows the warnings of a save', async () => {
  const tenant = await Tenant.create(stack);
  await tenant.client(VariableService).setVariable({ name: 'FREIGHT', value: '9' });
  const set = [{ target: 'freight', from: 'row.freight', ifMissing: 'keep' }];
  const copy = { id: 'copy', name: 'Freight', type: 'transform', config: { set } };
  const definition = chain({ ...nodes.atLeast(1), onError: 'continue' }, copy);
  await tenant.rest('POST /api/pipelines', { key: 'g', trigger: 'check', gate: true, definition });
  const page = await browser.open(tenant, '/pipelines/g');

  await card(page, 'Freight').locator('strong').click();
  await field(page, 'Field to copy').first().fill('$');
  await page.getByRole('option', { name: '$vars.FREIGHT' }).click();
  expect(await field(page, 'If it is missing').inputValue()).toBe('keep');
  await field(page, 'If it is missing').selectOption('fail');
  await button(page, 'Save').click();
  await expectToSee(page, 'a run passes even if it breaks this rule');

  const saved = await stored(tenant, 'g');
  expect(saved.gate).toBe(true);
  expect(saved.definition.nodes[1].config.set).toEqual([
    { target: 'freight', from: '$vars.FREIGHT', ifMissing: 'fail' },
  ]);
});
