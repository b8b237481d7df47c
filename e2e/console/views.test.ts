import {
  ConnectionService,
  MemberService,
  ScheduleService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { chain, eventually, nodes, Office, Tenant, usePeople } from '@penstock/test-harness';
import { seedShop, SHOP_FEATURES, useBrowser } from '@penstock/test-harness/browser';
import { button, card, confirm, expectText, expectToSee, field } from './gestures';

const world = usePeople({ features: SHOP_FEATURES });
const browser = useBrowser();
let shop;
beforeAll(async () => {
  shop = await seedShop(world);
});

/** Each view, with something that is there once it has loaded. */
const views = ({ deadLetter, refund, shipment }) => ({
  '/pipelines': "Cannot find module './warehouse'",
  '/pipelines/order-checks': 'Every line has a quantity',
  '/pipelines/order-checks/runs': 'order:1199',
  '/pipelines/order-checks/metrics': 'Orders start at 50',
  '/pipelines/order-checks/versions': 'Orders start at 50',
  '/pipelines/onboard-supplier': 'Handlers',
  '/runs': 'order:1199',
  [`/runs/${deadLetter}`]: 'answered 422',
  [`/runs/${refund}?view=graph&step=0`]: 'The parcel arrived damaged.',
  [`/runs/${shipment}`]: 'reserve #3',
  '/inbox?view=all': 'Which carrier',
  '/metrics': 'By pipeline',
  '/operations/dead-letters': 'answered 422',
  '/operations/schedules': 'leap-day',
  '/operations/webhooks': 'No pipeline had its trigger',
  '/operations/messages': 'Refund 812.5',
  '/settings/secrets': 'ERP_TOKEN',
  '/settings/connections': 'bearer, with ERP_TOKEN',
  '/settings/variables': 'PAYMENTS_URL',
  '/pipelines/gone': 'Not found',
  '/nowhere': 'There is no such page',
});
const OWNERS_VIEWS = {
  '/new-pipeline': 'Add a step',
  '/pipelines/onboard-supplier/start': 'Country',
  '/settings/members': 'Controller',
  '/settings/keys': 'Active',
  '/settings/channels': 'telegram',
  '/settings/audit': 'pipeline.created',
  '/settings/organization': 'Erase a subject',
  '/pipelines/order-checks/candidate': 'No candidate',
};

async function visit(page, path, text) {
  await page.goto(`${world.stack.dev.url}/console${path}`);
  await expectToSee(page.getByRole('main'), text);
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
}

test.each(['light', 'dark'])(
  'a scan of each view finds nothing, in the %s scheme',
  async (colorScheme) => {
    const page = await browser.open(shop.tenant, '/', { colorScheme });
    const found = {};
    for (const [path, text] of Object.entries({ ...views(shop.runs), ...OWNERS_VIEWS })) {
      await visit(page, path, text);
      const barriers = await browser.barriersOn(page, { isStrict: true });
      if (barriers.length > 0) found[path] = barriers;
    }
    expect(found).toEqual({});
  },
);

test('a viewer is offered nothing that would be refused', async () => {
  const page = await browser.open(await shop.tenant.withKey({ role: 'viewer' }), '/');
  const offered = new Set();
  for (const [path, text] of Object.entries(views(shop.runs))) {
    await visit(page, path, text);
    if (path.endsWith('order-checks')) await card(page, 'Orders start at 50').click();
    const controls = page.getByRole('main').locator('button:visible:enabled, .tabs a, [role=tab]');
    for (const name of await controls.evaluateAll((all) =>
      all.map((each) => each.ariaLabel ?? each.textContent),
    )) {
      offered.add(name);
    }
  }
  const looking =
    /^(?:Copy |Zoom |Fit View|Show |Version \d|Deliveries of|Back to the run|Try again|Step$|Open )/;
  const places =
    'Graph,Runs,Metrics,Versions,Saved tests,Overview,Dead letters,Schedules,Webhooks,Messages,Secrets,Connections,Variables';
  expect([...offered].filter((name) => !looking.test(name)).join()).toBe(places);
});

test('markup in a name, a payload or an error is shown as text', async () => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const office = await Office.create(world);
  const { tenant } = office;
  const fail = { id: markup, name: markup, type: 'fail', config: { message: '{{note}}' } };
  const { id, type, key } = await tenant.listen(chain(nodes.set('copy', markup), fail));
  await tenant.rest(`PATCH /api/pipelines/${id}`, { name: markup });
  const runId = await tenant.publish(
    type,
    { note: markup },
    { subject: { type: 'order', id: markup } },
  );
  await tenant.ended(runId);
  await office.open({ title: markup, message: markup, actions: [{ id: 'go', label: markup }] });
  await office.send({ text: markup });
  await tenant.client(VariableService).setVariable({ name: 'NOTE', value: markup });

  const page = await browser.open(tenant, '/');
  for (const path of [
    '/pipelines',
    `/pipelines/${key}`,
    '/runs',
    `/runs/${runId}`,
    '/inbox',
    '/operations/dead-letters',
    '/operations/messages',
    '/settings/variables',
  ]) {
    await visit(page, path, markup);
    expect(await page.locator('main img, main b:text-is("bold")').count()).toBe(0);
  }
});

