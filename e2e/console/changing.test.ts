import { readFileSync } from 'node:fs';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, card, confirm, expectText, expectTexts, expectToSee, field } from './gestures';

const stack = useStack();
const browser = useBrowser();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const stored = async (key) => (await tenant.rest(`GET /api/pipelines/${key}`)).body;
const tab = (page, name) => page.getByRole('tab', { name }).click();

test.each([
  ['Order checks', 'order-checks'],
  ['Freight', 'freight'],
  ['Refund approval', 'refund-approval'],
])('a new organization starts from the example %s, whose test passes', async (name, key) => {
  const page = await browser.open(tenant, '/pipelines');
  await page.getByRole('link', { name: new RegExp(`^${name}`) }).click();
  await tab(page, 'Saved tests');
  await expectToSee(page, '1 of 1 test passes');
  await button(page, 'Save').click();
  await page.waitForURL(`**/pipelines/${key}*`);
  expect((await stored(key)).tests).toHaveLength(1);
});

test('a run is saved as a test, which then fails on a draft that changes its outcome', async () => {
  await tenant.save(chain(nodes.atLeast(50), nodes.set('x', 1)), { key: 'orders' });
  const { id } = (await tenant.gate('orders', { total: 60 })).body;
  await tenant.recorded(id);
  const page = await browser.open(tenant, `/runs/${id}`);
  await button(page, 'Save as test').click();
  await page.getByLabel('Name of the test').fill('Sixty is enough');
  await confirm(page, 'Add the test');
  await eventually(async () =>
    expect((await stored('orders')).tests).toMatchObject([
      { name: 'Sixty is enough', input: { total: 60 } },
    ]),
  );

  await page.goto(`${stack.dev.url}/console/pipelines/orders`);
  await card(page, 'minimum').click();
  await field(page, 'Value').fill('100');
  await tab(page, 'Saved tests');
  await expectText(page.getByRole('list', { name: 'Saved tests' }), /Sixty is enough\s+Fails/);
  expect(await browser.barriersOn(page)).toEqual([]);
  await expectTexts(page.locator('.card-note'), ['tested', 'not tested']);
  await button(page, 'Expect what came').click();
  await expectToSee(page, '1 of 1 test passes');
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');
});

test('a draft is tried as a candidate, given a share, and promoted', async () => {
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  const saveTheirs = (step, percent) =>
    tenant.rest('PUT /api/pipelines/orders/candidate', { definition: chain(step), percent });
  await saveTheirs({ ...nodes.atLeast(55), name: 'Their minimum' }, 100);
  const canaryRun = (await tenant.gate('orders', { total: 60 })).body.id;
  const page = await browser.open(tenant, '/pipelines/orders');
  await card(page, 'minimum').click();
  await field(page, 'Value').fill('100');
  await button(page, 'Try as a candidate').click();
  await expectText(page.getByRole('dialog'), /Replace candidate 1\?[^]*100% of subjects/);
  expect((await stored('orders')).candidate).toMatchObject({ number: 1, percent: 100 });
  await confirm(page, 'Replace it');
  const panel = page.getByRole('region', { name: 'The candidate' });
  await expectText(panel, /Nobody gets it yet[^]*50 100/);
  const subject = { type: 'order', id: '7' };
  expect((await tenant.gate('orders', { total: 60 }, { subject })).status).toBe(200);
  await expectToSee(panel, 'order:7');
  await tenant.rest('POST /api/measures', { name: 'margin', id: 'first', value: 4, subject });
  await expectToSee(panel, 'Their measures: margin 4');
  expect(await browser.barriersOn(page)).toEqual([]);

  await button(page, 'Set the share').click();
  await saveTheirs(nodes.atLeast(90));
  await expectText(panel, /Candidate 3[^]*50 90/);
  await confirm(page, 'Save');
  await expectToSee(page.getByRole('dialog'), 'Someone has changed the candidate');
  expect((await stored('orders')).candidate.number).toBe(3);
  await confirm(page, 'Cancel');
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  await button(page, 'Set the share').click();
  await page.getByLabel('Percent of subjects').fill('10');
  await confirm(page, 'Save');
  await expectToSee(panel, '10% of subjects really get it');
  await button(panel, 'Promote').click();
  await confirm(page, 'Promote');
  await expectToSee(page, 'Promoted to version 2.');
  expect((await tenant.gate('orders', { total: 60 })).status).toBe(422);

  await page.goto(`${stack.dev.url}/console/runs/${canaryRun}`);
  await expectTexts(page.locator('.fall-title'), ['orders', 'Their minimum']);
  await page.getByText('Graph', { exact: true }).click();
  await expectText(card(page, 'Their minimum'), 'total is at least 55');
  await expectTexts(page.locator('.card[data-tone=good] strong'), ['Their minimum']);
});

