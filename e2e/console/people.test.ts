import { ApiKeyService, MemberService, OrganizationService } from '@penstock/api';
import { chain, eventually, nodes, Office, Tenant, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, card, confirm, expectText, expectToSee, field } from './gestures';
import { PHONE, request } from './phone';

const world = usePeople();
const browser = useBrowser();
let office;
beforeEach(async () => {
  office = await Office.create(world);
});

test("a refused form says its fault in the schema's words, and puts the focus there", async () => {
  const zip = {
    type: 'string',
    title: 'Zip',
    pattern: '^\\d{5}$',
    errorMessage: 'Give five digits.',
  };
  const lines = Array.from({ length: 20 }, (_, index) => [`line${index}`, { type: 'string' }]);
  await office.open({
    title: 'Ship it?',
    schemaJson: JSON.stringify({
      type: 'object',
      properties: { zip, ...Object.fromEntries(lines) },
    }),
  });
  const page = await browser.open((await office.hire('Me')).signedIn, '/inbox');
  await page.getByLabel('Zip').fill('12');
  const isZipInView = () =>
    page.getByLabel('Zip').evaluate((input) => {
      const { x, y, width, height } = input.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === input;
    });
  await button(page, 'Approve').scrollIntoViewIfNeeded();
  expect(await isZipInView()).toBe(false);
  await button(page, 'Approve').click();
  await expectToSee(page, 'Give five digits.');
  await page.getByLabel('Zip').and(page.locator(':focus')).waitFor();
  await eventually(async () => expect(await isZipInView()).toBe(true));
  await button(page, 'Deny').press('Enter');
  await expectText(request(page, 'Ship it?'), 'Denied by Me');
  expect(await request(page, 'Ship it?').locator('[data-tone=good]').count()).toBe(0);
});

test('a pattern is explained in words, and an optional group can be emptied again', async () => {
  const invoice = {
    type: 'object',
    required: ['zip'],
    properties: { zip: { type: 'string', pattern: '^\\d{5}$' }, isExempt: { type: 'boolean' } },
  };
  const id = await office.open({
    schemaJson: JSON.stringify({ type: 'object', properties: { invoice } }),
  });
  const page = await browser.open((await office.hire('Me')).signedIn, '/inbox');
  await page.getByLabel('Zip').fill('12');
  await page.getByLabel('Is exempt').check();
  await button(page, 'Approve').click();
  await expectToSee(page, 'This must be 5 digits.');

  await button(page, 'Clear invoice').click();
  expect(await page.getByLabel('Zip').inputValue()).toBe('');
  await button(page, 'Approve').click();
  await expectToSee(page, 'Approved by Me');
  expect((await office.read(id)).answer.dataJson).toBe('{}');
});

test('a change waits until a second person has reviewed its diff in the inbox', async () => {
  const { tenant } = office;
  const author = await office.hire('Author', { role: 'editor' });
  const reviewer = await office.hire('Reviewer', { role: 'editor' });
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  await tenant
    .client(OrganizationService)
    .updateOrganization({ organization: { requireReview: true } });

  const editor = await browser.open(author.signedIn, '/pipelines/orders');
  await card(editor, 'minimum').click();
  await field(editor, 'Value').fill('100');
  await button(editor, 'Save').click();
  await expectToSee(editor, 'The change waits for a review by a second person');
  expect((await tenant.gate('orders', { total: 60 })).status).toBe(200);

  const inbox = await browser.open(reviewer.signedIn, '/inbox');
  await expectText(request(inbox, 'Change orders'), /- +"value": 50\n\+ +"value": 100/);
  await button(inbox, 'Approve').click();
  await eventually(async () =>
    expect((await tenant.gate('orders', { total: 60 })).status).toBe(422),
  );
});

test('people and keys go by their names, and a denied step is never green', async () => {
  const { apiKey } = await office.tenant
    .client(ApiKeyService)
    .createApiKey({ role: 'editor', name: 'Deploy' });
  const deploy = new Tenant(world.stack, office.tenant.organization, apiKey);
  const ask = { id: 'ask', name: 'Sign off', type: 'approval', config: { title: 'Go?' } };
  await deploy.save(chain(ask), { key: 'orders' });
  const operator = await office.hire('Operator', { role: 'operator', groups: ['desk'] });
  const runId = await operator.signedIn.start('orders');
  await (await office.hire('Controller')).answer(await office.pending(runId), { action: 'deny' });
  await deploy.ended(runId);

  const page = await browser.open(office.tenant, `/runs/${runId}`);
  await expectText(page.getByRole('region', { name: 'Details' }), /Started by\s+Operator\n/);
  await expectText(page.locator('.fall-row[data-tone=bad]').last(), 'Sign off');
  await page.getByText('Graph', { exact: true }).click();
  await expectText(page.locator('.card[data-tone=bad]'), /denied\s+Sign off/);
  for (const path of ['/pipelines/orders/versions', '/settings/audit']) {
    await page.goto(`${world.stack.dev.url}/console${path}`);
    await expectToSee(page, 'API key "Deploy"');
  }
  await page.getByRole('link', { name: 'Members' }).click();
  await expectText(page.locator('td[data-label=Members]'), /^Operator$/);
});

test('the last owner is told that they cannot demote themselves', async () => {
  const { signedIn } = await office.hire('Owner', { role: 'owner' });
  const page = await browser.open(signedIn, '/settings/members');
  await button(page, 'Edit').click();
  await page.getByRole('dialog').getByLabel(/^Role/).selectOption({ label: 'viewer' });
  await confirm(page, 'Save');
  await expectToSee(page.getByRole('dialog'), 'You are the last owner.');
});

test('a removed member is signed out', async () => {
  const { email, signedIn } = await office.hire('Viewer', { role: 'viewer' });
  const page = await browser.open(signedIn, '/runs');
  await expectToSee(page, 'No runs yet');
  await office.tenant.client(MemberService).deleteMember({ email });
  await eventually(async () => {
    await page.evaluate("dispatchEvent(new Event('visibilitychange'))");
    expect(await button(page, 'Sign in with a key').isVisible()).toBe(true);
  });
  await page.close();
  expect(browser.takeMishaps().filter((each) => !each.endsWith('was refused'))).toEqual([]);
});

test('on a phone, the lists are cards whose cells have room for words, and long names fit', async () => {
  const { tenant } = office;
  await office.hire('Controller');
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders', name: 'Minimum order value' });
  await tenant.recorded((await tenant.gate('orders', { total: 60 })).body.id);
  const page = await browser.open(tenant, '/', PHONE);
  for (const path of ['/pipelines', '/runs', '/settings/members']) {
    await page.goto(`${world.stack.dev.url}/console${path}`);
    const { width } = await page.locator('tbody td').first().boundingBox();
    expect(width).toBeGreaterThan(300);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  }

  const long = 'quarterly_reconciliation_of_cross_border_settlements';
  for (const key of [long, `${long}_2`]) {
    await tenant.save(chain(nodes.atLeast(50)), { key, trigger: long });
  }
  await office.open({ title: long, actions: [{ id: 'go', label: long }] });
  for (const path of ['/pipelines', `/pipelines/${long}_2/runs`, '/inbox']) {
    await page.goto(`${world.stack.dev.url}/console${path}`);
    await expectToSee(page, path === '/inbox' ? long : 'runs instead');
    const overflowing = await page
      .locator('html, .page-body, .mantine-Paper-root')
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
    expect([path, overflowing]).toEqual([path, 0]);
  }
});
