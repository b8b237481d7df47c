import {
  MemberService,
  OrganizationService,
  ScheduleService,
  VariableService,
} from '@penstock/api';
import { chain, eventually, nodes, Office, Tenant, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, expectToSee, field } from './gestures';
import { PHONE } from './phone';

const world = usePeople();
const browser = useBrowser();
let office;
let tenant;
beforeEach(async () => {
  office = await Office.create(world);
  ({ tenant } = office);
});

const LONG = 'quarterly_reconciliation_of_cross_border_settlements_for_wholesale_customers';

/** Runs in the page. It names whatever scrolls sideways, and any button whose short label is cut off. */
function overflowing() {
  const isTooWide = (element) =>
    element.scrollWidth > element.clientWidth + 1 &&
    (element.matches('html') ||
      (element.matches('.mantine-Button-label') && element.textContent.length < 20) ||
      getComputedStyle(element).overflowX === 'auto');
  return [...document.querySelectorAll('*')]
    .filter((element) => !element.matches('input, textarea') && isTooWide(element))
    .map(({ tagName, className }) => `${tagName} ${className}`);
}

const expectToFit = (page) =>
  eventually(async () => expect(await page.evaluate(overflowing)).toEqual([]));
const choose = (page, index) => page.locator('.react-flow__node').nth(index).press('Enter');
const tab = (page, name) => page.getByRole('tab', { name, exact: true }).click();

async function saveLongGraph() {
  const conditions = { field: LONG, op: 'exists' };
  const branches = [{ name: LONG, definition: chain(nodes.set('x', 1)) }];
  const definition = chain(
    { id: 'check', name: LONG, type: 'validate', config: { conditions, message: LONG.repeat(5) } },
    { id: 'all', name: LONG, type: 'parallel', config: { branches } },
  );
  await tenant.save(definition, { key: 'orders', trigger: LONG });
}

test("long names fit each of the editor's panels on a phone", async () => {
  await saveLongGraph();
  await tenant.client(VariableService).setVariable({ name: LONG.slice(0, 60), value: '1' });
  const page = await browser.open(tenant, '/pipelines/orders?panel=test', PHONE);
  await field(page, LONG).waitFor();
  await expectToFit(page);
  await tab(page, 'Backtest');
  await page.getByText('Try other values of variables').click();
  await expectToFit(page);

  await tab(page, 'Step');
  await page.locator('.react-flow__edge').press('Enter');
  await expectToSee(page, 'On the edge');
  await expectToFit(page);
  await choose(page, 0);
  await field(page, 'Field').first().fill('');
  await button(page, '1 fault').click();
  await page.getByRole('dialog').waitFor();
  await expectToFit(page);
  await page.keyboard.press('Escape');
  await choose(page, 1);
  await button(page, `Open the branch ${LONG}`).waitFor();
  await expectToFit(page);
  await button(page, `Open the branch ${LONG}`).click();
  await expectToSee(page, 'Whole graph');
  await expectToFit(page);
});

test('a long list of suggested paths fits on a phone, and a scan finds nothing in it', async () => {
  await saveLongGraph();
  const input = Object.fromEntries('abcdefghijkl'.split('').map((each) => [LONG + each, LONG]));
  await tenant.recorded((await tenant.gate(LONG, input)).body.id);
  const page = await browser.open(tenant, '/pipelines/orders', PHONE);
  await choose(page, 0);
  await field(page, 'Field').first().click();
  await page.getByRole('option', { name: `${LONG}a` }).waitFor();
  await expectToFit(page);
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);
});

test("a viewer can scroll a step's long form by keyboard", async () => {
  await saveLongGraph();
  const viewer = await tenant.withKey({ role: 'viewer' });
  const viewport = { width: 1280, height: 500 };
  const page = await browser.open(viewer, '/pipelines/orders', { viewport });
  await choose(page, 0);
  await field(page, 'Message').waitFor();
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);
});

test('a graph stays in view when its window gets narrower', async () => {
  await saveLongGraph();
  const page = await browser.open(tenant, '/pipelines/orders');
  await page.locator('.card').first().waitFor();
  await page.setViewportSize(PHONE.viewport);
  await eventually(async () => {
    const { x, width } = await page.locator('.card').first().boundingBox();
    expect(Math.abs(x + width / 2 - PHONE.viewport.width / 2)).toBeLessThan(2);
  });
});

