import { WebhookService } from '@penstock/api';
import { chain, eventually, nodes, Office, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { Webhook } from 'standardwebhooks';
import { button, card, confirm, expectText, expectToSee, field } from './gestures';

const world = usePeople();
const browser = useBrowser();
let office;
let tenant;
beforeEach(async () => {
  office = await Office.create(world);
  ({ tenant } = office);
});

const details = (page) => page.getByRole('region', { name: 'Details' });
const step = (page, name) => page.getByRole('treeitem', { name: new RegExp(`^${name}`) }).last();

test('a retrying step shows its next attempt and its limit, and a paused run who paused it', async () => {
  const erp = world.partner.route(() => ({ status: 500 }));
  const retry = { maxAttempts: 8, initialMs: 60_000, maxMs: 60_000 };
  const { key } = await tenant.save(chain({ ...nodes.post(erp.url), retry }));
  const page = await browser.open(tenant, `/runs/${await tenant.start(key)}`);
  await step(page, 'post').click();
  await expectText(details(page), /1 of at most 8\s+Next attempt/);
  await button(page, 'Pause').click();
  await expectText(details(page), /Paused[^]*Once it is resumed/);
  await step(page, key).click();
  await expectText(details(page), /Paused by\s+API key/);
});

test("a link to a child's step opens that step", async () => {
  await tenant.save(chain({ ...nodes.set('x', 1), name: 'Mark it' }), { key: 'callee' });
  await tenant.save(chain(nodes.child('callee')), { key: 'caller' });
  const { id } = await tenant.ended(await tenant.start('caller'));
  const page = await browser.open(tenant, `/runs/${id}`);
  await step(page, 'callee').click();
  await expectText(page.locator('[role=treeitem][aria-selected=true]'), 'callee');
  await page.getByRole('tree').press('ArrowRight');
  await step(page, 'Mark it').click();
  await expectText(details(page).getByRole('heading').first(), 'Mark it');
  await page.reload();
  await expectText(details(page).getByRole('heading').first(), 'Mark it');
});

test('an endpoint shows its trigger, and a delivery what it started, even after a deletion', async () => {
  const { webhook, secret } = await tenant
    .client(WebhookService)
    .createWebhook({ webhook: { key: 'erp', scheme: 'token', eventType: 'Invoiced' } });
  await tenant.save(chain(nodes.set('x', 1)), { key: 'invoices', trigger: 'event.Invoiced' });
  const headers = { authorization: `Bearer ${secret}` };
  const { body } = await tenant.rest(`POST /api/hooks/${webhook.id}`, {}, headers);
  await tenant.ended(await tenant.runOfEvent(body.id));

  const page = await browser.open(tenant, '/pipelines/invoices');
  await card(page, 'set').click();
  await field(page, 'Value').fill('2');
  await page
    .getByRole('banner')
    .or(page.getByRole('main'))
    .getByRole('button', { name: 'Delete', exact: true })
    .first()
    .click();
  await confirm(page, 'Delete');
  await page.waitForURL('**/pipelines');
  await page.goto(`${world.stack.dev.url}/console/operations/webhooks`);
  await expectToSee(page, 'event.Invoiced');
  await expectText(page.getByRole('main').getByRole('table').last(), /invoices|Succeeded/);
  expect(await page.getByText('No pipeline had its trigger').count()).toBe(0);
});

test("a channel's new URL keeps its secret, and requests that then reach nobody are listed", async () => {
  const [first, second] = [world.partner.route(), world.partner.route()];
  const { secret } = await office.channels.setChannel({
    channel: { name: 'hook', kind: 'webhook', url: first.url },
  });
  await office.channels.setStatusSurface({
    status: { surface: { kind: 'webhook', endpoint: 'hook' } },
  });
  const page = await browser.open(tenant, '/settings/channels');
  await page
    .getByRole('row', { name: /^hook/ })
    .getByRole('button', { name: /^(?:Edit|Replace)/ })
    .click();
  await page.getByRole('dialog').getByLabel('URL').fill(second.url);
  await confirm(page, 'Save');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  const id = await office.open({ title: 'Heard' });
  const { body, headers } = await eventually(() => {
    expect(second.received).toHaveLength(1);
    return second.received[0];
  });
  expect(new Webhook(secret).verify(body, headers).data.url).toContain(`/console/inbox/${id}`);

  await button(page, 'Delete').click();
  await expectToSee(page.getByRole('dialog'), 'The status surface uses it');
  await confirm(page, 'Delete');
  await page.getByRole('row', { name: /^hook/ }).waitFor({ state: 'detached' });
  await office.open({ title: 'Unheard' });
  await page.goto(`${world.stack.dev.url}/console/operations/messages`);
  await expectText(page.getByRole('row', { name: /Unheard/ }), /Unrouted/);
});
