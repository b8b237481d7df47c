import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, card, expectText, expectTexts, expectToSee, field } from './gestures';

const { stack, partner } = usePartner();
const browser = useBrowser();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

test('a test shows every part of a condition, and is marked as old once its input changes', async () => {
  const all = [
    { field: 'total', op: 'gte', value: 50 },
    { not: { field: 'count', op: 'eq', value: 0 } },
    { field: 'total', op: 'lte', valueFrom: 'limit' },
  ];
  const check = { id: 'check', type: 'validate', config: { conditions: { all } } };
  await tenant.save(chain(check), { key: 'orders' });
  const page = await browser.open(tenant, '/pipelines/orders?panel=test');
  for (const [name, value] of Object.entries({ total: '20', count: '0', limit: '30' })) {
    await field(page, name).fill(value);
  }
  await button(page, 'Run test').click();
  const result = page.getByRole('region', { name: 'Result' });
  await expectTexts(result.locator('.finding[data-tone=bad]'), [
    expect.stringContaining('total is at least 50'),
    expect.stringMatching(/not/i),
  ]);
  await expectText(result.locator('.finding[data-tone=good]'), 'It is 20, and limit is 30');

  await field(page, 'total').fill('25');
  await expectToSee(result, /^Old$/);
  expect(await page.locator('.card[data-tone=bad]').count()).toBe(0);
});

test("a switch shows every part of a case's condition", async () => {
  const all = [
    { field: 'total', op: 'gte', value: 1000 },
    { field: 'country', op: 'eq', value: 'BR' },
  ];
  const tier = {
    id: 'tier',
    type: 'switch',
    config: { cases: [{ label: 'gold', when: { all } }] },
  };
  const { id } = await tenant.run(chain(tier), { total: 20, country: 'DE' });
  const page = await browser.open(tenant, `/runs/${id}?step=0`);
  await expectTexts(page.locator('.finding[data-tone=bad]'), [
    expect.stringContaining('It is 20'),
    expect.stringContaining('It is "DE"'),
  ]);
});

test('a condition inside a loop shows every part, unless what a part reads is not on record', async () => {
  const all = [
    { field: 'item.quantity', op: 'gt', value: 0 },
    { formula: 'item.quantity + 2 <= limit' },
    { field: 'stock', op: 'gt', value: 0 },
    { field: 'reply.status', op: 'eq', value: 200 },
  ];
  const check = { id: 'check', type: 'if', config: { conditions: { all } } };
  const ask = nodes.request(partner.route().url);
  const loop = nodes.forEach(chain(nodes.set('stock', 7, 'look up'), ask, check));
  await tenant.save(chain(nodes.set('limit', 5), loop), { key: 'orders' });
  await tenant.save(chain(nodes.child('orders')), { key: 'caller' });
  const input = { items: [{ quantity: 9 }, { quantity: 0 }], limit: 1, stock: 0 };
  const { id } = await tenant.ended(await tenant.start('caller', input));
  const page = await browser.open(tenant, `/runs/${id}`);
  await page.getByRole('treeitem', { name: /^orders/ }).click();
  await page.getByRole('treeitem', { name: /^check #2/ }).click();
  const parts = [
    expect.stringMatching(/more than 0\s+It is 0$/),
    expect.stringContaining('<= limit'),
    expect.stringContaining('It is 7'),
    expect.stringContaining('not on record'),
  ];
  await expectTexts(page.locator('.finding'), parts);
  await expectTexts(page.locator('.finding[data-tone=good]'), parts.slice(1, 3));
});

test('an edge that leads past a card goes around it', async () => {
  const conditions = { field: 'vip', op: 'exists' };
  const column = [
    { id: 'vip', type: 'if', config: { conditions } },
    nodes.set('a', 1, 'middle'),
    nodes.set('b', 1, 'last'),
  ].map((node, index) => ({ ...node, position: { x: 0, y: 160 * index } }));
  const edges = [
    { from: 'vip', to: 'middle', branch: 'then' },
    { from: 'vip', to: 'last', branch: 'else' },
    { from: 'middle', to: 'last' },
  ];
  const { key } = await tenant.save({ nodes: column, edges });
  const page = await browser.open(tenant, `/pipelines/${key}`);
  const paths = page.locator('.react-flow__edge-path');
  await eventually(async () => {
    expect(await paths.count()).toBe(3);
    const points = await paths.evaluateAll((all) =>
      all.flatMap((path) =>
        Array.from({ length: 100 }, (_, step) =>
          DOMPoint.fromPoint(path.getPointAtLength((path.getTotalLength() * step) / 100))
            .matrixTransform(path.getScreenCTM())
            .toJSON(),
        ),
      ),
    );
    const box = await card(page, 'middle').boundingBox();
    const isWithin = (at, start, size) => at > start + 8 && at < start + size - 8;
    expect(
      points.filter(({ x, y }) => isWithin(x, box.x, box.width) && isWithin(y, box.y, box.height)),
    ).toEqual([]);
  });
});

test('a body with a bare placeholder is sent as the JSON that was meant', async () => {
  const erp = partner.route();
  await tenant.save(chain(nodes.post(erp.url, 0)), { key: 'orders' });
  const page = await browser.open(tenant, '/pipelines/orders');
  await card(page, 'post').click();
  await field(page, 'Body').fill('{"amount": {{order.total}}}');
  await button(page, 'Save').click();
  await expectToSee(page, 'Saved as version 2.');
  await tenant.gate('orders', { order: { total: 12.5 } });
  expect(JSON.parse(erp.received[0].body)).toEqual({ amount: 12.5 });
});

test("a chart's hour and a violation's bar each lead to their runs", async () => {
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  for (const total of [20, 60]) {
    const subject = { type: 'order', id: String(total) };
    await tenant.recorded((await tenant.gate('orders', { total }, { subject })).body.id);
  }
  const page = await browser.open(tenant, '/pipelines/orders/metrics');
  await page.getByRole('list', { name: 'Violations' }).getByRole('link').click();
  await expectTexts(page.getByText(/^order:\d+$/), ['order:20']);
  await page.goBack();
  await field(page, 'Show the runs of a period').selectOption({ index: 1 });
  await page.waitForURL(/runs\?from=/);
  await expectToSee(page, 'order:20');
});

test('why a run failed names its step as the author did, wherever it is shown', async () => {
  const config = {
    inputs: [{ name: 'kg', type: 'number', from: 'kg' }],
    outputs: [{ name: 'note', type: 'text', target: 'note' }],
    rows: [{ kg: '< 5', note: 'light' }],
  };
  const table = { id: 'table-2', name: 'Freight bands', type: 'decision-table', config };
  const loop = { ...nodes.forEach(chain(table)), name: 'Each parcel' };
  const { type, key } = await tenant.listen(chain(nodes.set('items', [1]), loop));
  const { id } = await tenant.ended(await tenant.publish(type, { kg: 9 }));
  const reason = 'No row of "Freight bands" matches';
  const page = await browser.open(tenant, '/runs');
  await expectToSee(page, reason);
  await page.goto(`${stack.dev.url}/console/operations/dead-letters`);
  await expectToSee(page, reason);
  await page.goto(`${stack.dev.url}/console/runs/${id}`);
  await expectToSee(page, reason);
  await button(page, 'Show the failed step').click();
  await page.getByRole('heading', { name: 'Each parcel' }).waitFor();
  await expectToSee(page, reason);
  await page.goto(`${stack.dev.url}/console/pipelines/${key}?panel=test`);
  await field(page, 'kg').fill('9');
  await button(page, 'Run test').click();
  await expectToSee(page.getByRole('region', { name: 'Result' }), reason);
});
