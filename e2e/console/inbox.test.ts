import { chain, eventually, Office, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, expectText, expectTexts, expectToSee } from './gestures';
import { aimAt, holdReads, PHONE, placesOn, request } from './phone';

const world = usePeople();
const browser = useBrowser();

const schemaJson = JSON.stringify({
  type: 'object',
  required: ['amount'],
  properties: {
    amount: { type: 'number' },
    rush: { type: 'boolean', default: true },
    gift: { type: 'boolean' },
  },
});

/** Opens requests, the last of which is on top, and then the inbox on a phone. */
async function inboxWith(specs) {
  const office = await Office.create(world);
  const [me, other] = [await office.hire('Me'), await office.hire('Other')];
  const ids = {};
  for (const spec of specs) ids[spec.title] = await office.open(spec);
  const page = await browser.open(me.signedIn, '/inbox', PHONE);
  await eventually(async () => expect(await placesOn(page)).toHaveLength(specs.length));
  await page.evaluate('document.fonts.ready');
  return { office, other, ids, page };
}

const titlesOn = (page) => page.getByRole('article').getByRole('heading');

test('a second tap on Approve answers nothing, and the card stays with its outcome', async () => {
  const { office, ids, page } = await inboxWith([{ title: 'Lower' }, { title: 'Upper' }]);
  const places = await placesOn(page);
  const tap = await aimAt(button(request(page, 'Upper'), 'Approve'));
  await tap();
  await button(request(page, 'Upper'), 'Approve').waitFor({ state: 'detached' });
  await tap();

  await expectText(request(page, 'Upper'), 'Approved by Me');
  expect(await placesOn(page)).toEqual(places);
  await button(request(page, 'Lower'), 'Deny').tap();
  await expectText(request(page, 'Lower'), 'Denied by Me');
  expect((await office.read(ids.Lower)).votes).toMatchObject([{ actionId: 'deny' }]);
  expect(await browser.barriersOn(page)).toEqual([]);
});

test('new requests wait behind a button, and what others do moves no card', async () => {
  const { office, other, ids, page } = await inboxWith([
    { title: 'Aimed at' },
    { title: 'Voted on', quorum: 2 },
    { title: 'Taken' },
  ]);
  const tap = await aimAt(button(request(page, 'Aimed at'), 'Approve'));
  const places = await placesOn(page);
  await other.answer(ids.Taken, { action: 'deny', note: 'No. '.repeat(200) });
  await other.answer(ids['Voted on'], { action: 'approve', note: 'Yes. '.repeat(200) });
  const added = [await office.open({ title: 'First' }), await office.open({ title: 'Second' })];
  await button(page, '2 new').waitFor();
  await expectText(request(page, 'Taken'), 'Denied by Other');
  await expectText(request(page, 'Voted on'), 'Other, by api: Approve');
  expect(await placesOn(page)).toEqual(places);
  expect(await browser.barriersOn(page)).toEqual([]);

  await tap();
  await expectText(request(page, 'Aimed at'), 'Approved by Me');
  await button(page, '2 new').tap();
  await expectTexts(titlesOn(page), ['Second', 'First', 'Taken', 'Voted on', 'Aimed at']);
  for (const id of added) expect((await office.read(id)).status).toBe('PENDING');
});

test('a card fits its content again when the phone is turned', async () => {
  const office = await Office.create(world);
  const { email } = await office.hire('Other');
  await office.open({ assignees: [email], kind: 'widget', widget: { html: '<p>Hello</p>' } });
  const page = await browser.open(office.tenant, '/inbox?view=open', PHONE);
  await button(page, 'Open').waitFor();
  await page.evaluate('document.fonts.ready');
  const upright = await placesOn(page);

  await page.setViewportSize({ width: 812, height: 375 });
  await page.reload();
  await button(page, 'Open').waitFor();
  await page.setViewportSize(PHONE.viewport);
  await eventually(async () => expect(await placesOn(page)).toEqual(upright));
});

