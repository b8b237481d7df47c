import { Code } from '@connectrpc/connect';
import { requestDocument, standingOf, WidgetService } from '@penstock/api';
import { chain, eventually, Office, usePeople } from '@penstock/test-harness';

const world = usePeople();

const REFUND = {
  type: 'object',
  required: ['amount', 'reason'],
  properties: {
    amount: { type: 'number' },
    reason: { type: 'string' },
    rush: { type: 'boolean', default: true },
  },
};
const schemaJson = JSON.stringify(REFUND);
const MISSING = 'data.amount: This is missing. data.reason: This is missing.';

const approval = (data) => ({ action: 'approve', dataJson: JSON.stringify(data) });
const post = (link, body) => fetch(link, { method: 'POST', body });

/** An organization with people who are reached in every channel, and a request for all of them. */
async function asking(names, spec) {
  const office = await (await Office.create(world)).connect();
  const people = await Promise.all(names.map((name) => office.hire(name, { role: 'owner' })));
  const id = await office.open({ assignees: people.map(({ email }) => email), ...spec });
  return { office, id, people };
}

const linkOf = ({ email }) =>
  eventually(() => /href="([^"]+)"/.exec(world.mail.to(email)[0].html)[1]);

const telegramCard = ({ telegramUserId }, text = '') =>
  eventually(() => {
    const [card] = world.telegram.in(telegramUserId);
    expect(card.text).toContain(text);
    return { ...card };
  });

const slackCard = ({ slackUserId }, text = '') =>
  eventually(() => {
    const [card] = world.slack.in(slackUserId);
    expect(card.text).toContain(text);
    return card;
  });

test.concurrent('no channel approves without the required data, and Deny needs none', async () => {
  const { office, id, people } = await asking(['One'], { schemaJson });
  const [one] = people;
  await expect(one.answer(id, { action: 'approve' })).rejects.toMatchObject({
    code: Code.InvalidArgument,
    rawMessage: MISSING,
  });

  const link = await linkOf(one);
  const page = await post(link, 'button=0&field0=&field1=&field2=');
  expect(page.status).toBe(400);
  expect((await page.text()).match(/class="problem">This is missing/g)).toHaveLength(2);

  const told = `Not recorded. Use the card's link to fill this in. ${MISSING}`;
  await world.telegram.press(await telegramCard(one), 'Approve', one.telegramUserId);
  await eventually(() => expect(world.telegram.toasts).toContain(told));
  await world.slack.press(office.slackUrl, await slackCard(one), 'Approve', one.slackUserId);
  await eventually(() =>
    expect(world.slack.whispers).toContainEqual({ user: one.slackUserId, text: told }),
  );
  expect(await office.read(id)).toMatchObject({ status: 'PENDING', votes: [] });

  expect((await post(link, 'button=1&field0=lots&field1=&field2=true')).status).toBe(200);
  expect((await office.read(id)).answer).toMatchObject({ actionId: 'deny', dataJson: '' });
});

test.concurrent('the default that a chat shows is stored, as it is for any channel', async () => {
  const { office, id, people } = await asking(['One'], { kind: 'input', schemaJson });
  const card = await telegramCard(people[0], 'rush: yes or no, true by default');
  await world.telegram.say(card, 'amount: 5\nreason: Torn', people[0].telegramUserId);
  const stored = '{"amount":5,"reason":"Torn","rush":true}';
  expect((await office.read(id)).answer.dataJson).toBe(stored);

  const byApi = await office.answer(
    await office.open({ schemaJson }),
    approval({ amount: 5, reason: 'Torn' }),
  );
  expect(byApi.answer.dataJson).toBe(stored);
});

test.concurrent(
  'only votes with the same data count together, and each keeps its own',
  async () => {
    const { id, people } = await asking(['One', 'Two', 'Three'], { schemaJson, quorum: 2 });
    const [one, two, three] = people;
    await one.answer(id, approval({ amount: 100, reason: 'Torn' }));
    const split = await two.answer(id, approval({ amount: 9000, reason: 'Torn' }));
    expect(standingOf(split)).toBe('Waiting for 2 people to agree on the same data (1 so far)');

    const dataJson = '{"rush": true, "reason": "Torn", "amount": 100.0}';
    const closed = await three.answer(id, { action: 'approve', dataJson });
    expect(standingOf(closed)).toBe('Approved by One and Three');
    expect(requestDocument(closed)).toMatchObject({
      data: { amount: 100 },
      votes: [100, 9000, 100].map((amount) => ({ data: { amount, reason: 'Torn', rush: true } })),
    });
  },
);

