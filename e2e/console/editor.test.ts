import { readFileSync } from 'node:fs';
import { ApiKeyService } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import { chain, eventually, nodes, runCli, Tenant, usePartner } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { globSync } from 'tinyglobby';
import {
  addStep,
  button,
  card,
  choice,
  confirm,
  dragEdge,
  expectText,
  expectTexts,
  expectToSee,
  field,
  fillCondition,
} from './gestures';

const { stack, partner } = usePartner({ own: true });
const browser = useBrowser();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const stored = async (key) => (await tenant.rest(`GET /api/pipelines/${key}`)).body;
const titles = (page) => page.locator('.card strong');
const tab = (page, name) => page.getByRole('tab', { name, exact: true }).click();

async function save(page, message = /^Saved(?: as version|\.)/) {
  await button(page, 'Save').click();
  await expectToSee(page, message);
}

test('a gate is built by mouse and forms, tested, saved, and then enforced', async () => {
  const page = await browser.open(tenant, '/');
  await page.getByRole('link', { name: 'New graph' }).click();
  await page.getByPlaceholder('Order checks').fill('Order tiers');
  await page.getByLabel('Trigger').fill('order.pre');

  await addStep(page, 'Validate', 'Minimum');
  await expectToSee(page.getByRole('tabpanel'), 'This is required.');
  expect(await button(page, 'Save').isDisabled()).toBe(true);
  await fillCondition(page, 'order.total', 'is at least', '50');
  await field(page, 'Message').fill('Orders start at 50');

  const tiers = [
    ['gold', '1000'],
    ['silver', '200'],
    ['bronze', '100'],
  ];
  await addStep(page, 'Switch', 'Tier');
  for (const [index, [label, least]] of tiers.entries()) {
    if (index > 0) await button(page, 'Add case').click();
    const group = page.getByRole('group', { name: `Case ${index + 1}`, exact: true });
    await group.getByLabel('Label').fill(label);
    await fillCondition(group, 'order.total', 'is at least', least);
  }
  await expectTexts(card(page, 'Tier').locator('.port'), [
    'gold',
    'silver',
    'bronze',
    'default',
    'unknown',
  ]);
  for (const [label] of tiers) {
    await card(page, 'Tier').locator('strong').click();
    await addStep(page, 'Transform', `Mark ${label}`);
    await field(page, 'Field to set').first().fill('order.tier');
    await field(page, 'Value').fill(label);
  }

  await page.getByRole('button', { name: 'Fit View' }).click();
  await dragEdge(page, 'start', 'success', 'Minimum');
  await dragEdge(page, 'Minimum', 'success', 'Tier');
  for (const [label] of tiers) await dragEdge(page, 'Tier', label, `Mark ${label}`);

  await tab(page, 'Test');
  await field(page, 'total').fill('250');
  await button(page, 'Run test').click();
  await expectTexts(page.locator('.card[data-tone=good] strong'), [
    'start',
    'Minimum',
    'Tier',
    'Mark silver',
  ]);
  expect(await page.locator('.wire[data-tone=good]').count()).toBe(3);
  await expectText(
    page.getByRole('group', { name: 'switch', exact: true }),
    /gold\s+order.total is at least 1000\s+It is 250\s+silver/,
  );
  expect(await browser.barriersOn(page)).toEqual([]);
  expect((await tenant.gate('order.pre', {})).body.status).toBe('SKIPPED');

  await save(page, 'Saved as version 1.');
  await page.waitForURL('**/pipelines/order-tiers');
  const { definition } = await stored('order-tiers');
  expect(definition.edges.map(({ branch }) => branch)).toEqual([
    'success',
    'success',
    'gold',
    'silver',
    'bronze',
  ]);
  const ask = (total) => tenant.gate('order.pre', { order: { total } });
  expect(await ask(20)).toMatchObject({ status: 422, body: { reasons: ['Orders start at 50'] } });
  const outputs = await Promise.all(
    [60, 100, 250, 1000].map(async (total) => (await ask(total)).body.output.order.tier),
  );
  expect(outputs).toEqual([undefined, 'bronze', 'silver', 'gold']);

  await page.goto(`${stack.dev.url}/console/new-pipeline`);
  await page.getByPlaceholder('Order checks').fill('Stricter');
  await page.getByLabel('Trigger').fill('order.pre');
  await expectToSee(page, /"order-tiers" has this trigger.* This one would not run/);
});

