import { chain, nodes, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, card, confirm, expectText, expectTexts, expectToSee, field } from './gestures';

const stack = useStack();
const browser = useBrowser();
let tenant;
let page;

const graph = (least, mark) => chain(nodes.atLeast(least), nodes.set('mark', mark));
const stored = async () => (await tenant.rest('GET /api/pipelines/orders')).body;
const saveTheirs = (definition) => tenant.rest('PATCH /api/pipelines/orders', { definition });

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  await tenant.save(graph(50, 1), { key: 'orders' });
  page = await browser.open(tenant, '/pipelines/orders');
  await card(page, 'minimum').click();
  await field(page, 'Value').fill('60');
});

test('changes to different steps and fields are merged, and an open editor says that someone has saved', async () => {
  const reworded = (least) => {
    const definition = graph(least, 2);
    definition.nodes[0].config.message = 'Far too small';
    return definition;
  };
  await saveTheirs(reworded(50));
  await expectToSee(page, 'has saved version 2 since you began');
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 3.');
  expect((await stored()).definition).toEqual(reworded(60));
});

test('only a clash is put to the user, and dropping a draft can be undone', async () => {
  await saveTheirs(graph(99, 2));
  await button(page, 'Save').click();
  await expectText(page.getByRole('dialog'), /It is now version 2[^]*1 place[^]*99 60/);
  expect(await browser.barriersOn(page)).toEqual([]);
  await confirm(page, 'Use mine there');
  await expectToSee(page, 'Saved as version 3.');
  expect((await stored()).definition).toEqual(graph(60, 2));

  await field(page, 'Value').fill('70');
  await saveTheirs(graph(99, 2));
  await button(page, 'Save').click();
  await confirm(page, 'Drop all of mine');
  await expectText(card(page, 'minimum'), 'at least 99');
  await button(page, 'Undo').click();
  await expectText(card(page, 'minimum'), 'at least 70');
  expect((await stored()).version).toBe(4);

  const leadingTo = (id, name) =>
    chain({ ...nodes.atLeast(99), name: 'Least total' }, { ...nodes.set('x', 1, id), name });
  await page.locator('.toolbar').getByText('JSON').click();
  await field(page, 'Definition').fill(JSON.stringify(leadingTo('a', 'My step')));
  await saveTheirs(leadingTo('b', 'Their step'));
  await button(page, 'Save').click();
  await expectText(page.getByRole('dialog'), /from Least total › to\s+"Their step" "My step"/);
});

test('a save whose reply was lost counts as saved when it is tried again', async () => {
  const lose = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await page.route('**/UpdatePipeline', lose, { times: 1 });
  await page.route('**/{GetPipeline,ListPipelineVersions}*', (route) => route.abort());
  const failed = page.waitForEvent('requestfailed', (each) => each.url().includes('Update'));
  await button(page, 'Save').click();
  await failed;
  await page.unrouteAll();
  await button(page, 'Save').click();
  await expectToSee(page, /^Saved(?: as version|\.)/);
  expect(await page.getByRole('dialog').count()).toBe(0);
  expect((await stored()).version).toBe(2);
});

test("a deleted step's neighbours are joined, and a save that cuts a step off asks first", async () => {
  await page.locator('.toolbar').getByText('JSON').click();
  const last = { ...nodes.set('end', 1, 'last'), name: 'The last step' };
  const three = chain(nodes.atLeast(60), nodes.set('mark', 1), last);
  await field(page, 'Definition').fill('{"nodes": [');
  await page.locator('.toolbar').getByText('Graph').click();
  await confirm(page, 'Keep editing');
  await field(page, 'Definition').fill(JSON.stringify(three));
  await page.locator('.toolbar').getByText('Graph').click();
  await card(page, 'set').click();
  await page.keyboard.press('Delete');
  await expectTexts(page.locator('.card strong'), ['minimum', 'The last step']);
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');
  expect((await stored()).definition.edges).toMatchObject([{ from: 'minimum', to: 'last' }]);

  await page.locator('.toolbar').getByText('JSON').click();
  const start = { id: 'start', type: 'start' };
  const cut = { nodes: [start, ...three.nodes], edges: [{ from: 'start', to: 'minimum' }] };
  await field(page, 'Definition').fill(JSON.stringify(cut));
  await button(page, 'Save').click();
  await expectText(page.getByRole('dialog'), /Nothing leads to .*"The last step"/);
  await confirm(page, 'Keep editing');
  expect((await stored()).version).toBe(2);

  // A step that the saved version has already cut off is not asked about again.
  await button(page, 'Save').click();
  await confirm(page, 'Save anyway');
  await expectToSee(page, 'Saved as version 3.');
  await field(page, 'Definition').fill(JSON.stringify(cut).replace('60', '70'));
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 4.');
});
