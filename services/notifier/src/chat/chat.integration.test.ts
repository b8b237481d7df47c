import { MessageService } from '@penstock/api';
import { chain, eventually, nodes, Office, scenario, usePeople } from '@penstock/test-harness';

const world = usePeople();
const { telegram, slack, stack } = world;

/** Waits for a chat's message with some text in it. */
const shown = (messages, text) =>
  eventually(() => {
    expect(messages().map((each) => each.text)).toContainEqual(expect.stringContaining(text));
    return messages().find((each) => each.text.includes(text));
  });

describe.each(['webhook', 'polling'])('in Telegram, by %s', (receive) => {
  let office;
  beforeAll(async () => (office = await (await Office.create(world)).connect({ receive })));

  test('only a linked member counts, and an old press touches no later request', async () => {
    const [member, viewer] = [
      await office.hire('Member'),
      await office.hire('Viewer', { role: 'viewer' }),
    ];
    const chatId = Office.newId();
    const open = (title) => office.open({ title, surfaces: [{ kind: 'telegram', chatId }] });
    const id = await open('First <b>?');
    const card = structuredClone(await shown(() => telegram.in(chatId), 'First <b>?'));
    const told = async (userId, text) => {
      telegram.toasts.length = 0;
      await telegram.press(card, 'Approve', userId);
      await eventually(() => expect(telegram.toasts).toEqual([expect.stringContaining(text)]));
    };

    await told('77', 'linked to no member');
    await told(viewer.telegramUserId, 'not for you');
    await told(member.telegramUserId, 'Approved by Member');
    expect((await office.read(id)).votes).toMatchObject([{ name: 'Member', channel: 'telegram' }]);
    expect((await shown(() => telegram.in(chatId), 'Approved by Member')).keys).toEqual([]);

    const later = await open('Second?');
    await told(member.telegramUserId, 'is closed');
    expect((await office.read(later)).status).toBe('PENDING');
  });

  test('a reply answers a question, and is no approval', async () => {
    const { email, telegramUserId } = await office.hire('Member');
    for (const kind of ['question', 'approval']) {
      const id = await office.open({ kind, title: `A ${kind}`, assignees: [email] });
      const card = await shown(() => telegram.in(telegramUserId), `A ${kind}`);
      // No person replies before the notifier has noted the message's id, as a test could.
      await office.drained();
      await telegram.say(card, 'approve', telegramUserId);
      expect((await office.requests.waitRequest({ id })).request.answer).toMatchObject({
        actionId: '',
        text: 'approve',
      });
    }
  });
});

test("a forged or stale callback is refused, as is another organization's request", async () => {
  const [office, other] = [
    await (await Office.create(world)).connect(),
    await (await Office.create(world)).connect(),
  ];
  const { email, slackUserId, telegramUserId } = await office.hire('Member');
  await other.hire('Twin', { slackUserId });
  const id = await office.open({ assignees: [email] });
  const [inSlack, inTelegram] = [
    await shown(() => slack.in(slackUserId), 'May we?'),
    await shown(() => telegram.in(telegramUserId), 'May we?'),
  ];

  expect(await telegram.press(inTelegram, 'Approve', telegramUserId, 'guessed')).toBe(401);
  for (const forgery of [{ secret: 'guessed' }, { ageSeconds: 400 }]) {
    expect(
      (await slack.press(office.slackUrl, inSlack, 'Approve', slackUserId, forgery)).status,
    ).toBe(401);
  }
  await slack.press(other.slackUrl, inSlack, 'Approve', slackUserId);
  await slack.press(office.slackUrl, inSlack, 'Approve', 'USTRANGER');
  await eventually(() =>
    expect(slack.whispers).toContainEqual({
      user: 'USTRANGER',
      text: expect.stringContaining('no member'),
    }),
  );
  expect(await office.read(id)).toMatchObject({ status: 'PENDING', votes: [] });

  const verifying = await slack.call(
    office.slackUrl,
    '{"type":"url_verification","challenge":"abc"}',
  );
  expect(await verifying.json()).toEqual({ challenge: 'abc' });
});

test('an anonymous administrator is nobody, even if the id that they all share is linked', async () => {
  const office = await (await Office.create(world)).connect();
  const { telegramUserId } = await office.hire('Operator', { role: 'operator' });
  const chat = { botId: office.botId, chatId: `-${Office.newId()}` };
  await telegram.say(chat, '/run order', telegramUserId, {
    sender_chat: { id: Number(chat.chatId) },
  });
  expect((await shown(() => telegram.in(chat.chatId), 'Write as yourself')).isReply).toBe(true);
});

test("a photo's caption is a reply", async () => {
  const office = await (await Office.create(world)).connect();
  const { email, telegramUserId } = await office.hire('Member');
  const id = await office.open({ kind: 'question', assignees: [email] });
  const card = await shown(() => telegram.in(telegramUserId), 'May we?');
  await office.drained();
  await telegram.say(card, undefined, telegramUserId, { caption: 'This one' });
  expect((await office.requests.waitRequest({ id })).request.answer.text).toBe('This one');
});

