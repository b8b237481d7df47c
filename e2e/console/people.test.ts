import { MemberService } from '@penstock/api';
import { chain, eventually, nodes, Office, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, expectText, expectToSee } from './gestures';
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
  await office.open({
    title: 'Ship it?',
    schemaJson: JSON.stringify({ type: 'object', properties: { zip } }),
  });
  const page = await browser.open((await office.hire('Me')).signedIn, '/inbox');
  await page.getByLabel('Zip').fill('12');
  await button(page, 'Approve').click();
  await expectToSee(page, 'Give five digits.');
  await page.getByLabel('Zip').and(page.locator(':focus')).waitFor();
  await button(page, 'Deny').press('Enter');
  await expectText(request(page, 'Ship it?'), 'Denied by Me');
  expect(await request(page, 'Ship it?').locator('[data-tone=good]').count()).toBe(0);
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

test('on a phone, the lists are cards whose cells have room for words', async () => {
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
});
