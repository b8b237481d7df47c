import {
  GroupService,
  MemberService,
  SecretService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { addStep, button, card, expectText, expectToSee, field } from './gestures';
import { PHONE } from './phone';

const stack = useStack();
const browser = useBrowser();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const numbers = (count) => Array.from({ length: count }, (_, index) => 100 + index);
const steps = (count, value) => numbers(count).map((each) => nodes.set('x', value, `step-${each}`));
const expectCount = (locator, count) =>
  eventually(async () => expect(await locator.count()).toBe(count));

test('the causes of dead letters leave the dead letters within reach', async () => {
  const fail = chain({ id: 'fail', type: 'fail', config: { message: 'No stock' } });
  await Promise.all(numbers(7).map(async () => tenant.publish((await tenant.listen(fail)).type)));
  const page = await browser.open(tenant, '/operations/dead-letters');
  await expectToSee(page, '7 dead letters, of 7 causes');
  await expectCount(button(page, 'Replay this kind'), 5);
  await button(page, 'Show more').click();
  await expectCount(button(page, 'Replay this kind'), 7);
});

test("a large change and a large graph's figures are listed a part at a time", async () => {
  await tenant.save(chain(...steps(110, 1)), { key: 'orders' });
  await tenant.rest('PATCH /api/pipelines/orders', { definition: chain(...steps(110, 2)) });
  await tenant.recorded((await tenant.gate('orders', {})).body.id);
  const page = await browser.open(tenant, '/pipelines/orders/versions');
  const changes = page.getByRole('list', { name: 'Changes' }).getByRole('listitem');
  await expectCount(changes, 20);
  await button(page, 'Show more').click();
  await expectCount(changes, 40);
  const overview = page.locator('.react-flow__minimap');
  await overview.waitFor();
  await page.setViewportSize(PHONE.viewport);
  await overview.waitFor({ state: 'hidden' });

  await page.goto(`${stack.dev.url}/console/pipelines/orders/metrics`);
  await expectCount(page.locator('td[data-label=Step]'), 100);
  await button(page, 'Show more').click();
  await expectCount(page.locator('td[data-label=Step]'), 110);
});

test('a cell or a question names the first few of a long list, and counts the rest', async () => {
  await tenant.client(GroupService).createGroup({ name: 'finance' });
  for (const each of numbers(15)) {
    const member = { email: `clerk${each}@example.com`, role: 'viewer', groups: ['finance'] };
    await tenant.client(MemberService).createMember({ member });
  }
  const hosts = numbers(15).map((each) => `erp${each}.example`);
  await tenant.client(SecretService).setSecret({ name: 'TOKEN', value: 'hush', hosts });
  const page = await browser.open(tenant, '/settings/members');
  await expectText(page.locator('td[data-label=Members]'), /clerk109@example.com, 5 more$/);
  await page.getByRole('link', { name: 'Secrets' }).click();
  await expectToSee(page, 'erp109.example, 5 more');

  await page.goto(`${stack.dev.url}/console/new-pipeline`);
  await page.locator('.toolbar').getByText('JSON').click();
  const definition = { nodes: [{ id: 'start', type: 'start' }, ...steps(15, 1)], edges: [] };
  await field(page, 'Definition').fill(JSON.stringify(definition));
  await button(page, 'Save').click();
  await expectText(page.getByRole('dialog'), '"step-109", and 5 more, so no run');
});

test("a member's group is found among many by typing", async () => {
  for (const each of numbers(15)) {
    await tenant.client(GroupService).createGroup({ name: `team-${each}` });
  }
  const page = await browser.open(tenant, '/settings/members');
  await expectToSee(page, 'team-114');
  await button(page, 'Add member').click();
  await page.getByRole('dialog').getByLabel('Groups').first().pressSequentially('113');
  await expectText(page.getByRole('listbox'), /^team-113$/);
});

test('a parallel step with many branches offers to open the first few', async () => {
  const definition = chain({ id: 'inside', type: 'start' });
  const branches = numbers(12).map((each) => ({ name: `b${each}`, definition }));
  await tenant.save(chain({ id: 'all', type: 'parallel', config: { branches } }), { key: 'wide' });
  const page = await browser.open(tenant, '/pipelines/wide');
  await card(page, 'all').locator('strong').click();
  const ways = page.getByRole('button', { name: /^Open the branch/ });
  await expectCount(ways, 8);
  await button(page, 'Show more').click();
  await expectCount(ways, 12);
});

test('a backtest offers first the variables that its graph reads', async () => {
  for (const each of numbers(15)) {
    await tenant.client(VariableService).setVariable({ name: `LIMIT_${each}`, value: '50' });
  }
  const conditions = { field: 'total', op: 'gte', valueFrom: '$vars.LIMIT_114' };
  await tenant.save(chain({ id: 'check', type: 'validate', config: { conditions } }), {
    key: 'orders',
  });
  await tenant.recorded((await tenant.gate('orders', { total: 60 })).body.id);
  const page = await browser.open(tenant, '/pipelines/orders?panel=backtest');
  await page.getByText('Try other values of variables').click();
  await expectCount(page.getByLabel(/^LIMIT_/), 10);
  await field(page, 'LIMIT_114').fill('100');
  await button(page, 'Run backtest').click();
  await expectText(page.getByRole('group', { name: 'Would change' }), /\s1$/);
});

test("choosing an endpoint of a long list brings that endpoint's deliveries into view", async () => {
  for (const each of numbers(30)) {
    const webhook = { key: `hook-${each}`, scheme: 'token' };
    await tenant.client(WebhookService).createWebhook({ webhook });
  }
  const page = await browser.open(tenant, '/operations/webhooks');
  await button(page, 'Deliveries of hook-101').click();
  const heading = page.getByRole('heading', { name: 'Deliveries to hook-101' });
  await eventually(async () =>
    expect((await heading.boundingBox()).y).toBeLessThan(page.viewportSize().height),
  );
});

test("the menu of a step's many options stays on the screen", async () => {
  const viewport = { width: 1280, height: 800 };
  const page = await browser.open(tenant, '/new-pipeline', { viewport });
  await addStep(page, 'Approval', 'Ask');
  await button(page, 'Add option').first().click();
  await page.getByRole('menu').waitFor();
  await eventually(async () => {
    const { y, height } = await page.getByRole('menu').boundingBox();
    expect([y >= 0, y + height <= viewport.height]).toEqual([true, true]);
  });
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);
});