test("a filter's long code fits, and so does a menu of many organizations with long names", async () => {
  const { email, signedIn } = await office.hire('Me', { role: 'viewer' });
  for (let number = 0; number < 12; number++) {
    const { organization } = await Tenant.operator(world.stack)
      .client(OrganizationService)
      .createOrganization({ name: `${tenant.organization.name}_${number}_${LONG}` });
    const owner = await new Tenant(world.stack, organization, '').withKey({ role: 'owner' });
    await owner.client(MemberService).createMember({ member: { email, role: 'viewer' } });
  }
  const page = await browser.open(signedIn, `/runs?violation=${LONG}`, PHONE);
  await expectToSee(page, 'No run matches');
  await expectToFit(page);

  await button(page, 'Menu').click();
  await page.getByRole('button', { name: /^org-/ }).click();
  await page.getByRole('menu').waitFor();
  await expectToFit(page);
  const { y, height } = await page.getByRole('menu').boundingBox();
  expect([y >= 0, y + height <= PHONE.viewport.height]).toEqual([true, true]);
});

test("a list's long title fits in a request's form", async () => {
  const properties = { lines: { type: 'array', title: LONG, items: { type: 'string' } } };
  await office.open({ schemaJson: JSON.stringify({ type: 'object', properties }) });
  const page = await browser.open(tenant, '/inbox', PHONE);
  await page.getByRole('button', { name: /^Add quarterly/ }).waitFor();
  await expectToFit(page);
});

test("a version's long byline does not run into the field below it", async () => {
  const { signedIn } = await office.hire('Author', { role: 'editor', name: LONG.repeat(2) });
  await saveLongGraph();
  await signedIn.rest('PATCH /api/pipelines/orders', { definition: chain(nodes.atLeast(1)) });
  const page = await browser.open(tenant, '/pipelines/orders/versions');
  await page.getByRole('list', { name: 'Changes' }).waitFor();
  const byline = await page.getByText(LONG.repeat(2)).first().boundingBox();
  expect(byline.y + byline.height).toBeLessThan((await field(page, 'Since').boundingBox()).y);
});

test("on a phone, a pipeline's head scrolls away, and a violation's code has a whole line", async () => {
  await saveLongGraph();
  await tenant.recorded((await tenant.gate(LONG, {})).body.id);
  const page = await browser.open(tenant, '/pipelines/orders/metrics', PHONE);
  const code = page.getByRole('list', { name: 'Violations' }).getByRole('link');
  await code.scrollIntoViewIfNeeded();
  expect((await code.boundingBox()).width).toBeGreaterThan(250);
  expect((await page.getByRole('heading', { level: 1 }).boundingBox()).y).toBeLessThan(0);
});

test('a long branch name fits its row in the waterfall', async () => {
  const cases = [{ label: LONG, when: { field: 'total', op: 'exists' } }];
  const { id } = await tenant.run(chain({ id: 'tier', type: 'switch', config: { cases } }), {
    total: 1,
  });
  const page = await browser.open(tenant, `/runs/${id}`, PHONE);
  const name = page.locator('.fall-name').filter({ hasText: LONG });
  expect(await name.evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
});

test('a long cron expression and a long name stay within their tables', async () => {
  const { signedIn } = await office.hire('Author', { role: 'editor', name: LONG.repeat(2) });
  await saveLongGraph();
  const cron = `${[...Array(40).keys()].join()} 3 29 2 *`;
  await signedIn
    .client(ScheduleService)
    .createSchedule({ schedule: { key: 'leap', pipeline: 'orders', cron } });
  const page = await browser.open(tenant, '/operations/schedules', PHONE);
  await expectToSee(page, cron);
  await expectToFit(page);
  await page.goto(`${world.stack.dev.url}/console/settings/audit`);
  await expectToSee(page, LONG.repeat(2));
  await expectToFit(page);
});

test("the list of pipelines fits a laptop's screen, even if one runs in the place of another", async () => {
  await saveLongGraph();
  await tenant.save(chain(nodes.atLeast(1)), { key: `a_${LONG}`, trigger: LONG });
  await tenant.recorded((await tenant.gate(LONG, {})).body.id);
  const page = await browser.open(tenant, '/pipelines', { viewport: { width: 1280, height: 800 } });
  await expectToSee(page, 'runs instead');
  await page.getByRole('img', { name: /of which/ }).waitFor();
  await expectToFit(page);
});

test('the long name of a field that can hold any value fits the Start tab on a phone', async () => {
  const conditions = { field: LONG, op: 'ne', value: 'a' };
  await tenant.save(chain({ id: 'check', type: 'validate', config: { conditions } }), {
    key: 'orders',
  });
  const page = await browser.open(tenant, '/pipelines/orders/start', PHONE);
  await field(page, `Kind of ${LONG}`).waitFor();
  await expectToFit(page);
});
