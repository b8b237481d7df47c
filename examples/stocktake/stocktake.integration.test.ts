import { DurableRunService, WidgetService } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { chain, eventually, Office, scenario, usePeople } from '@penstock/test-harness';
import { mockContext } from 'penstock/testing';
import stocktake from './features/stock/stocktake.pipeline';

// The example itself is used in a browser, by e2e/console/widgets.test.ts.

const FEATURES = {
  ...scenario('stock-helper', 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)'),
  ...scenario(
    'listen',
    `run: async (ctx, { timeoutMs, ...options }) => {
      const { widgetId } = await sdk.openWidget(ctx, { html: '<p>Hello', ...options });
      const page = await sdk.widgetEvents(ctx, widgetId);
      const heard = [];
      for (let news; (news = await page.next({ timeoutMs })).kind === 'submits'; ) heard.push(...news.submits);
      return heard;
    }`,
  ),
  'helper/ui/page.html': '\ufeff<p>Grüße\r\n',
  'helper/one/twin.html': '<p>One',
  'helper/two/twin.html': '<p>Two',
  'outside.html': '<p>Outside',
};

const world = usePeople();
let office;
let tenant;
let widgets;
beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  widgets = tenant.client(WidgetService);
  await world.stack.addWorker(tenant, world.stack.features(FEATURES)).serving();
});

const ran = async (...call) => tenant.ended(await tenant.start('stock-helper', call));
const open = async (options) =>
  (await ran('openWidget', { html: '<p>Hello', ...options })).output.widgetId;
const partsOf = async (id, after = 0) =>
  (await widgets.readWidget({ id, after })).view.parts.map(({ kind, content }) => [
    kind,
    Buffer.from(content).toString(),
  ]);

test('a page is read from its feature, and outlives a run that succeeds', async () => {
  const { output } = await ran('openWidget', {
    file: 'ui://helper/page',
    input: { n: 1 },
    ttlHours: 2,
  });
  const request = await office.read(output.widgetId);
  expect(request).toMatchObject({
    status: 'PENDING',
    spec: { title: 'Page', widget: { html: '' } },
  });
  expect(Date.parse(output.expiresAt) / 1000 - Number(request.createdAt.seconds)).toBeCloseTo(
    7200,
    -1,
  );
  expect(await partsOf(output.widgetId)).toEqual([
    ['input', '{"n":1}'],
    ['page', '<p>Grüße\n'],
  ]);
});

test.each([
  [{ file: 'ui://helper/none' }, 'There is no none.html in the feature "helper"'],
  [{ file: 'ui://helper/twin' }, 'could be helper/one/twin.html or helper/two/twin.html'],
  [{ file: 'ui://helper/../outside' }, 'is written ui://<feature>/<name>'],
  [{ file: 'ui://*/page' }, 'There is no page.html'],
  [{ file: 'ui://helper/page', html: '<p>' }, 'not both'],
  [{}, 'Give html'],
  [{ html: 'x'.repeat(2 ** 20 + 1) }, "A widget's page is larger than the limit of 1 MiB"],
  [{ html: '<p>', ttlHours: 0 }, 'ttlHours is wrong'],
  [{ html: '<p>', to: 'nobody@example.com' }, 'nobody@example.com'],
])('a wrong page is terminal (%#)', async (options, reason) => {
  expect(await ran('openWidget', options)).toMatchObject({
    status: 'FAILED',
    reasons: [expect.stringContaining(reason)],
  });
});

test('state replaces state, an event is sent once, and closing removes it all', async () => {
  const id = await open();
  for (const stateJson of ['1', '2']) {
    await widgets.changeWidget({
      change: { id, stateJson, eventJson: '"ding"' },
      idempotencyKey: 'same',
    });
  }
  expect(await partsOf(id, 2)).toEqual([
    ['event', '"ding"'],
    ['state', '2'],
  ]);
  expect((await ran('closeWidget', id)).output).toEqual({ wasOpen: true });
  expect((await ran('updateWidget', { widgetId: id, state: 3 })).output).toEqual({
    wasOpen: false,
  });
  expect(await partsOf(id)).toEqual([]);
  await expect(widgets.submitWidget({ id, dataJson: '1' })).rejects.toThrow(
    'This request is closed',
  );
});

test('submits are heard in order and once, with who made them, until the page closes', async () => {
  const [person, other] = [await office.hire('Counter'), await office.hire('Other')];
  const runId = await tenant.start('listen', { to: person.email });
  const id = await office.pending(runId);
  const submit = (who, dataJson, idempotencyKey = '') =>
    who.signedIn.client(WidgetService).submitWidget({ id, dataJson, idempotencyKey });
  await submit(person, '{"id":1234567890123456789}', 'first');
  await submit(person, '{"id":1234567890123456789}', 'first');
  await expect(submit(other, '"theirs"')).rejects.toThrow('not for you');
  await expect(office.answer(id, { action: 'approve' })).rejects.toThrow('not for you');
  await expect(person.answer(id, { text: '7' })).rejects.toThrow(`/console/inbox/${id}?`);
  await submit(person, '"\\u0000"');
  await tenant.reaches(runId, 'WAITING');
  expect((await tenant.client(DurableRunService).reconcileRuns({})).differences).toEqual([]);

  await widgets.changeWidget({ change: { id, close: true } });
  const by = `member:${person.email}`;
  expect((await tenant.ended(runId)).output).toMatchObject([
    { seq: 1, data: parseJson('{"id":1234567890123456789}'), by, name: 'Counter' },
    { seq: 2, data: '\0', by },
  ]);
});

