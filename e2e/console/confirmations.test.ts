import {
  ChannelService,
  ConnectionService,
  DeadLetterService,
  GroupService,
  MemberService,
  ScheduleService,
  SecretService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, confirm, expectToSee } from './gestures';

const world = usePeople();
const browser = useBrowser();

const openIds = async (tenant) =>
  (await tenant.client(DeadLetterService).listDeadLetters({})).runs.map(({ id }) => id);

/** Gives a function that makes a dead letter of a graph whose second step fails until `repair`. */
async function failing(tenant, { compensates = false } = {}) {
  let status = 400;
  const [erp, bank] = [world.partner.route(), world.partner.route(() => ({ status }))];
  const [create, pay] = [nodes.post(erp.url, {}, 'create'), nodes.post(bank.url, {}, 'pay')];
  const { type } = await tenant.listen(
    compensates
      ? chain(create, { ...pay, onError: 'continue' }, nodes.post(bank.url, 'undo', 'cancel'))
      : chain(create, pay),
  );
  const fail = async () => (await tenant.ended(await tenant.publish(type))).id;
  return { fail, repair: () => (status = 200), created: erp.received };
}

test('"Replay these 2" replays those two, though a third run fails while it is open', async () => {
  const tenant = await Tenant.create(world.stack);
  const { fail, repair } = await failing(tenant);
  await Promise.all([fail(), fail()]);
  const page = await browser.open(tenant, '/operations/dead-letters');
  await button(page, 'Replay these 2').click();
  const third = await fail();
  await page.getByText('Replay these 3').waitFor({ state: 'attached' });

  repair();
  await confirm(page, 'Replay these 2');
  await expectToSee(page, 'Replayed 2 runs.');
  expect(await openIds(tenant)).toEqual([third]);
});

test('a replay lists the runs that it passed over, and offers the ways to replay them', async () => {
  const tenant = await Tenant.create(world.stack);
  const [safe, unsafe] = [await failing(tenant), await failing(tenant, { compensates: true })];
  const [first, second] = [await unsafe.fail(), await unsafe.fail(), await safe.fail()];
  for (const { repair } of [safe, unsafe]) repair();
  const page = await browser.open(tenant, '/operations/dead-letters');
  await button(page, 'Replay these 3').click();
  await confirm(page, 'Replay these 3');
  const list = page.getByRole('dialog', { name: '2 runs were not replayed' });
  await expectToSee(list, 'It handled the failure of "pay" and then ran "cancel"');
  expect(await list.innerText()).not.toContain('--from');
  expect(await list.getByRole('link').count()).toBe(2);
  expect(await browser.barriersOn(page)).toEqual([]);
  await button(list, 'Close').click();

  await page.goto(`${world.stack.dev.url}/console/runs/${first}`);
  await button(page, 'Replay').click();
  await expectToSee(page, '1 run was not replayed');
  await confirm(page, 'Replay from the start');
  const question = page.getByRole('dialog', { name: 'Replay from the start?' });
  await button(question, 'Replay from the start').click();
  await page.waitForURL((url) => !url.pathname.endsWith(first));
  await eventually(() => expect(unsafe.created).toHaveLength(3));
  expect(await openIds(tenant)).toEqual([second]);
  await eventually(async () => expect(await page.getByRole('dialog').count()).toBe(0));
});

test('"Stop all" does not release the schedules that someone else has just stopped', async () => {
  const tenant = await Tenant.create(world.stack);
  const page = await browser.open(tenant, '/operations/schedules');
  await button(page, 'Stop all').click();
  await tenant.client(ScheduleService).setScheduleBrake({ braked: true });
  await page.getByText('Release all').waitFor({ state: 'attached' });
  const sent = page.waitForRequest(/SetScheduleBrake/);
  await confirm(page, 'Stop all');
  await sent;
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.reload();
  await expectToSee(page, 'All schedules are stopped.');
});

/**
 * For each kind of setting: how someone else stores one named "erp" and then changes it, and what
 * is typed into the form for a new one and into the form that changes it.
 */