test('a backtest shows which of 200 orders a higher minimum rejects, and the save can be rolled back', async () => {
  const erp = partner.route();
  await tenant.save(chain(nodes.atLeast(50), nodes.post(erp.url, { total: '{{total}}' })), {
    key: 'orders',
  });
  const orders = Array.from({ length: 200 }, (_, index) => ({
    id: String(index),
    total: (index * 37) % 400,
  }));
  for (const { id, total } of orders) {
    await tenant.gate('orders', { total }, { subject: { type: 'order', id } });
  }
  await eventually(async () => expect(await tenant.executions('orders')).toHaveLength(200));
  const sentBefore = erp.received.length;

  const page = await browser.open(tenant, '/pipelines/orders');
  await card(page, 'minimum').click();
  await field(page, 'Field').first().click();
  await expectToSee(page.getByRole('listbox'), 'total');
  await field(page, 'Value').fill('120');
  await tab(page, 'Backtest');
  await button(page, 'Run backtest').click();
  await expectToSee(page, 'Replayed 200 runs.');
  const lost = orders
    .filter(({ total }) => total >= 50 && total < 120)
    .map(({ id }) => `order:${id}`);
  await expectTexts(
    page.getByRole('list', { name: 'Runs that would differ' }).getByRole('link'),
    lost.toReversed(),
  );
  await expectText(page.getByRole('group', { name: 'Would change' }), `${lost.length}`);
  expect(await browser.barriersOn(page)).toEqual([]);

  // Nor does a test send anything, unless it is told to.
  await tab(page, 'Test');
  await field(page, 'total').fill('500');
  await button(page, 'Run test').click();
  await expectText(page.getByRole('region', { name: 'Result' }), /Succeeded/);
  expect(erp.received).toHaveLength(sentBefore);

  await save(page, 'Saved as version 2.');
  expect((await tenant.gate('orders', { total: 60 })).status).toBe(422);
  await page.getByRole('link', { name: 'Versions' }).click();
  await expectText(page.getByRole('list', { name: 'Changes' }), /conditions.value\s+50 120/);
  await expectTexts(page.locator('.card[data-tone=warn] strong'), ['minimum']);
  await page.getByRole('button', { name: /^Version 1/ }).click();
  await button(page, 'Roll back').click();
  await confirm(page, 'Roll back');
  await expectToSee(page, 'Version 3 now does what version 1 did.');
  expect((await tenant.gate('orders', { total: 60 })).status).toBe(200);
});

test('opening, reading and saving each example and case changes nothing', async () => {
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  // Those that are left out are other versions of the tuning example's graph.
  const files = globSync(['examples/**/*.yaml', '!examples/safe-change']).filter((file) =>
    /^definition:/m.test(readFileSync(file, 'utf8')),
  );
  for (const file of files) {
    expect(await runCli(['pipeline', 'save', file], { env })).toMatchObject({ code: 0 });
  }
  const cases = readFileSync('e2e/cases/graphs.jsonl', 'utf8')
    .trim()
    .split('\n')
    .map((line) => parseJson(line).definition);
  const large = parseJson('9223372036854775807');
  for (const definition of [
    ...cases,
    chain(nodes.atLeast(large), nodes.set('ids', [large, { large }])),
  ]) {
    await tenant.save(definition);
  }
  const { pipelines } = (await tenant.rest('GET /api/pipelines')).body;
  expect(pipelines).toHaveLength(files.length + cases.length + 1);

  const page = await browser.open(tenant, '/pipelines');
  for (const { key } of pipelines) {
    const before = await tenant.rest(`GET /api/pipelines/${key}`);
    await page.goto(`${stack.dev.url}/console/pipelines/${key}`);
    await titles(page).first().waitFor();
    // Each node's form is drawn once.
    for (const node of await page.locator('.react-flow__node').all()) await node.press('Enter');
    await page.locator('.toolbar').getByText('JSON').click();
    expect(printJson(parseJson(await field(page, 'Definition').inputValue()))).toBe(
      printJson(before.body.definition),
    );
    await save(page, 'so it stays version 1');
    expect((await tenant.rest(`GET /api/pipelines/${key}`)).text).toBe(before.text);
  }
});

test('an edit beside a 19-digit number keeps its digits, and one that is typed keeps its own', async () => {
  const { key } = await tenant.save(
    chain(nodes.atLeast(parseJson('9223372036854775807')), nodes.set('id', 1)),
  );
  const page = await browser.open(tenant, `/pipelines/${key}`);
  await card(page, 'minimum').click();
  await field(page, 'Message').fill('Far too small');
  await card(page, 'set').click();
  await field(page, 'Value').fill('1234567890123456789');
  await save(page, 'Saved as version 2.');
  expect(printJson((await stored(key)).definition)).toMatch(
    /"value":9223372036854775807.*"value":1234567890123456789/,
  );
});

