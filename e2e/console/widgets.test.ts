import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DurableRunService, MetricsService } from '@penstock/api';
import { eventually, Office, ROOT, scenario, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { parse } from 'yaml';
import { button, expectText, expectToSee, field } from './gestures';

const world = usePeople();
const browser = useBrowser();
let office;
let tenant;
let folder;
let worker;

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  folder = world.stack.features(
    scenario('helper', 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)'),
  );
  for (const example of ['stocktake', 'tuning']) {
    cpSync(join(ROOT, 'examples', example, 'features'), folder, { recursive: true });
  }
  worker = await world.stack.addWorker(tenant, folder).serving();
});

const frameOf = (page) => page.frameLocator('iframe');
const helper = async (...call) => tenant.ended(await tenant.start('helper', call));

test('a page takes three submits in order across a restart, shows state and an image, and closes', async () => {
  const runId = await tenant.start('stocktake', { items: ['Bolts', 'Nuts', '<b>Washers'] });
  const page = await browser.open(tenant, '/inbox');
  await button(page, 'Open').click();
  const frame = frameOf(page);
  const record = async (item, count) => {
    await frame.getByRole('combobox').selectOption(item);
    await frame.getByRole('spinbutton').fill(count);
    await button(frame, 'Record').click();
  };
  await record('Nuts', '4');
  await expectText(frame.getByRole('status'), 'Nuts: 4');
  await worker.kill();
  await record('<b>Washers', '9');
  await record('Bolts', '12');
  worker = await world.stack.addWorker(tenant, folder).serving();
  await expectText(frame.getByRole('status'), 'Nuts: 4, <b>Washers: 9, Bolts: 12');
  await eventually(async () =>
    expect(await frame.getByRole('img').evaluate((image) => image.naturalHeight)).toBe(66),
  );

  await button(frame, 'Done').click();
  await button(page, '1 new').click();
  await button(page, 'Correct them').waitFor();
  await page.locator('iframe').waitFor({ state: 'detached' });
  await button(page, 'Deny').waitFor();

  await button(page, 'Correct them').click();
  await field(frame, 'Nuts').fill('-1');
  await button(frame, 'Book these').click();
  await expectText(frame.getByRole('alert'), 'data.counts[0][1]: This must be at least 0.');
  await field(frame, 'Nuts').fill('5');
  await button(frame, 'Book these').click();
  expect((await tenant.ended(runId)).output).toEqual({
    counts: [
      ['Nuts', 5],
      ['<b>Washers', 9],
      ['Bolts', 12],
    ],
  });
});

test('a page that asks who can submit shows a viewer its state, and none of its buttons', async () => {
  const runId = await tenant.start('stocktake', { items: ['Bolts'] });
  const id = await office.pending(runId);
  const counter = frameOf(await browser.open(tenant, `/inbox/${id}`));
  await counter.getByRole('spinbutton').fill('3');
  await button(counter, 'Record').click();

  const viewer = await tenant.withKey({ role: 'viewer' });
  const reader = frameOf(await browser.open(viewer, `/inbox/${id}`));
  await expectText(reader.getByRole('status'), 'Bolts: 3');
  expect(await reader.getByRole('button').count()).toBe(0);
  await tenant.client(DurableRunService).cancelRun({ id: runId });
  await tenant.ended(runId);
});

test("a page cannot read the console's credentials, call the API, or leave", async () => {
  const { url, received } = world.partner.route(() => ({ body: {} }));
  const html = `<pre></pre><script>
    const tries = {
      storage: () => localStorage.getItem('penstock.credentials'),
      cookie: () => document.cookie,
      parent: () => parent.localStorage.getItem('penstock.credentials'),
      address: () => parent.location.href,
      api: () => fetch('/api/pipelines', { mode: 'no-cors' }),
      outside: () => fetch('${url}', { mode: 'no-cors' }),
      image: () => Object.assign(new Image(), { src: '${url}' }).decode(),
      top: () => void (top.location = '${url}'),
      window: () => open('${url}').closed,
    };
    Promise.allSettled(Object.values(tries).map(async (each) => each())).then((results) => {
      const worked = Object.keys(tries).filter((_, index) => results[index].status === 'fulfilled');
      document.querySelector('pre').textContent = JSON.stringify({ worked, at: location.pathname + location.hash, from: document.referrer });
      penstock.onEvent(() => (location = '${url}'));
    });
  </script>`;
  const { widgetId } = (await helper('openWidget', { html })).output;
  const page = await browser.open(tenant, `/inbox/${widgetId}`);
  await expectText(frameOf(page).locator('pre'), '{"worked":[],"at":"/console/frame","from":""}');
  await helper('updateWidget', { widgetId, event: 'leave' });
  const blocked = [];
  await eventually(() => {
    blocked.push(...browser.takeMishaps());
    expect(blocked.join()).toContain('frame-src');
  });
  expect(received).toEqual([]);
  // The frame has a process of its own, whose reports of what it blocked may come at any time.
  await page.context().close();
  browser.takeMishaps();
  await helper('closeWidget', widgetId);
});

