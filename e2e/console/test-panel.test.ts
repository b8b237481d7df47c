import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, card, expectToSee, field } from './gestures';

const { stack, partner } = usePartner();
const browser = useBrowser();

test('two requests that share an id each have an entry, and only the ticked one is sent', async () => {
  const tenant = await Tenant.create(stack);
  const [outer, inner] = [partner.route(), partner.route()];
  const loop = { ...nodes.forEach(chain(nodes.post(inner.url))), name: 'Lines' };
  const { key } = await tenant.save(chain(nodes.set('items', [1]), nodes.post(outer.url), loop));
  const page = await browser.open(tenant, `/pipelines/${key}?panel=test`);
  await page.getByText('Nothing is sent. Choose the replies').click();
  const boxes = field(page, 'Really send this request');
  expect(await boxes.count()).toBe(2);

  async function sentAfterTest() {
    const answered = page.waitForResponse(/TestPipeline/);
    await button(page, 'Run test').click();
    await answered;
    return [outer, inner].map(({ received }) => received.splice(0).length);
  }
  expect(await sentAfterTest()).toEqual([0, 0]);
  await boxes.first().check();
  expect(await sentAfterTest()).toEqual([1, 0]);
  await boxes.first().uncheck();
  await field(
    page.getByRole('group', { name: 'post, in Lines' }),
    'Really send this request',
  ).check();
  expect(await sentAfterTest()).toEqual([0, 1]);
});

test('the copy of a loop has ids of its own inside', async () => {
  const tenant = await Tenant.create(stack);
  const loop = { ...nodes.forEach(chain(nodes.post(partner.route().url))), name: 'Lines' };
  const { key } = await tenant.save(chain({ id: 'start', type: 'start' }, loop));
  const page = await browser.open(tenant, `/pipelines/${key}`);
  await card(page, 'Lines').locator('strong').click();
  await button(page, 'Duplicate').click();
  await button(page, 'Save').click();
  await expectToSee(page, 'Nothing leads to "Lines (copy)"');
  await button(page, 'Save anyway').click();
  await expectToSee(page, /^Saved(?: as version|\.)/);
  await eventually(async () => {
    const { definition } = (await tenant.rest(`GET /api/pipelines/${key}`)).body;
    const inside = definition.nodes.slice(1).map(({ config }) => config.definition.nodes[0].id);
    expect(inside).toEqual(['post', 'post-2']);
  });
});

test('a new endpoint for Meta takes a verify token', async () => {
  const tenant = await Tenant.create(stack);
  const page = await browser.open(tenant, '/operations/webhooks');
  await button(page, 'New endpoint').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Key').fill('whatsapp');
  await dialog.getByLabel('Scheme').selectOption('meta');
  await dialog.getByLabel('Verify token').fill('open-sesame');
  await button(dialog, 'Save').click();
  const url = await dialog.getByRole('group', { name: 'URL' }).locator('code').innerText();
  const query = 'hub.mode=subscribe&hub.verify_token=open-sesame&hub.challenge=123';
  expect(await (await fetch(`${url}?${query}`)).text()).toBe('123');
});
