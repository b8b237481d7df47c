import { chain, nodes, Office, Tenant, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import {
  button,
  card,
  choice,
  expectText,
  expectTexts,
  expectToSee,
  field,
  tabTo,
} from './gestures';
import { request } from './phone';

// These tests neither click nor call focus(), so each control has to be within reach of the Tab key.

const world = usePeople();
const browser = useBrowser();

const BACK = 'Shift+Tab';

async function press(locator, key = 'Enter', way = 'Tab') {
  await tabTo(locator, way);
  await locator.page().keyboard.press(key);
}

async function type(locator, text, way = 'Tab') {
  await press(locator, 'ControlOrMeta+a', way);
  await locator.page().keyboard.type(text);
}

test('a graph is changed, extended, tested and saved by keyboard alone', async () => {
  const tenant = await Tenant.create(world.stack);
  await tenant.save(chain(nodes.atLeast(50), nodes.set('old', 1, 'old')), { key: 'orders' });
  const page = await browser.open(tenant, '/pipelines/orders');
  const node = (title) => page.locator('.react-flow__node').filter({ has: card(page, title) });

  await press(node('old'));
  await page.keyboard.press('Delete');
  await expectTexts(page.locator('.card strong'), ['minimum']);
  await press(choice(page, 'Transform'));
  await type(field(page, 'Field to set').first(), 'tier');
  await type(field(page, 'Value'), 'gold');

  await press(node('minimum'), 'Enter', BACK);
  await type(field(page, 'Value'), '100');
  await press(field(page, 'After success'), 't');

  await press(page.getByRole('tab', { name: 'Step', exact: true }), 'ArrowRight', BACK);
  await type(field(page, 'total'), '120');
  await press(button(page, 'Run test'));
  await expectText(page.getByRole('region', { name: 'Result' }), /Succeeded[^]*"tier": "gold"/);
  await page.keyboard.press('ControlOrMeta+s');
  await expectToSee(page, 'Saved as version 2.');

  expect((await tenant.gate('orders', { total: 60 })).status).toBe(422);
  expect((await tenant.gate('orders', { total: 100 })).body.output).toEqual({
    total: 100,
    tier: 'gold',
  });
});

test('a form, a question and a new request are answered by keyboard alone', async () => {
  const office = await Office.create(world);
  const me = await office.hire('Me');
  const properties = { amount: { type: 'number' }, rush: { type: 'boolean' } };
  const question = await office.open({ kind: 'question', title: 'Carrier' });
  const refund = await office.open({
    title: 'Refund',
    schemaJson: JSON.stringify({ type: 'object', required: ['amount'], properties }),
  });
  const page = await browser.open(me.signedIn, '/inbox');

  // A refusal takes the focus to its field.
  await press(button(page, 'Approve'));
  await page.getByLabel('Amount').and(page.locator(':focus')).waitFor();
  await page.keyboard.type('12.5');
  await press(page.getByLabel('Rush'), 'Space');
  await press(button(page, 'Approve'));
  await expectText(request(page, 'Refund'), 'Approved by Me');

  await type(field(page, 'Your answer'), 'By rail');
  await press(button(page, 'Send'));
  await expectText(request(page, 'Carrier'), 'Answered by Me');

  const late = await office.open({ title: 'Late' });
  await press(button(page, '1 new'), 'Enter', BACK);
  await press(button(page, 'Deny'));
  await expectText(request(page, 'Late'), 'Denied by Me');

  expect(await Promise.all([refund, question, late].map((id) => office.read(id)))).toMatchObject([
    { answer: { dataJson: '{"amount":12.5,"rush":true}' }, votes: [{ channel: 'console' }] },
    { answer: { text: 'By rail' } },
    { answer: { actionId: 'deny' } },
  ]);
});
