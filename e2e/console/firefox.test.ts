import assert from 'node:assert/strict';
import { chain, eventually, nodes, Office, Tenant, usePeople } from '@penstock/test-harness';
import { findFirefox } from '@penstock/test-harness/browser';
import { launch } from 'puppeteer-core';

// Playwright needs its own build of Firefox. Puppeteer drives the one that people use.
const world = usePeople({ own: true });
let browser;
let page;
let errors;

beforeAll(async () => {
  browser = await launch({
    browser: 'firefox',
    executablePath: findFirefox(),
    defaultViewport: { width: 1440, height: 900 },
    timeout: 60_000,
  });
}, 90_000);
beforeEach(async () => {
  page = await (await browser.createBrowserContext()).newPage();
  errors = [];
  page.on('pageerror', (error) => errors.push(String(error)));
});
afterEach(() => assert.deepEqual(errors, []));
afterAll(() => browser.close());

const at = (path) => page.locator(`xpath/.${path}`);
const press = (name) => at(`//button[normalize-space()="${name}"]`).click();
const see = (text) =>
  eventually(async () => expect(await page.evaluate('document.body.innerText')).toContain(text));

async function retype(label, text) {
  await at(`//*[@aria-label="${label}" or @id=//label[normalize-space()="${label}"]/@for]`).click({
    count: 3,
  });
  await page.keyboard.type(text);
}

test('a member signs in through their provider, and answers a request in the inbox', async () => {
  const office = await Office.create(world);
  const { email } = await office.hire('Me');
  const id = await office.open({ title: 'Refund it?' });
  world.issuer.state.signedIn = email;
  await page.goto(`${world.stack.dev.url}/console/inbox`);
  await press('Continue with single sign-on');
  await see('Refund it?');
  await press('Approve');
  await see('Approved by Me');
  expect((await office.read(id)).votes).toMatchObject([
    { actionId: 'approve', channel: 'console' },
  ]);
});

test('a key signs in, and a gate is changed, tested and saved', async () => {
  const tenant = await Tenant.create(world.stack);
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  await page.goto(`${world.stack.dev.url}/console/pipelines/orders`);
  await page.locator('input[type=password]').fill(tenant.apiKey);
  await press('Sign in with a key');

  await page.locator('.card').click();
  await retype('Value', '100');
  await press('Test');
  await retype('total', '60');
  await press('Run test');
  await see('Too small');
  await press('Save');
  await see('Saved as version 2.');
  expect((await tenant.gate('orders', { total: 60 })).status).toBe(422);
});

test('a long table is checked in a web worker', async () => {
  const tenant = await Tenant.create(world.stack);
  const config = {
    inputs: [{ name: 'kg', type: 'number', from: 'kg' }],
    outputs: [{ name: 'price', type: 'number', target: 'price' }],
    rows: Array.from({ length: 400 }, (_, kg) => ({ kg: `[${kg}..${kg + 1})`, price: kg })),
  };
  await tenant.save(chain({ id: 'table', type: 'decision-table', config }), { key: 'freight' });
  // The page checks the table itself if its worker fails, so the marks alone would prove nothing.
  await page.evaluateOnNewDocument(() => {
    globalThis.answers = [];
    globalThis.Worker = class extends Worker {
      constructor(url) {
        super(url);
        this.addEventListener('message', ({ data }) => globalThis.answers.push(data));
      }
    };
  });
  await page.goto(`${world.stack.dev.url}/console/pipelines/freight#key=${tenant.apiKey}`);
  await page.locator('.card').click();
  await retype('kg in row 3', '[2..3.5)');
  await page.keyboard.press('Enter');
  await see('Two rows overlap');
  expect(await page.evaluate('JSON.stringify(answers.at(-1))')).toContain('Two rows overlap');
});
