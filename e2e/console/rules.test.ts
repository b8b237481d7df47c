import { join } from 'node:path';
import { eventually, ROOT, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { addStep, button, card, confirm, expectTexts, expectToSee, field } from './gestures';

const stack = useStack();
const browser = useBrowser();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const group = (page, name) => page.getByRole('group', { name, exact: true });
const open = (page, title) => card(page, title).locator('strong').click();

async function save(page) {
  await button(page, 'Save').click();
  await expectToSee(page, /^Saved(?: as version|\.)/);
}

test('a rule with a formula, a table and a quota are built in their forms, and then enforced', async () => {
  const page = await browser.open(tenant, '/');
  await page.getByRole('link', { name: 'New graph' }).click();
  await page.getByPlaceholder('Order checks').fill('Freight');
  await page.getByLabel('Trigger').fill('freight.pre');

  await addStep(page, 'Rules', 'Checks');
  await page.getByLabel(/^Code/).fill('WEIGHT');
  await button(page, 'More ways to compare').click();
  await page.getByRole('menuitem', { name: 'Write a formula instead' }).click();
  await field(page, 'Formula').fill('kg >');
  await expectToSee(page.getByRole('tabpanel'), 'At column 5');
  await field(page, 'Formula').fill('kg > 0');

  await addStep(page, 'Decision table', 'Prices');
  await field(group(page, 'Input 1'), 'Name').fill('kg');
  await field(group(page, 'Input 1'), 'Type').selectOption('number');
  await field(group(page, 'Input 1'), 'Field to copy').fill('kg');
  expect(await field(page, 'If it is missing').innerText()).not.toContain('target');
  await group(page, 'Output 1').getByLabel(/^Name/).fill('price');
  await group(page, 'Output 1')
    .getByRole('combobox', { name: /^Target/ })
    .fill('price');
  await button(page, 'Add row').click();
  const cells = {
    'kg in row 1': '<= 10',
    'price in row 1': '12.50',
    'kg in row 2': '>= 10',
    'price in row 2': '30',
  };
  for (const [label, text] of Object.entries(cells)) {
    await field(page, label).pressSequentially(text);
  }
  await expectToSee(page.getByRole('tabpanel'), 'Two rows overlap');
  await field(page, 'kg in row 1').fill('< 10');

  await addStep(page, 'Quota', 'Pace');
  await page.getByLabel(/^Name of the quota/).fill('quotes');
  await page.getByRole('tabpanel').getByLabel(/^Key/).fill('all');
  for (const [from, label] of [
    ['start', 'Checks'],
    ['Checks', 'Prices'],
    ['Prices', 'Pace'],
  ]) {
    await open(page, from);
    await field(page, 'After success').selectOption({ label });
  }
  await save(page);

  const ask = async (kg) => (await tenant.gate('freight.pre', { kg })).body;
  expect([
    (await ask(9)).output.price,
    (await ask(10)).output.price,
    (await ask(0)).violations[0].code,
  ]).toEqual([12.5, 30, 'WEIGHT']);
});

test("the example's branches are opened and edited, and a changed cell shows among its versions", async () => {
  await tenant.command(['apply', join(ROOT, 'examples/checkout/config')]);
  const { id } = (await tenant.rest('GET /api/pipelines/checkout')).body;
  const page = await browser.open(tenant, `/pipelines/${id}`);

  await open(page, 'freight');
  await field(page, 'freight in row 1').fill('13');
  await open(page, 'ask');
  await button(page, 'Add branch').click();
  await group(page, 'Branch 3').getByLabel(/^Name/).fill('third');
  await button(page, 'Open the branch credit').click();
  await open(page, 'erp');
  await page.getByLabel(/^Method/).fill('erp.v2.Credit/GetLimit');
  await field(page, 'Branch').selectOption({ label: 'fraud' });
  await expectTexts(page.locator('.card strong'), ['risk']);
  await save(page);

  const { definition, version } = (await tenant.rest('GET /api/pipelines/checkout')).body;
  const [credit, , third] = definition.nodes[1].config.branches;
  expect([version, credit.definition.nodes[0].config.method, third.name]).toEqual([
    2,
    'erp.v2.Credit/GetLimit',
    'third',
  ]);

  await page.getByText('Versions', { exact: true }).click();
  await eventually(async () =>
    expect(await page.getByRole('list', { name: 'Changes' }).innerText()).toMatch(
      /row 1 \(state SP\|RJ\|MG\|ES, weight < 10, tier standard\), freight\s+"12.5" "13"/,
    ),
  );
});

test('a measure, a gRPC call, a quota that depends on the run and the fields of an approval need no JSON', async () => {
  await tenant.command(['apply', join(ROOT, 'examples/checkout/config')]);
  const page = await browser.open(tenant, '/new-pipeline');
  await page.getByPlaceholder('Order checks').fill('Refunds');
  await page.getByLabel('Trigger').fill('event.RefundAsked');
  const panel = page.getByRole('tabpanel');
  async function addOption(name) {
    await button(panel, 'Add option').first().click();
    await page.getByRole('menuitem', { name, exact: true }).click();
  }

  await addStep(page, 'Record measure', 'Count it');
  await panel.getByLabel(/^Name of the measure/).fill('refunded');
  await addOption('Formula');
  await field(panel, 'Formula').fill('amount * 2');

  await addStep(page, 'gRPC request', 'Ask the ERP');
  await panel
    .getByLabel(/^Connection/)
    .first()
    .fill('erp');
  await panel
    .getByLabel(/^Method/)
    .first()
    .fill('erp.v1.Credit/GetLimit');

  await addStep(page, 'Quota', 'Pace');
  await panel.getByLabel(/^Name of the quota/).fill('refunds');
  await panel.getByLabel(/^Key/).fill('all');
  await field(panel, 'Kind of max').selectOption({ label: 'Worked out for each run' });
  await field(panel, 'Field to copy').first().fill('limit');

  await addStep(page, 'Approval', 'Sign off');
  await panel.getByLabel(/^Title/).fill('How much?');
  await addOption('Response schema');
  await button(panel, 'Add field').click();
  await field(group(panel, 'Field 1'), 'Name').fill('amount');
  await field(group(panel, 'Field 1'), 'Kind').selectOption({ label: 'Number' });
  await button(panel, 'Add field').click();
  await field(group(panel, 'Field 2'), 'Name').selectText();
  await page.keyboard.type('2nd');
  expect(await browser.barriersOn(page)).toEqual([]);
  await button(panel, 'Duplicate').click();
  await card(page, 'Sign off (copy)').waitFor();

  await button(page, 'Save').click();
  await confirm(page, 'Save anyway');
  await expectToSee(page, 'Saved as version 1.');
  const responseSchema = {
    type: 'object',
    properties: { amount: { type: 'number' }, '2nd': { type: 'string' } },
    required: ['amount', '2nd'],
  };
  const { definition } = (await tenant.rest('GET /api/pipelines/refunds')).body;
  expect(definition.nodes.slice(1, 5).map(({ config }) => config)).toEqual([
    { name: 'refunded', formula: 'amount * 2' },
    { connection: 'erp', method: 'erp.v1.Credit/GetLimit' },
    { name: 'refunds', key: 'all', max: { from: 'limit' }, window: '1h' },
    { title: 'How much?', responseSchema },
  ]);
});