test('a request whose every card is refused goes to the status surface', async () => {
  const office = await (await Office.create(world)).connect();
  const chatId = Office.newId();
  await office.channels.setStatusSurface({ status: { surface: { kind: 'telegram', chatId } } });
  await office.open({
    surfaces: [
      { kind: 'telegram', chatId: '403' },
      { kind: 'slack', channel: 'missing' },
    ],
  });
  expect((await shown(() => telegram.in(chatId), 'May we?')).keys).not.toEqual([]);
});

test('Telegram is given a link to localhost as text', async () => {
  const office = await (await Office.create(world)).connect();
  const chatId = Office.newId();
  await office.send({
    text: '[The run](https://localhost/run)',
    parseMode: 'markdown',
    surface: { kind: 'telegram', chatId },
  });
  expect((await shown(() => telegram.in(chatId), 'The run')).html).toBe(
    'The run (https://localhost/run)',
  );
});

describe('starting from chat', () => {
  let office;
  beforeAll(async () => {
    office = await (await Office.create(world)).connect();
    const handler = `run: sdk.withInputSchema.workflow(z.object({ to: z.string(), count: z.int() }), async (ctx, input) => {
      await sdk.notify(ctx, { text: 'Got ' + JSON.stringify(input), parseMode: 'plain', to: 'invocation' });
    })`;
    await stack
      .addWorker(office.tenant, stack.features(scenario('order', handler, { kind: 'workflow' })))
      .serving();
  });

  test('asks for the form first, and then runs as that member, in that chat', async () => {
    const { email, telegramUserId: user } = await office.hire('Operator', { role: 'operator' });
    const chat = { botId: office.botId, chatId: user };
    await telegram.say(chat, '/run@otherbot order {"to": "a", "count": 1}', user);
    await telegram.say(chat, '/run@thebot order', user);
    const form = await shown(() => telegram.in(user), 'count: a number');
    await office.drained();
    await telegram.say(form, 'to: 007\ncount: some', user);
    await shown(() => telegram.in(user), 'data.count: This must be a whole number');
    expect(await office.tenant.executions('order')).toEqual([]);

    await telegram.say(form, 'to: 007\ncount: 2', user);
    await shown(() => telegram.in(user), 'Got {"to":"007","count":2}');
    await shown(() => telegram.in(user), 'order succeeded');
    expect(await office.tenant.executions('order')).toMatchObject([
      { startedBy: `member:${email}` },
    ]);
    expect(world.mail.to(email)).toEqual([]);
  });

  test("by a deep link does the same, and gives the pipeline's id if its key does not fit", async () => {
    const [operator, approver] = [
      await office.hire('Operator', { role: 'operator' }),
      await office.hire('Approver'),
    ];
    const { tenant, botId } = office;
    const { id, key } = await tenant.save(chain(nodes.atLeast(0)), { key: 'count.v2' });
    const linkTo = async (pipeline) =>
      (await tenant.client(MessageService).getTelegramStartLink({ pipeline })).url;
    expect([await linkTo('order'), await linkTo(key)]).toEqual(
      ['order', id].map((payload) => `https://t.me/TheBot?start=${payload}`),
    );

    async function expectAnswer(user, text, answer) {
      await telegram.say({ botId, chatId: user }, text, user);
      expect(await shown(() => telegram.in(user), answer)).toBeDefined();
    }
    await expectAnswer(approver.telegramUserId, `/start ${id}`, 'run:execute');
    await expectAnswer(approver.telegramUserId, '/start', `You are ${approver.telegramUserId}`);
    await expectAnswer(Office.newId(), `/start ${id}`, 'linked to no member');
    await expectAnswer(operator.telegramUserId, '/start order', 'count: a number');
    await telegram.say(
      { botId, chatId: operator.telegramUserId },
      `/start ${id}`,
      operator.telegramUserId,
    );
    await eventually(async () =>
      expect(await tenant.executions(key)).toMatchObject([
        { startedBy: `member:${operator.email}` },
      ]),
    );
  });

  test('works in Slack too, and says why it does not', async () => {
    const [operator, approver] = [
      await office.hire('Operator', { role: 'operator' }),
      await office.hire('Approver'),
    ];
    // What is not known at once is whispered later.
    async function say(text, { slackUserId }) {
      const before = slack.whispers.length;
      const answer = await (await slack.command(office.slackUrl, 'COPS', text, slackUserId)).text();
      return (
        answer ||
        eventually(() => slack.whispers.slice(before).find(({ user }) => user === slackUserId).text)
      );
    }
    expect(await say('run order', approver)).toContain('run:execute');
    expect(await say('run ordr', operator)).toContain('There is no pipeline');
    expect(await say('id', approver)).toContain('slack:COPS');
    await say('run order {“to”: 1}', operator);
    await shown(() => slack.in('COPS'), 'order was not started');

    await say('run order', operator);
    const form = await shown(() => slack.in(operator.slackUserId), '/requests/');
    await office.drained();
    await slack.reply(
      office.slackUrl,
      form,
      'to: <mailto:a@b.example|a@b.example> &amp; c\ncount: 1',
      operator.slackUserId,
    );
    await shown(() => slack.in('COPS'), 'Got {"to":"a@b.example & c","count":1}');
  });
});