test('the forms of the settings and of operations make what they say', async () => {
  const tenant = await Tenant.create(world.stack);
  await tenant.save(chain(nodes.set('x', 1)), { key: 'nightly' });
  const page = await browser.open(tenant, '/');
  const dialog = page.getByRole('dialog');
  async function submit(path, opener, values) {
    if (path) await page.goto(`${world.stack.dev.url}/console${path}`);
    await button(page, opener).first().click();
    for (const [label, value] of Object.entries(values)) {
      const input = dialog.getByLabel(new RegExp(`^${label}(?: \\*)?$`)).first();
      await (value.label ? input.selectOption(value) : input.fill(value));
    }
    await confirm(page, 'Save');
  }
  const closed = () => dialog.waitFor({ state: 'detached' });

  await submit('/settings/variables', 'New variable', { Name: 'not a name' });
  await eventually(async () =>
    expect(await dialog.getByLabel('Name').getAttribute('aria-invalid')).toBe('true'),
  );
  expect(await browser.barriersOn(page)).toEqual([]);
  await submit('/settings/secrets', 'New secret', {
    Name: 'TOKEN',
    Value: 'hush',
    'Host 1': 'erp.example',
  });
  await closed();
  await submit('/settings/connections', 'New connection', {
    Name: 'erp',
    'Base URL': 'https://erp.example',
    Authentication: { label: 'basic' },
    Secret: { label: 'TOKEN' },
    Username: 'shop',
  });
  await expectToSee(page, 'basic, with TOKEN');
  await submit('', 'Edit', { 'Base URL': 'https://erp.example/v2' });
  await closed();
  await submit('/settings/members', 'Add member', {
    Email: 'desk@example.com',
    Role: { label: 'approver' },
  });
  await closed();
  await submit('', 'Edit', { Name: 'Desk' });
  await closed();
  await submit('/operations/schedules', 'New schedule', {
    Key: 'leap',
    Pipeline: { label: 'nightly' },
    When: '0 3 29 2 *',
  });
  await closed();
  await button(page, 'Edit').click();
  await button(dialog, 'Add field').click();
  await field(dialog, 'Name').fill('id');
  await field(dialog, 'Value of id').fill('9223372036854775807');
  await confirm(page, 'Save');
  await closed();
  await button(page, 'Disable').click();
  await expectToSee(page, 'Disabled');
  await submit('/operations/webhooks', 'New endpoint', { Key: 'erp', Scheme: { label: 'github' } });
  await expectText(dialog.getByRole('group', { name: 'URL' }), /\/api\/hooks\//);
  await submit('/settings/channels', 'New channel', {
    Name: 'hook',
    Kind: { label: 'webhook' },
    URL: world.partner.route().url,
  });
  await expectText(dialog.getByRole('group', { name: 'Secret' }), /whsec_/);
  await confirm(page, 'Done');
  await submit('', 'Change', { 'Send to': { label: 'webhook' }, Endpoint: 'hook' });
  await expectToSee(page, 'webhook:hook');
  await submit('/pipelines/nightly', 'Settings', { Name: 'Every night', Limit: '2' });
  await page.getByRole('heading', { name: 'Every night' }).waitFor();
  await submit('/settings/keys', 'New key', { Role: { label: 'viewer' } });
  const key = await dialog.getByRole('group', { name: 'Key' }).locator('code').innerText();

  expect(
    (await new Tenant(world.stack, {}, key).rest('GET /api/pipelines/nightly')).body.concurrency,
  ).toMatchObject({ limit: 2 });
  expect(
    await Promise.all([
      tenant.client(ConnectionService).getConnection({ name: 'erp' }),
      tenant.client(MemberService).getMember({ email: 'desk@example.com' }),
      tenant.client(ScheduleService).getSchedule({ key: 'leap' }),
      tenant.client(WebhookService).getWebhook({ key: 'erp' }),
    ]),
  ).toMatchObject([
    {
      connection: {
        baseUrl: 'https://erp.example/v2',
        auth: { secret: 'TOKEN', scheme: { value: { username: 'shop' } } },
      },
    },
    { member: { name: 'Desk', role: 'approver' } },
    { schedule: { enabled: false, inputJson: '{"id":9223372036854775807}' } },
    { webhook: { scheme: 'github' } },
  ]);
});

describe('signing in', () => {
  test('by the link that the local stack prints leaves no key in the address', async () => {
    const page = await browser.newPage();
    await page.goto(/http\S+#key=\S+/.exec(world.stack.output)[0]);
    await expectToSee(page, 'Order checks');
    expect(page.url()).toBe(`${world.stack.dev.url}/console/pipelines`);
  });

  test.each(['HTTPS', 'plain HTTP'])(
    'by OIDC comes back to the view that was asked for, is renewed, and can be ended, as over %s',
    async (scheme) => {
      const page = await browser.newPage();
      // A browser takes loopback for secure.
      if (scheme === 'plain HTTP') {
        await page.addInitScript(
          "delete Navigator.prototype.locks; Object.defineProperty(window, 'isSecureContext', { value: false })",
        );
      }
      world.issuer.state.signedIn = '';
      await page.goto(`${world.stack.dev.url}/console/inbox?view=open`);
      await button(page, 'Continue with single sign-on').click();
      await expectToSee(page, 'access_denied');
      expect(await browser.barriersOn(page)).toEqual([]);

      // A token this short is renewed before every call.
      Object.assign(world.issuer.state, { signedIn: shop.approver.email, lifetimeSeconds: 25 });
      await button(page, 'Continue with single sign-on').click();
      await expectToSee(page, 'Refund 812.5 for order 1042?');
      expect(page.url()).toMatch(/\/console\/inbox\?view=open$/);
      expect(
        world.issuer.received.filter(({ body }) => body.includes('grant_type=refresh_token')),
      ).not.toEqual([]);

      await page.getByRole('button', { name: /^demo/ }).click();
      await page.getByRole('menuitem', { name: 'Sign out' }).click();
      await field(page, 'API key *').or(page.locator('input[type=password]')).fill('psk_wrong');
      await button(page, 'Sign in with a key').click();
      await expectToSee(page, 'is not valid');
    },
  );
});