test("a page follows the console's colour scheme, and keeps what was typed in it", async () => {
  const { widgetId } = (await helper('openWidget', { html: '<input>' })).output;
  const page = await browser.open(tenant, `/inbox/${widgetId}`, { colorScheme: 'light' });
  const input = frameOf(page).getByRole('textbox');
  const scheme = () => input.evaluate((element) => getComputedStyle(element).colorScheme);
  await input.fill('Bolts');
  expect(await scheme()).toBe('light');

  await page.emulateMedia({ colorScheme: 'dark' });
  await eventually(async () => expect(await scheme()).toBe('dark'));
  expect(await input.inputValue()).toBe('Bolts');
  await helper('closeWidget', widgetId);
});

test('a link shows the page on a phone with no sign-in, and opening it decides nothing', async () => {
  const person = await office.hire('Checker');
  const html = `<button onclick="penstock.submit({ sure: true })">Yes</button><p></p>
    <script>penstock.submit({ sure: false }).catch(({ message }) => console.log(message));</script>`;
  const runId = await tenant.start('helper', [
    'awaitApproval',
    { title: 'Sure?', assignees: [person.email], widget: { html } },
  ]);
  const { url } = await eventually(() => world.telegram.in(person.telegramUserId)[0].keys[0]);
  const page = await browser.newPage({ viewport: { width: 390, height: 600 } });
  const said = [];
  page.on('console', (message) => said.push(message.text()));
  await page.goto(url);
  await eventually(() => expect(said.join()).toContain('only when someone presses something'));
  await button(frameOf(page), 'Yes').click();
  await expectToSee(page, 'Answered by Checker');
  expect((await tenant.ended(runId)).output).toMatchObject({
    actionId: 'widget',
    data: { sure: true },
    votes: [{ channel: 'link' }],
  });
});

test("Penstock's own form answers an input, field by field", async () => {
  const inputSchema = {
    type: 'object',
    required: ['boxes'],
    properties: { boxes: { type: 'integer', title: 'Boxes', maximum: 9 } },
  };
  const widget = { file: 'ui://penstock/form', input: { values: { boxes: 12 } } };
  const runId = await tenant.start('helper', [
    'requestInput',
    { title: 'How many?', inputSchema, widget },
  ]);
  const page = await browser.open(tenant, `/inbox/${await office.pending(runId)}`);
  await button(page, 'Submit').click();
  await expectToSee(page, 'This must be at most 9.');
  await page.getByLabel('Boxes').fill('8');
  await button(page, 'Submit').click();
  expect((await tenant.ended(runId)).output).toEqual({ boxes: 8 });
});

test.each(['light', 'dark'])(
  'a proposal is reviewed with its diff and backtest, in the %s scheme',
  async (colorScheme) => {
    const { definition } = parse(
      readFileSync(join(ROOT, 'examples/tuning/minimum-order.yaml'), 'utf8'),
    );
    const { key } = await tenant.save(definition);
    for (const total of [10, 55, 80]) {
      await tenant.recorded(
        (await tenant.gate(key, { total }, { subject: { type: 'order', id: total } })).body.id,
      );
    }
    const measure = { name: 'margin', id: key, value: 4, subject: { type: 'order', id: '80' } };
    expect((await tenant.rest('POST /api/measures', measure)).status).toBe(202);
    await eventually(async () => {
      const { versions } = await tenant
        .client(MetricsService)
        .getPipelineMetrics({ pipeline: key });
      expect(versions[0].measures).toHaveLength(1);
    });
    const starter = await tenant.withKey({ role: 'editor' });
    const runId = await starter.start('cycle', { entity: key });
    const page = await browser.open(tenant, `/inbox/${await office.pending(runId)}`, {
      colorScheme,
    });
    await expectText(field(page, 'Diff'), /- +"value": 50\n\+ +"value": 60/);
    await expectToSee(page, 'order 55: succeeded → rejected');
    expect(await browser.barriersOn(page)).toEqual([]);
    await button(page, 'Approve').click();
    expect((await tenant.ended(runId)).output.version).toBe(2);
  },
);