test('a refusal stays until it is dismissed, and says who decided what', async () => {
  const { other, ids, page } = await inboxWith([{ title: 'Lower' }, { title: 'Beaten' }]);
  const card = request(page, 'Beaten');
  const places = await placesOn(page);
  const release = await holdReads(page);
  await other.answer(ids.Beaten, { action: 'deny' });
  await button(card, 'Approve').tap();
  await card.getByRole('alert').waitFor();
  release();

  await expectText(card.getByRole('status'), 'Denied by Other');
  await expectText(
    card.getByRole('alert'),
    'Not recorded. This request is closed. Denied by Other.',
  );
  expect(await placesOn(page)).toEqual(places);
  expect(await browser.barriersOn(page)).toEqual([]);
  await button(card, 'Dismiss').tap();
  await card.getByRole('alert').waitFor({ state: 'detached' });
  expect(await placesOn(page)).toEqual(places);
});

test('the refusal of an answer after the deadline stays too', async () => {
  const { office, page } = await inboxWith([]);
  await expectToSee(page, 'Nothing waits for you');
  const id = await office.open({ title: 'Late', expiresInMs: 10_000 });
  await button(page, 'Approve').waitFor();
  const release = await holdReads(page);
  await office.requests.waitRequest({ id });
  await button(page, 'Approve').tap();
  release();
  await expectText(request(page, 'Late').getByRole('status'), 'Expired');
  await expectText(page.getByRole('alert'), /Not recorded\. This request is closed\. Expired at/);
});

test('a form is refused field by field, and then stores what it shows', async () => {
  const { office, ids, page } = await inboxWith([{ title: 'Refund', schemaJson }]);
  await button(page, 'Approve').tap();
  await expectToSee(page, 'This is missing.');
  expect(await page.getByLabel('Rush').isChecked()).toBe(true);
  await page.getByLabel('Amount').fill('100');
  await button(page, 'Approve').tap();
  await expectToSee(page, 'Approved by Me');
  expect(JSON.parse((await office.read(ids.Refund)).answer.dataJson)).toEqual({
    amount: 100,
    rush: true,
    gift: false,
  });
});

test("a later voter sees the earlier data, which changes a form only at the person's wish", async () => {
  const { office, other, ids, page } = await inboxWith([{ title: 'Both', schemaJson, quorum: 2 }]);
  await page.getByLabel('Amount').fill('9000');
  const place = await button(page, 'Approve').boundingBox();
  await other.answer(ids.Both, { action: 'approve', dataJson: '{"amount":100}' });
  await expectToSee(page, '{"amount":100,"rush":true}');
  expect(await page.getByLabel('Amount').inputValue()).toBe('9000');
  expect(await button(page, 'Approve').boundingBox()).toEqual(place);

  await button(page, 'Use this data').tap();
  expect(await page.getByLabel('Amount').inputValue()).toBe('100');
  await page.reload();
  expect(await page.getByLabel('Amount').inputValue()).toBe('100');
  await button(page, 'Approve').tap();
  await expectToSee(page, 'Approved by Other and Me');
  expect((await office.read(ids.Both)).answer.dataJson).toBe('{"amount":100,"rush":true}');
});

test('a grant shows as ticked only what the person can give', async () => {
  const capabilities = ['request:read', 'files:write'];
  const { page } = await inboxWith([{ title: 'Files', kind: 'grant', capabilities }]);
  expect(await page.getByRole('checkbox', { checked: true }).count()).toBe(1);
  expect(await page.getByLabel('files:write').isDisabled()).toBe(true);
  await button(page, 'Approve').tap();
  await expectToSee(page, 'It gives request:read.');
});

test("on a run's page, the next request does not take the place of the answered one", async () => {
  const { tenant } = await Office.create(world);
  const ask = (id) => ({ id, type: 'approval', config: { title: id } });
  const { key } = await tenant.save(chain(ask('pay'), ask('wipe')));
  const page = await browser.open(tenant, `/runs/${await tenant.start(key, {})}`);
  await button(request(page, 'pay'), 'Approve').waitFor();
  const [place] = await placesOn(page);
  await button(page, 'Approve').click();
  await expectTexts(titlesOn(page), ['pay', 'wipe']);
  await expectText(request(page, 'pay'), 'Approved by');
  expect((await placesOn(page))[0]).toEqual(place);
});
