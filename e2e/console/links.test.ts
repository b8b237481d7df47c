import { WidgetService } from '@penstock/api';
import { eventually, Office, scenario, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, expectText, expectToSee, field } from './gestures';
import { holdReads, PHONE } from './phone';

const world = usePeople();
const browser = useBrowser();

const SCHEMA = {
  type: 'object',
  required: ['amount', 'reason'],
  properties: {
    amount: { type: 'number' },
    reason: { type: 'string' },
    rush: { type: 'boolean', default: true },
  },
};
const REVIEW = { file: 'ui://penstock/review', inputJson: '{"total":5}' };

/** A phone that is not signed in, and a way to send its owner a request and open the link. */
async function checker() {
  const office = await (await Office.create(world)).connect();
  const person = await office.hire('Checker', { role: 'owner' });
  const page = await browser.newPage(PHONE);
  let sent = 0;
  async function follow(spec) {
    const id = await office.open({ assignees: [person.email], ...spec });
    const index = sent++;
    const url = await eventually(() =>
      spec.widget
        ? world.telegram.in(person.telegramUserId)[index].keys[0].url
        : /href="([^"]+)"/.exec(world.mail.to(person.email)[index].html)[1],
    );
    await page.goto(url);
    return id;
  }
  return { office, person, page, follow };
}

test('a mail link refuses empty fields one by one, and keeps what was entered', async () => {
  const { office, page, follow } = await checker();
  const properties = {
    amount: { type: 'number', maximum: 500, errorMessage: { maximum: 'We pay 500 at most.' } },
    reason: { type: 'string', pattern: '^[A-Z][a-z]+$' },
    rush: { type: 'boolean' },
  };
  const id = await follow({ schemaJson: JSON.stringify({ ...SCHEMA, properties }) });
  await button(page, 'Approve').tap();
  await expectToSee(page, 'Check the fields that are marked.');
  expect(await page.getByText('This is missing.').count()).toBe(2);

  await page.getByLabel('amount').fill('900');
  await page.getByLabel('rush').selectOption('No');
  await page.getByLabel('Note').fill('Looks right');
  await button(page, 'Approve').tap();
  await eventually(async () => expect(await page.getByText('This is missing.').count()).toBe(1));
  await expectToSee(page, 'We pay 500 at most.');
  await page.getByLabel('amount').fill('100');
  await page.getByLabel('reason').fill('torn');
  await button(page, 'Approve').tap();
  await expectToSee(page, 'This must be a capital letter, then 1 or more small letters.');

  await page.getByLabel('reason').fill('Torn');
  await button(page, 'Approve').tap();
  await expectToSee(page, 'Your answer is recorded.');
  expect((await office.read(id)).answer).toMatchObject({
    note: 'Looks right',
    dataJson: '{"amount":100,"reason":"Torn","rush":false}',
  });
});

test('a capability that was unticked before an error is not granted', async () => {
  const { office, page, follow } = await checker();
  const id = await follow({ kind: 'grant', capabilities: ['files:read', 'files:write'] });
  await page.getByLabel('files:write').uncheck();
  await page.getByLabel('Note').fill('a'.repeat(1001));
  await button(page, 'Approve').tap();
  await page.getByRole('alert').waitFor();
  await page.getByLabel('Note').clear();
  await button(page, 'Approve').tap();
  await expectToSee(page, 'Your answer is recorded.');
  expect((await office.read(id)).answer.approvedCapabilities).toEqual(['files:read']);
});

test("Penstock's own form refuses an empty submit field by field", async () => {
  const { office, page, follow } = await checker();
  const widget = { file: 'ui://penstock/form', inputJson: JSON.stringify({ schema: SCHEMA }) };
  const id = await follow({ kind: 'widget', widget });
  await button(page, 'Submit').tap();
  await eventually(async () => expect(await page.locator('[aria-invalid=true]').count()).toBe(2));

  await page.getByLabel('Amount').fill('1');
  await page.getByLabel('Reason').fill('Torn');
  await button(page, 'Submit').tap();
  await expectToSee(page, 'Submitted.');
  const { batch } = await office.tenant.client(WidgetService).listSubmits({ id });
  expect(JSON.parse(batch.submitsJson).map(({ data }) => data)).toEqual([
    { amount: 1, reason: 'Torn', rush: true },
  ]);
});

test('a second link in the same tab shows its own request, and Deny denies that one', async () => {
  const { office, page, follow } = await checker();
  const first = await follow({ title: 'First', widget: REVIEW });
  await field(page, 'Note').fill('For the first');
  const second = await follow({ title: 'Second', widget: REVIEW });
  await expectText(page.getByRole('heading'), 'Second');
  await button(page, 'Deny').tap();

  await expectText(page.locator('.pill[data-tone=bad]'), 'Denied by Checker');
  expect((await office.read(second)).answer).toMatchObject({ actionId: 'deny', note: '' });
  expect((await office.read(first)).status).toBe('PENDING');
  await page.goBack();
  await expectText(page.getByRole('heading'), 'First');
});

test("a page's refusal outlasts the page", async () => {
  const { person, page, follow } = await checker();
  const id = await follow({ widget: REVIEW });
  await button(page, 'Approve').waitFor();
  const release = await holdReads(page);
  await person.answer(id, { action: 'deny' });
  await button(page, 'Approve').tap();
  release();
  await expectToSee(page, 'This page is closed.');
  await expectText(page.getByRole('alert'), 'Not recorded. This request is closed. Denied by');
});

test("a scenario's page has a Telegram link that starts it", async () => {
  const office = await (await Office.create(world)).connect();
  const { email, telegramUserId: user } = await office.hire('Operator', { role: 'operator' });
  const features = world.stack.features(scenario('deep-linked', 'run: async () => 1'));
  await world.stack.addWorker(office.tenant, features).serving();
  const page = await browser.open(office.tenant, '/pipelines/deep-linked');
  const link = await page.getByRole('link', { name: /t\.me/ }).getAttribute('href');
  expect(link).toBe('https://t.me/TheBot?start=deep-linked');

  const payload = new URL(link).searchParams.get('start');
  await world.telegram.say({ botId: office.botId, chatId: user }, `/start ${payload}`, user);
  await eventually(async () =>
    expect(await office.tenant.executions('deep-linked')).toMatchObject([
      { status: 'SUCCEEDED', startedBy: `member:${email}` },
    ]),
  );
});

test("an approved request's expired link still says what was decided", async () => {
  const { person, page, follow } = await checker();
  await person.answer(await follow({ expiresInMs: 10_000 }), { action: 'approve' });
  await eventually(async () => expect((await page.reload()).status()).toBe(410));
  await expectText(page.locator('body'), /This link has expired[^]*Approved by Checker/);
});