test('a wait times out, and a run that is cancelled closes its page', async () => {
  expect((await tenant.ended(await tenant.start('listen', { timeoutMs: 50 }))).output).toEqual([]);
  const runId = await tenant.start('listen', {});
  const id = await office.pending(runId);
  await tenant.client(DurableRunService).cancelRun({ id: runId });
  await eventually(async () => expect((await office.read(id)).status).toBe('CANCELLED'));
});

test("a member's own chat gets their link, a group only the console's, and another organization nothing", async () => {
  const person = await office.hire('Counter');
  const group = `-${Office.newId()}`;
  const keyIn = (chatId) => eventually(() => world.telegram.in(chatId)[0].keys[0]);
  const id = await open({ to: { kind: 'telegram', chatId: person.telegramUserId } });
  const inGroup = await open({ to: { kind: 'telegram', chatId: group } });
  expect((await keyIn(group)).url).toContain(`/console/inbox/${inGroup}?`);

  const [, link] = (await keyIn(person.telegramUserId)).url.split('#link=');
  expect(
    JSON.stringify(await office.deliveries(), (_, value) =>
      typeof value === 'bigint' ? 0 : value,
    ),
  ).not.toContain(link);
  await widgets.submitWidgetByLink({ link, dataJson: '7' });
  const { batch } = await widgets.listSubmits({ id });
  expect(JSON.parse(batch.submitsJson)).toMatchObject([{ data: 7, by: `member:${person.email}` }]);
  await expect(widgets.readWidgetByLink({ link: link.replace(id, inGroup) })).rejects.toThrow(
    'This link',
  );
  const stranger = (await Office.create(world)).tenant.client(WidgetService);
  await expect(stranger.readWidget({ id })).rejects.toThrow('There is no widget');
});

test("a status surface that is a member's own chat gets their link too", async () => {
  const own = await (await Office.create(world)).connect();
  const { telegramUserId: chatId } = await own.hire('Owner');
  await own.channels.setStatusSurface({ status: { surface: { kind: 'telegram', chatId } } });
  await own.open({ kind: 'widget', widget: { html: 'Hello' } });
  await eventually(() => expect(world.telegram.in(chatId)[0].keys[0].url).toContain('#link='));
});

test("a graph's approval takes the branch of its page, with the page's data", async () => {
  const widget = { file: 'ui://penstock/form', input: { values: { total: '{{total}}' } } };
  const responseSchema = { type: 'object', properties: { total: { type: 'number' } } };
  const ask = {
    id: 'ask',
    type: 'approval',
    config: { title: 'Right?', widget, responseSchema, saveAs: 'answer' },
  };
  const definition = {
    ...chain(ask, {
      id: 'on',
      type: 'transform',
      config: { set: [{ target: 'ok', value: true }] },
    }),
    edges: [{ from: 'ask', branch: 'widget', to: 'on' }],
  };
  const runId = await tenant.start((await tenant.save(definition)).key, { total: 5 });
  const id = await office.pending(runId);
  expect((await partsOf(id))[0]).toEqual(['input', '{"values":{"total":5}}']);
  await expect(office.answer(id, { action: 'widget' })).rejects.toThrow(
    'takes the data of its page',
  );
  await expect(widgets.submitWidget({ id, dataJson: '{"total":"6"}' })).rejects.toThrow(
    'data.total',
  );
  await expect(widgets.changeWidget({ change: { id, stateJson: '1' } })).rejects.toThrow(
    'There is no widget',
  );
  await widgets.submitWidget({ id, dataJson: '{"total":6}' });
  expect((await tenant.ended(runId)).output).toMatchObject({
    ok: true,
    answer: { data: { total: 6 } },
  });
});

test("a page's answer takes no quorum", async () => {
  const run = await ran('awaitApproval', { title: 'Right?', quorum: 2, widget: { html: '<p>' } });
  expect(run.reasons[0]).toContain('takes no quorum');
});

test('with a mock context, a count that makes no sense is passed over', async () => {
  const submits = [{ item: 'Nuts', count: 4 }, { item: 'Nuts', count: -1 }, { done: true }];
  const ctx = mockContext({ submits, answers: [{ actionId: 'approve' }] });
  expect(await ctx.invoke(stocktake, 'run', { items: ['Nuts'] })).toEqual({
    counts: [['Nuts', 4]],
  });
  expect(ctx.mock.widgetChanges.at(-1)).toMatchObject({ close: true });
});