test('steps are inserted, copied, deleted and laid out, and each of those is undone', async () => {
  const { key } = await tenant.save(
    chain(nodes.atLeast(5), nodes.forEach(chain(nodes.set('x', 1, 'inner')))),
  );
  const page = await browser.open(tenant, `/pipelines/${key}`);
  await page.getByRole('button', { name: /^Insert a step on minimum/ }).click();
  await choice(page, 'Wait').click();
  await card(page, 'wait').click();
  await page.keyboard.press('ControlOrMeta+c');
  await page.keyboard.press('ControlOrMeta+v');
  await expectTexts(titles(page), ['minimum', 'each', 'wait', 'wait-2']);
  await expectToSee(page, '1 fault');
  await page.keyboard.press('Delete');
  await expectTexts(titles(page), ['minimum', 'each', 'wait']);
  await page.keyboard.press('ControlOrMeta+z');
  await expectTexts(titles(page), ['minimum', 'each', 'wait', 'wait-2']);
  await button(page, 'Redo').click();
  await button(page, 'Lay out automatically').click();

  await button(page, 'Open each').click();
  await card(page, 'inner').click();
  await field(page, 'Id').fill('renamed');
  await page.getByRole('link', { name: 'Versions' }).click();
  await confirm(page, 'Keep editing');
  await save(page, 'Saved as version 2.');
  expect((await stored(key)).definition).toMatchObject({
    nodes: [
      { position: { y: 0 } },
      { config: { definition: { nodes: [{ id: 'renamed' }] } } },
      { id: 'wait' },
    ],
    edges: [
      { from: 'minimum', to: 'wait' },
      { from: 'wait', to: 'each', branch: 'success' },
    ],
  });
});

test('what is typed is the value that it looks like, and short forms and stray keys are shown', async () => {
  const vip = {
    id: 'vip',
    type: 'if',
    config: { conditions: { field: 'vip', op: 'eq', value: 1 } },
  };
  const ask = { id: 'ask', type: 'approval', config: { title: 'Go?', assignees: 'group:finance' } };
  const { key } = await tenant.save(chain(vip, nodes.post(partner.route().url, 0), ask));
  const page = await browser.open(tenant, `/pipelines/${key}?panel=test`);
  const retype = async (name, text) => {
    await field(page.getByRole('tabpanel'), name).clear();
    await page.keyboard.type(text);
  };
  await card(page, 'vip').click();
  await retype('Value', 'true');
  await card(page, 'post').click();
  await retype('Body', '{"id": "{{id}}"}');

  // In a form, Backspace deletes no step, and a choice can be undone from where it was made.
  await button(page, 'Add option').first().press('Backspace');
  await field(page, 'If it fails').selectOption('continue');
  await field(page, 'If it fails').press('ControlOrMeta+z');

  await page.locator('.toolbar').getByText('JSON').click();
  const text = await field(page, 'Definition').inputValue();
  await field(page, 'Definition').fill(text.replace('"title"', '"mesage": "Hi", "title"'));
  await page.locator('.toolbar').getByText('Graph').click();
  await card(page, 'ask').click();
  expect(await field(page, 'Assignees').inputValue()).toBe('group:finance');
  await expectToSee(page.getByRole('tabpanel'), 'Did you mean "message"?');
  await field(page, 'mesage').clear();

  await save(page, 'Saved as version 2.');
  expect((await stored(key)).definition.nodes).toEqual([
    { ...vip, config: { conditions: { field: 'vip', op: 'eq', value: true } } },
    nodes.post(expect.any(String), { id: '{{id}}' }),
    ask,
  ]);
});

test('a draft outlasts the sign-in under which it was begun, and still lands on no unseen save', async () => {
  const { key } = await tenant.save(chain(nodes.atLeast(50)));
  const keys = tenant.client(ApiKeyService);
  const { apiKey, key: made } = await keys.createApiKey({ role: 'editor' });
  const page = await browser.open(new Tenant(stack, {}, apiKey), `/pipelines/${key}`);
  await card(page, 'minimum').click();
  await field(page, 'Value').fill('60');
  await keys.revokeApiKey({ id: made.id });
  await tenant.rest(`PATCH /api/pipelines/${key}`, { definition: chain(nodes.atLeast(99)) });
  await eventually(async () => {
    await page.evaluate("dispatchEvent(new Event('visibilitychange'))");
    expect(await button(page, 'Sign in with a key').isVisible()).toBe(true);
  });

  // This differs from the page's address only in its fragment.
  await page.goto(`${page.url()}#key=${tenant.apiKey}`);
  await expectText(card(page, 'minimum'), 'at least 60');
  await button(page, 'Save').click();
  await expectText(page.getByRole('dialog'), /99 60/);
});
