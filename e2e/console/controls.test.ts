import { chain, nodes, Office, scenario, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { addStep, button, card, expectTexts, expectToSee, field } from './gestures';

const world = usePeople();
const browser = useBrowser();
let office;
let tenant;

beforeEach(async () => {
  office = await Office.create(world);
  ({ tenant } = office);
});

const visit = (page, path) => page.goto(`${world.stack.dev.url}/console${path}`);

test("a scenario's schedule cannot be edited, and a workflow cannot be run again", async () => {
  const features = world.stack.features({
    ...scenario('report', 'run: async () => 1', { frontmatter: "schedule: '0 0 29 2 *'" }),
    ...scenario('signup', 'run: async () => 1', { kind: 'workflow' }),
  });
  await world.stack.addWorker(tenant, features).serving();
  const page = await browser.open(tenant, '/operations/schedules');
  await expectTexts(page.getByRole('row', { name: /report/ }).getByRole('button'), ['Disable']);

  const service = await tenant.ended(await tenant.start('report'));
  await visit(page, `/runs/${service.id}`);
  await button(page, 'Run again').waitFor();
  // Only a graph can have saved tests.
  expect(await button(page, 'Save as test').count()).toBe(0);

  const workflow = await tenant.ended(await tenant.start('signup', {}, { targetKey: 'ann' }));
  const pipeline = page.waitForResponse(/GetPipeline$/);
  await visit(page, `/runs/${workflow.id}`);
  await (await pipeline).finished();
  await expectToSee(page, 'Succeeded');
  expect(await button(page, 'Run again').count()).toBe(0);
});

test('no rollback is offered to a version that does not exist', async () => {
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  await tenant.rest('PATCH /api/pipelines/orders', { definition: chain(nodes.atLeast(60)) });
  const page = await browser.open(tenant, '/pipelines/orders/versions?version=9');
  await expectToSee(page, 'Not found');
  expect(await button(page, 'Roll back').count()).toBe(0);
  await page.getByRole('button', { name: /^Version 1/ }).click();
  await button(page, 'Roll back').waitFor();
});

/** WCAG's ratio between a field's text and its ground. Axe passes over fields that are disabled. */
function contrastOf(input) {
  const luminanceOf = (color) => {
    const [red, green, blue] = color
      .match(/[\d.]+/g)
      .map((part) => part / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const { color, backgroundColor, opacity } = getComputedStyle(input);
  const [text, ground] = [color, backgroundColor].map(luminanceOf);
  return (opacity * (text - ground) + ground + 0.05) / (ground + 0.05);
}

test("a viewer can read a step's values in the dark scheme, and gets no Submit in a widget", async () => {
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  const viewer = await tenant.withKey({ role: 'viewer' });
  const page = await browser.open(viewer, '/pipelines/orders', { colorScheme: 'dark' });
  await card(page, 'minimum').click();
  for (const name of ['Value', 'Comparison', 'Message']) {
    expect(await field(page, name).isDisabled()).toBe(true);
    expect(await field(page, name).evaluate(contrastOf)).toBeGreaterThan(4.5);
  }

  const schema = { type: 'object', properties: { boxes: { type: 'integer' } } };
  const widget = { file: 'ui://penstock/form', inputJson: JSON.stringify({ schema }) };
  await visit(page, `/inbox/${await office.open({ kind: 'widget', widget })}`);
  await page.getByLabel('Boxes').waitFor();
  expect(await button(page, 'Submit').count()).toBe(0);

  const html = `<button onclick="penstock.submit(1).catch(({ message }) => (this.textContent = message))">Send</button>`;
  await visit(page, `/inbox/${await office.open({ kind: 'widget', widget: { html } })}`);
  await expectToSee(page, 'Nothing that you enter in it can be submitted.');
  await button(page.frameLocator('iframe'), 'Send').click();
  await expectToSee(page.frameLocator('iframe'), 'Your role does not let you answer requests.');
});

test('a view whose code is gone, as after an upgrade, offers to reload', async () => {
  const page = await browser.open(tenant, '/pipelines');
  await page.route(/metrics-page/, (route) => route.fulfill({ status: 404 }), { times: 1 });
  await page.getByRole('link', { name: 'Metrics' }).click();
  await expectToSee(page, 'This view could not be shown');
  await button(page, 'Reload').click();
  await expectToSee(page, 'No run has ended in this time');
});

test("a scan finds nothing in a new table's form, whose columns have no names yet", async () => {
  const page = await browser.open(tenant, '/new-pipeline');
  await addStep(page, 'Decision table', 'Prices');
  expect(await browser.barriersOn(page, { isStrict: true })).toEqual([]);
});

test("a new condition's empty fields are marked in the form's own words", async () => {
  const page = await browser.open(tenant, '/new-pipeline');
  await addStep(page, 'Validate', 'Minimum');
  await expectTexts(page.locator('.mantine-InputWrapper-error'), [
    'This is required.',
    'This is required.',
  ]);
});
