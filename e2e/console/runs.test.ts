import {
  chain,
  eventually,
  nodes,
  Office,
  Tenant,
  toolFile,
  useModels,
  usePeople,
} from '@penstock/test-harness';
import { SHOP_FEATURES, useBrowser } from '@penstock/test-harness/browser';
import { button, card, confirm, expectText, expectTexts, expectToSee, field } from './gestures';

const world = usePeople({
  features: SHOP_FEATURES,
  env: { PENSTOCK_TRACE_URL: 'https://traces.example/{traceId}' },
});
const browser = useBrowser();
const models = useModels();

const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };
const rows = (page) => page.locator('.fall-title');
const status = (page) => page.locator('.page-head .pill').first();
const details = (page) => page.getByRole('region', { name: 'Details' });

test('a run is started from its form, its steps appear live, and people answer it on a phone', async () => {
  const tenant = Tenant.demo(world.stack);
  const approver = await new Office(world, tenant).hire('Approver');
  const sanctions = world.partner.heldRoute();
  const desk = await browser.open(tenant, '/pipelines/onboard-supplier/start');
  await desk.getByRole('textbox', { name: 'Supplier' }).fill('N');
  await desk.getByLabel('Check URL').fill(sanctions.url);
  await button(desk, 'Start run').click();
  await eventually(async () =>
    expect(await desk.getByRole('textbox', { name: 'Supplier' }).getAttribute('aria-invalid')).toBe(
      'true',
    ),
  );
  await desk.getByRole('textbox', { name: 'Supplier' }).fill('Northwind');
  await desk.getByLabel('Country').selectOption({ label: 'DE' });
  await button(desk, 'Start run').click();

  await expectTexts(rows(desk), ['onboard-supplier', 'look-up-registry', 'check-sanctions']);
  await expectText(desk.getByRole('treeitem').last(), /running/);
  sanctions.release();
  await expectText(status(desk), 'Waiting');
  await button(details(desk), 'Approve').waitFor();

  const phone = await browser.open(approver.signedIn, '/inbox', PHONE);
  await button(
    phone.getByRole('article', { name: 'Take on Northwind as a supplier?' }),
    'Approve',
  ).tap();
  await button(phone, '1 new').tap();
  const form = phone.getByRole('article', { name: 'Payment terms for Northwind' });
  await form.getByLabel('IBAN').fill('DE89');
  await form.getByLabel('Net days').fill('365');
  await form.getByLabel('Currency').selectOption({ label: 'EUR' });
  await button(form, 'Submit').tap();
  await eventually(async () => expect(await form.locator('[aria-invalid=true]').count()).toBe(2));
  await expectText(form, /IBAN[^]*15 characters[^]*Net days[^]*90/);
  expect(await phone.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
  expect(await browser.barriersOn(phone)).toEqual([]);

  await form.getByLabel('IBAN').fill('DE89370400440532013000');
  await form.getByLabel('Net days').fill('30');
  await button(form, 'Submit').tap();
  await expectToSee(phone, 'Nothing waits for you');
  await expectText(status(desk), 'Succeeded');
  await expectText(
    desk.getByRole('group', { name: 'Output' }),
    /"iban": "DE89370400440532013000"[^]*"netDays": 30|"netDays": 30[^]*"iban"/,
  );
});

test('the inbox has only what is mine to answer: questions, grants, and no approval of my own', async () => {
  const office = await Office.create(world);
  const me = await office.hire('Me', { capabilities: ['files:read', 'files:write'] });
  const other = await office.hire('Other');
  await office.open({ title: 'Theirs', assignees: [other.email] });
  await office.open({ title: 'Mine', requester: me.email });
  const quorum = await office.open({ title: 'Both', quorum: 2 });
  await other.answer(quorum, { text: 'Approve' });
  const question = await office.open({
    title: 'Which?',
    kind: 'question',
    options: ['Air', 'Sea'],
  });
  const grant = await office.open({
    title: 'Files',
    kind: 'grant',
    capabilities: ['files:read', 'files:write'],
  });

  const page = await browser.open(me.signedIn, '/');
  const request = (name) => page.getByRole('article', { name });
  const titles = page.getByRole('article').getByRole('heading');
  await expectTexts(titles, ['Files', 'Which?', 'Both', 'Mine']);
  await expectTexts(request('Mine').getByRole('button'), ['Deny']);
  await expectText(request('Both'), /Comment from Other.*Approve/);
  await request('Files').getByLabel('files:write').uncheck();
  await button(request('Files'), 'Approve').click();
  await field(request('Which?'), 'Your answer').fill('By rail');
  await button(request('Which?'), 'Send').click();
  await button(request('Both'), 'Approve').click();
  await expectText(request('Both'), 'You have already answered');
  await page.reload();
  await expectTexts(titles, ['Mine']);
  expect(await Promise.all([grant, question, quorum].map((id) => office.read(id)))).toMatchObject([
    { answer: { approvedCapabilities: ['files:read'] } },
    { answer: { text: 'By rail' } },
    { status: 'PENDING', votes: [{ name: 'Me' }] },
  ]);
});

test('a form takes a schema that contains itself, gives null for what may be, and shows a fault within a list', async () => {
  const office = await Office.create(world);
  const inputSchema = {
    type: 'object',
    required: ['name', 'note'],
    properties: {
      name: { type: 'string' },
      note: { type: ['string', 'null'] },
      sizes: { anyOf: [{ type: 'array', items: { type: 'number' } }, { type: 'object' }] },
      parent: { $ref: '#/$defs/parent' },
      labels: { type: 'object', additionalProperties: { type: 'string' } },
    },
    $defs: {
      parent: {
        type: 'object',
        properties: { code: { type: 'string' }, parent: { $ref: '#/$defs/parent' } },
      },
    },
  };
  const id = await office.open({
    kind: 'input',
    title: 'Category',
    schemaJson: JSON.stringify(inputSchema),
  });
  const page = await browser.open(office.tenant, `/inbox/${id}`);
  await page.getByLabel('Name').fill('Bolts');
  await button(page, 'Add parent').click();
  await field(page, 'Code').fill('H-1');
  for (const name of ['first', '2nd']) {
    await button(page, 'Add to labels').click();
    await field(page, 'Name').last().pressSequentially(name);
    await field(page, `Value of ${name}`).fill(`The ${name}`);
  }
  await field(page, 'Sizes').fill('[4, "five"]');
  await button(page, 'Submit').click();
  await expectToSee(page, '[1]: This must be');
  await field(page, 'Sizes').clear();
  await button(page, 'Submit').click();
  await expectToSee(page, 'Answered');
  expect(JSON.parse((await office.read(id)).answer.dataJson)).toEqual({
    name: 'Bolts',
    note: null,
    parent: { code: 'H-1' },
    labels: { first: 'The first', '2nd': 'The 2nd' },
  });
});

test('a dead letter is found, its failed step read, and it is replayed', async () => {
  const tenant = await Tenant.create(world.stack);
  const erp = world.partner.route((_, call) =>
    call <= 2 ? { status: 503, body: { error: 'Stocktaking' } } : { body: {} },
  );
  const book = { ...nodes.post(erp.url, {}, 'book'), retry: { maxAttempts: 2, initialMs: 10 } };
  const { type, key } = await tenant.listen(chain(nodes.set('x', 1), book));
  const page = await browser.open(tenant, '/operations');
  await expectToSee(page, 'No dead letters');
  const failed = await tenant.publish(type);

  await page.getByRole('link', { name: key }).click();
  await button(page, 'Show the failed step').click();
  await expectText(details(page), /answered 503[^]*Attempts[^]*Stocktaking/);
  await page.getByText('Graph', { exact: true }).click();
  await expectText(card(page, 'book'), /failed/);
  await button(page, 'Replay').click();
  await expectText(status(page), 'Succeeded');
  expect(page.url()).not.toContain(failed);
  expect(erp.received).toHaveLength(3);
  await page.getByRole('link', { name: 'Operations' }).click();
  await expectToSee(page, 'No dead letters');
});

test('runs are searched, walked by keyboard down into a child, and controlled', async () => {
  const tenant = await Tenant.create(world.stack);
  await tenant.save(chain(nodes.wait(3_600_000)), { key: 'sleeper' });
  await tenant.save(chain(nodes.child('sleeper')), { key: 'parent' });
  const page = await browser.open(tenant, '/runs');
  await expectToSee(page, 'No runs yet');
  await tenant.run(chain(nodes.atLeast(1)));
  const { id, traceId } = await tenant.until(
    await tenant.start('parent', {}, { subject: { type: 'order', id: '7' } }),
    ({ children }) => children.length > 0,
  );
  await eventually(async () => expect(await page.getByRole('row').count()).toBe(4));

  const names = page.locator('td:nth-child(2) a');
  await field(page, 'Search runs').fill(traceId);
  await expectTexts(names, ['sleeper', 'parent']);
  await field(page, 'Search runs').fill('order:8');
  await expectToSee(page, 'No run matches');
  await field(page, 'Search runs').fill(id);
  await expectTexts(names, ['parent']);
  await names.click();
  await page.waitForURL(`**/runs/${id}`);
  expect(await page.getByRole('link', { name: 'Open the trace' }).getAttribute('href')).toBe(
    `https://traces.example/${traceId}`,
  );

  await expectTexts(rows(page), ['parent', 'child', 'sleeper']);
  await page.getByRole('tree').press('End');
  await expectText(page.locator('[role=treeitem][aria-selected=true]'), /sleeper/);
  await page.getByRole('tree').press('ArrowRight');
  await expectTexts(rows(page), ['parent', 'child', 'sleeper', 'wait']);
  await button(page, 'Pause').click();
  await button(page, 'Resume').click();
  await button(page, 'Pause').waitFor();
  await button(page, 'Cancel run').click();
  await confirm(page, 'Cancel run');
  await expectText(status(page), 'Cancelled');
});

test('a run of 1,000 steps draws only those in view', async () => {
  const tenant = await Tenant.create(world.stack);
  const { id } = await tenant.run(chain(nodes.forEach(chain(nodes.set('x', 1)))), {
    items: [...Array(999).keys()],
  });
  const page = await browser.open(tenant, `/runs/${id}`);
  await page.getByRole('tree').press('End');
  await expectText(rows(page).last(), 'set #999');
  expect(await rows(page).count()).toBeLessThan(60);
});

test("a plan's run shows its agent's calls, tokens and cost, and asks about a risky tool", async () => {
  const tenant = await Tenant.create(world.stack);
  const { prompt } = models.script({ calls: [['refund', { orderId: '1042' }]] }, 'Paid back');
  const features = world.stack.features({
    'penstock.yaml': JSON.stringify({ models: { fast: models.settings('anthropic') } }),
    'desk/settle.scenario.md':
      '---\nname: Settle a complaint\ntools: refund\n---\nPays back what is due.',
    'desk/settle.plan.yaml': JSON.stringify(
      chain({ id: 'decide', type: 'agent', config: { prompt } }),
    ),
    ...toolFile('refund', '() => ({ paid: true })', 'risky: true'),
  });
  await world.stack.addWorker(tenant, features, { MODEL_KEY: models.key }).serving();
  const page = await browser.open(tenant, `/runs/${await tenant.start('settle')}`);
  await expectText(details(page), /May settle call refund\?[^]*"orderId": "1042"/);
  await button(details(page), 'Approve').click();

  await expectText(details(page), /\$0\.0030 · 2,200 tokens/);
  await expectTexts(rows(page), [
    'settle',
    'decide',
    'agent',
    'model fast',
    'awaitApproval',
    'tool refund',
    'model fast',
  ]);
  await rows(page).last().click();
  await expectText(details(page), /claude-haiku-4-5[^]*1,000 in, 100 out[^]*\$0\.0015/);
  const overview = await browser.open(tenant, '/pipelines/settle');
  await card(overview, 'decide').waitFor();
});