const SETTINGS = {
  variable: {
    path: '/settings/variables',
    store: (tenant, value) => tenant.client(VariableService).setVariable({ name: 'erp', value }),
    list: (tenant) => tenant.client(VariableService).listVariables({}),
    create: ['New variable', { Name: 'erp', Value: 'mine' }],
    edit: ['Edit', { Value: 'mine' }],
  },
  secret: {
    path: '/settings/secrets',
    store: (tenant, value) =>
      tenant.client(SecretService).setSecret({ name: 'erp', value, hosts: ['erp.example'] }),
    list: (tenant) => tenant.client(SecretService).listSecrets({}),
    create: ['New secret', { Name: 'erp', Value: 'mine', 'Host 1': 'erp.example' }],
    edit: ['Replace', { Value: 'mine' }],
  },
  channel: {
    path: '/settings/channels',
    store: (tenant, value) =>
      tenant.client(ChannelService).setChannel({
        channel: { name: 'erp', kind: 'webhook', url: `http://${world.partner.host}/${value}` },
      }),
    list: (tenant) => tenant.client(ChannelService).listChannels({}),
    get create() {
      const URL = `http://${world.partner.host}/mine`;
      return ['New channel', { Name: 'erp', Kind: { label: 'webhook' }, URL }];
    },
    edit: ['Replace', {}],
  },
  connection: {
    path: '/settings/connections',
    store: (tenant, value, verb) =>
      tenant.client(ConnectionService)[`${verb}Connection`]({
        connection: { name: 'erp', baseUrl: `https://erp.example/${value}` },
      }),
    list: (tenant) => tenant.client(ConnectionService).listConnections({}),
    create: ['New connection', { Name: 'erp', 'Base URL': 'https://erp.example/mine' }],
    edit: ['Edit', { 'Base URL': 'https://erp.example/mine' }],
  },
  member: {
    path: '/settings/members',
    store: (tenant, name, verb) =>
      tenant.client(MemberService)[`${verb}Member`]({
        member: { email: 'erp@example.com', role: 'viewer', name },
      }),
    list: (tenant) => tenant.client(MemberService).listMembers({}),
    create: ['Add member', { Email: 'erp@example.com', Role: { label: 'approver' } }],
    edit: ['Edit', { Name: 'Mine' }],
  },
  schedule: {
    path: '/operations/schedules',
    store: (tenant, value, verb) =>
      tenant.client(ScheduleService)[`${verb}Schedule`]({
        schedule: { key: 'erp', pipeline: 'leap', cron: '0 3 29 2 *', inputJson: `{"${value}":1}` },
      }),
    list: (tenant) => tenant.client(ScheduleService).listSchedules({}),
    create: ['New schedule', { Key: 'erp', Pipeline: { label: 'leap' }, When: '0 4 29 2 *' }],
    edit: ['Edit', { When: '0 4 29 2 *' }],
  },
  webhook: {
    path: '/operations/webhooks',
    store: (tenant, eventType, verb) =>
      tenant.client(WebhookService)[`${verb}Webhook`]({
        webhook: { key: 'erp', scheme: 'hmac-sha256', eventType },
      }),
    list: (tenant) => tenant.client(WebhookService).listWebhooks({}),
    create: ['New endpoint', { Key: 'erp', Scheme: { label: 'github' } }],
    edit: ['Edit', {}],
  },
};
const EDITS = {
  ...SETTINGS,
  "webhook's secret": { ...SETTINGS.webhook, edit: ['Rotate', {}] },
};
const CREATIONS = {
  ...SETTINGS,
  group: {
    path: '/settings/members',
    store: (tenant) => tenant.client(GroupService).createGroup({ name: 'erp' }),
    list: (tenant) => tenant.client(GroupService).listGroups({}),
    create: ['New group', { Name: 'erp' }],
  },
};

async function openForm({ path, store }, [opener, values]) {
  const tenant = await Tenant.create(world.stack);
  await tenant.save(chain(nodes.set('x', 1)), { key: 'leap' });
  await store(tenant, 'first', 'create');
  const page = await browser.open(tenant, path);
  await button(page, opener).first().click();
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(values)) {
    const input = dialog.getByLabel(new RegExp(`^${label}(?: \\*)?$`)).first();
    await (value.label ? input.selectOption(value) : input.fill(value));
  }
  return { tenant, page, dialog };
}

test.each(Object.keys(CREATIONS))('a new %s with a name in use is refused', async (kind) => {
  const setting = CREATIONS[kind];
  const { tenant, page, dialog } = await openForm(setting, setting.create);
  const stored = await setting.list(tenant);
  await confirm(page, 'Save');
  await expectToSee(dialog, 'is already in use');
  expect(await setting.list(tenant)).toEqual(stored);
});

test.each(Object.keys(EDITS))('an edit of a %s that has just changed is refused', async (kind) => {
  const setting = EDITS[kind];
  const { tenant, page, dialog } = await openForm(setting, setting.edit);
  await setting.store(tenant, 'second', 'update');
  const stored = await setting.list(tenant);
  await confirm(page, 'Save');
  await expectToSee(dialog, 'Someone has changed this since you read it');
  expect(await setting.list(tenant)).toEqual(stored);
});