test.concurrent('a later voter sees the earlier data on a link and in chats', async () => {
  const { office, id, people } = await asking(['One', 'Two', 'Three', 'Four'], {
    schemaJson,
    quorum: 4,
  });
  const [one, two, three, four] = people;
  const unedited = await telegramCard(two);
  await one.answer(id, approval({ amount: 100, reason: ' Torn ', rush: false, extra: null }));
  const data = '{"amount":100,"reason":" Torn ","rush":false,"extra":null}';

  // A press on a card that did not show the data does not agree to it.
  await world.telegram.press(unedited, 'Approve', two.telegramUserId);
  expect((await office.read(id)).votes).toHaveLength(1);

  const [inTelegram, inSlack] = [await telegramCard(two, data), await slackCard(three, data)];
  await world.telegram.press(inTelegram, 'Approve', two.telegramUserId);
  await world.slack.press(office.slackUrl, inSlack, 'Approve', three.slackUserId);
  const link = await linkOf(four);
  expect(await (await fetch(link)).text()).toMatch(/amount&#34;: 100[^]*name="field0" value="100"/);
  await post(link, 'button=0&field0=100&field1=+Torn+&field2=false');

  const { status, votes } = await office.read(id);
  expect([status, ...votes.map(({ dataJson }) => dataJson)]).toEqual([
    'ANSWERED',
    ...Array(4).fill(data),
  ]);
});

test.concurrent(
  'the command is refused without the data, and shows each vote with its own',
  async () => {
    const office = await Office.create(world);
    const id = await office.open({ schemaJson, quorum: 2 });
    const answering = `request answer ${id} --action approve`;
    expect(await office.tenant.command(answering)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('data.reason: This is missing.'),
    });
    const { stdout } = await office.tenant.command(
      `${answering} --data {"amount":1,"reason":"Torn"}`,
    );
    expect(stdout).toContain('by api: Approve\n    {"amount":1,"reason":"Torn","rush":true}');
  },
);

test.concurrent("a grant's link page keeps an unticked capability after an error", async () => {
  const capabilities = ['files:read', 'files:write'];
  const { people } = await asking(['One'], { kind: 'grant', capabilities });
  const ticked = async (response) =>
    [...(await response.text()).matchAll(/name="(capability\d)" checked/g)].map(([, name]) => name);
  const link = await linkOf(people[0]);
  expect(await ticked(await fetch(link))).toEqual(['capability0', 'capability1']);
  const refused = await post(link, `button=0&capability0=on&note=${'a'.repeat(1001)}`);
  expect([refused.status, await ticked(refused)]).toEqual([400, ['capability0']]);
});

test.concurrent('a late answer is told which action or words decided', async () => {
  const office = await Office.create(world);
  const id = await office.open({ actions: [{ id: 'ship' }, { id: 'send_back' }] });
  await office.answer(id, { action: 'send_back' });
  await expect(office.answer(id, { action: 'ship' })).rejects.toThrow(
    /Answered by API key .*: "Send back"\./,
  );
});

describe("Penstock's own form", () => {
  const widget = { file: 'ui://penstock/form', inputJson: JSON.stringify({ schema: REFUND }) };

  test.concurrent.each([
    { kind: 'widget' },
    { kind: 'approval' },
    { kind: 'input', schemaJson: '{}' },
  ])(
    'is checked against the schema that it shows, on a request of the kind $kind',
    async (spec) => {
      const office = await Office.create(world);
      const id = await office.open({ ...spec, widget });
      const widgets = office.tenant.client(WidgetService);
      await expect(widgets.submitWidget({ id, dataJson: '{}' })).rejects.toThrow(MISSING);

      await widgets.submitWidget({ id, dataJson: '{"amount":1,"reason":"Torn"}' });
      const { submitsJson } = (await widgets.listSubmits({ id })).batch;
      expect((await office.read(id)).answer?.dataJson ?? submitsJson).toContain(
        '{"amount":1,"reason":"Torn","rush":true}',
      );
    },
  );

  test.concurrent('is checked against the schema of its latest state', async () => {
    const office = await Office.create(world);
    const id = await office.open({ kind: 'widget', widget });
    const widgets = office.tenant.client(WidgetService);
    const show = (schema) =>
      widgets.changeWidget({ change: { id, stateJson: JSON.stringify({ schema }) } });
    await show({ required: ['iban'] });
    await expect(widgets.submitWidget({ id, dataJson: '{}' })).rejects.toMatchObject({
      rawMessage: 'data.iban: This is missing.',
    });
    await expect(show({ type: 'thing' })).rejects.toThrow(
      'state.schema: This is not a JSON Schema',
    );
  });
});

test.concurrent("Deny on a review page does not take a graph's edge for the page", async () => {
  const office = await Office.create(world);
  const { tenant } = office;
  const config = { title: 'Ship it?', widget: { file: 'ui://penstock/review' } };
  const ship = { id: 'ship', type: 'transform', config: { set: [{ target: 'ok', value: true }] } };
  const { key } = await tenant.save({
    ...chain({ id: 'ask', type: 'approval', config }, ship),
    edges: [{ from: 'ask', branch: 'widget', to: 'ship' }],
  });
  const runId = await tenant.start(key, {});
  const id = await office.pending(runId);
  const dataJson = '{"verdict":"deny","note":"Too soon"}';
  await tenant.client(WidgetService).submitWidget({ id, dataJson });

  expect(requestDocument(await office.read(id))).toMatchObject({
    decision: 'denied',
    votes: [{ actionId: 'deny', note: 'Too soon' }],
  });
  expect(await tenant.ended(runId)).toMatchObject({
    errorClass: 'rejected',
    reasons: ['The request "Ship it?" was answered with "deny"'],
  });
});