test('a viewer is shown a long list of rules a part at a time, and can reach its end', async () => {
  const rules = numbers(70).map((each) => ({
    code: `CODE_${each}`,
    conditions: { field: 'total', op: 'ne', value: each },
  }));
  await tenant.save(chain({ id: 'checks', type: 'rules', config: { rules } }), { key: 'orders' });
  const page = await browser.open(await tenant.withKey({ role: 'viewer' }), '/pipelines/orders');
  await card(page, 'checks').click();
  const codes = page.getByRole('textbox', { name: /^Code/ });
  await expectCount(codes, 30);
  await button(page, 'Show more (40 left)').click();
  await button(page, 'Show more (10 left)').press('Space');
  await expectCount(codes, 70);
  expect(await codes.last().inputValue()).toBe('CODE_169');
  expect(await codes.last().isDisabled()).toBe(true);
});

test('the edges of a switch of many cases are listed a part at a time', async () => {
  const cases = numbers(40).map((each) => ({
    label: `case-${each}`,
    when: { field: 'total', op: 'eq', value: each },
  }));
  await tenant.save(chain({ id: 'route', type: 'switch', config: { cases } }), { key: 'orders' });
  const page = await browser.open(tenant, '/pipelines/orders');
  await page.locator('.react-flow__node').press('Enter');
  await expectCount(page.getByLabel(/^After /), 30);
  await page
    .getByRole('button', { name: /^Show more/ })
    .last()
    .click();
  await expectCount(page.getByLabel(/^After case-/), 40);
});