test('a formula is completed, marked at its fault, and worked out on the sample', async () => {
  const check = { id: 'check', type: 'validate', config: { conditions: { formula: 'true' } } };
  await tenant.save(chain(check), { key: 'orders' });
  await tenant.recorded((await tenant.gate('orders', { total: 60 })).body.id);
  const page = await browser.open(tenant, '/pipelines/orders');
  await card(page, 'check').click();
  await field(page, 'Formula').clear();
  await page.keyboard.type('tot');
  await page.getByRole('option', { name: /^total/ }).click();
  await field(page, 'Formula').press('End');
  await page.keyboard.type(' > 50');
  await expectToSee(page, 'On the sample: true');
  await page.keyboard.type(' )');
  await expectText(page.locator('mark'), ')');

  await field(page, 'Formula').fill('1 + roun');
  await page.getByRole('option', { name: 'round( a function' }).click();
  expect(await field(page, 'Formula').inputValue()).toBe('1 + round(');
});

test('a table takes pasted cells and a file, marks overlaps and gaps, lights the row that a test hit, and exports no formula', async () => {
  const config = {
    inputs: [{ name: 'kg', type: 'number', from: 'kg' }],
    outputs: [{ name: 'note', type: 'text', target: 'note' }],
    rows: [{ kg: '< 10', note: 'light' }],
  };
  await tenant.save(chain({ id: 'table', type: 'decision-table', config }), { key: 'freight' });
  const page = await browser.open(tenant, '/pipelines/freight');
  await card(page, 'table').click();
  const upload = (text) =>
    field(page, 'CSV file').setInputFiles({
      name: 'rows.csv',
      mimeType: 'text/csv',
      buffer: Buffer.from(text),
    });
  await upload('kg,note\nheavy,x\n');
  await expectToSee(page, 'Nothing was changed.');
  const lines = Array.from({ length: 10_000 }, (_, kg) => `[${kg}..${kg + 1});n${kg}`);
  await upload(`\ufeffkg;note\r\n${lines.join('\r\n')}\r\n`);
  await expectToSee(page, '10,000 rows');
  expect(await page.getByRole('row').count()).toBeLessThan(40);

  await field(page, 'kg in row 1').evaluate((input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    input.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  }, '< 1\t=1+1\r\n[1..2)\ttwo\r\n');
  await eventually(async () => expect(await field(page, 'note in row 2').inputValue()).toBe('two'));
  expect(await browser.barriersOn(page)).toEqual([]);
  // A table this long is checked in a web worker.
  const marked = (tone) => page.locator(`.grid-row[data-tone=${tone}] [role=rowheader]`);
  async function retype(text) {
    await field(page, 'kg in row 3').fill(text);
    await page.keyboard.press('Enter');
  }
  await retype('[2..3.5)');
  await expectTexts(marked('bad'), ['3', '4']);
  await expectToSee(page, 'Two rows overlap');
  expect(await button(page, 'Save').isDisabled()).toBe(true);
  await retype('[2..2.5)');
  await expectTexts(marked('warn'), ['3', '4']);
  await expectToSee(page, 'There is a gap between row 3 and row 4');
  await retype('[2..3)');
  await expectTexts(marked('warn'), []);

  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export CSV' }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toMatch(/,"?'=1\+1/);

  await page.getByRole('tab', { name: 'Test', exact: true }).click();
  await field(page, 'kg').fill('5000.5');
  await button(page, 'Run test').click();
  await expectText(page.getByRole('region', { name: 'Result' }), /Succeeded/);
  await page.getByRole('tab', { name: 'Step', exact: true }).click();
  await expectText(page.locator('.grid-row[aria-current] [role=rowheader]'), /^5001$/);

  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');
  expect((await tenant.gate('freight', { kg: 0.5 })).body.output.note).toBe('=1+1');
});
