import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AuditService, MessageService, WidgetService } from '@penstock/api';
import {
  chain,
  eventually,
  Office,
  ROOT,
  scenario,
  useModels,
  usePeople,
} from '@penstock/test-harness';
import { parse, stringify } from 'yaml';

const FEATURES = join(ROOT, 'examples/helpdesk/features');
const HELPER = 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)';

const models = useModels();
const world = usePeople();
const { telegram, slack } = world;
let office;
let tenant;

/** A scenario that calls any helper, in a folder of the example's feature. */
const helperIn = (folder, name, frontmatter) =>
  Object.fromEntries(
    Object.entries(scenario(name, HELPER, { frontmatter })).map(([file, text]) => [
      file.replace(name, folder),
      text,
    ]),
  );

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  const settings = parse(readFileSync(join(FEATURES, 'penstock.yaml'), 'utf8'));
  const folder = world.stack.features({
    'penstock.yaml': stringify({ ...settings, models: { fast: models.settings('anthropic') } }),
    'house.context.md': 'We sell bolts.',
    'sales/order.context.md': 'This is about the order {{ entity }}.',
    ...helperIn('desk', 'desk-helper', 'tools: [widget_*]'),
    ...helperIn('desk/below', 'lister', 'reach: [order, ticket]'),
    ...helperIn(
      'desk',
      'starter',
      'tools: [scenario_start]\nchatbot: { surface: { kind: telegram, chatId: 7007 } }',
    ),
  });
  cpSync(FEATURES, folder, { recursive: true, force: false });
  await world.stack.addWorker(tenant, folder, { MODEL_KEY: models.key }).serving();
  for (const [id, text] of [
    ['A', 'Charged twice'],
    ['B', 'Parcel lost'],
  ]) {
    await tenant.ended(await tenant.start('announce', { id, text }));
  }
});

const ran = async (name, ...call) => tenant.ended(await tenant.start(name, call));
const contextsIn = ({ system }) =>
  [...system.matchAll(/^# Context: (.*)/gm)].map(([, name]) => name);
const shown = (chatId, text) =>
  eventually(() => {
    const found = telegram.in(chatId).find((message) => message.text.includes(text));
    expect(found).toBeDefined();
    return found;
  });

/** Says something in Telegram, and gives what the model was asked and the agent's message. */
async function talk(to, { telegramUserId }, ...before) {
  const answer = `Answer ${Office.newId()}`;
  const { prompt, asked } = models.script(...before, answer);
  expect(await telegram.say(to, prompt, telegramUserId)).toBe(200);
  const message = await shown(to.chatId, answer);
  return { asked: asked[0], message };
}

describe('a turn', () => {
  test.each([
    ['desk-helper', {}, ['house', 'desk']],
    ['desk-helper', { entity: 'A' }, ['house', 'desk', 'ticket "A"']],
    ['desk-helper', { reach: [{ context: 'order', entity: 7 }] }, ['order "7"']],
    ['desk-helper', { reach: [] }, []],
    ['lister', { reach: ['ticket'], entity: '$&' }, ['ticket "$&"']],
  ])('of %s with %j is given %j', async (name, options, contexts) => {
    const { prompt, asked } = models.script('Yes');
    expect((await ran(name, 'runAgent', { prompt, ...options })).status).toBe('SUCCEEDED');
    expect(contextsIn(asked[0])).toEqual(contexts);
    expect(asked[0].system).not.toContain('{{');
  });

  test.each([
    ['lister', { entity: 'A' }, 'there is "order" and "ticket"'],
    ['desk-helper', { reach: ['desk'], entity: 'A' }, 'there is none'],
    ['desk-helper', { reach: ['tiket'] }, 'Did you mean "ticket"'],
    ['desk-helper', { reach: ['ticket'] }, 'needs an entity'],
    ['desk-helper', { reach: [{ context: 'desk', entity: 'A' }] }, 'takes no entity'],
  ])('of %s with %j is terminal', async (name, options, reason) => {
    const run = await ran(name, 'safeRunAgent', { prompt: 'Hello', ...options });
    expect(run).toMatchObject({
      errorClass: 'agent_config',
      reasons: [expect.stringContaining(reason)],
    });
  });
});

test("a reply to a message about a ticket reaches the agent with that ticket's context and no other's", async () => {
  const person = await office.hire('Helper');
  const chatId = person.telegramUserId;
  await tenant.publish('TicketOpened', { id: 'C', text: 'Wrong size', chatId });
  await tenant.publish('TicketOpened', { id: 'D', text: 'Too late', chatId });

  const first = await talk(await shown(chatId, 'Ticket C'), person);
  expect(contextsIn(first.asked)).toEqual(['house', 'desk', 'ticket "C"']);
  expect(first.asked.system).toMatch(/^You help the people[^]*about the ticket C\.[^]*Wrong size/);
  expect(first.asked.messages[0].text).toMatch(/Ticket C is new[^]*Helper says/);
  expect(first.message.isReply).toBe(true);
  // An approver may not read runs, so neither may the agent on their behalf.
  expect(first.asked.tools).toEqual(['context_bind', 'widget_open']);

  const second = await talk(await shown(chatId, 'Ticket D'), person);
  expect(JSON.stringify(second.asked)).toContain('Too late');
  expect(JSON.stringify(second.asked)).not.toMatch(/Wrong size|[Tt]icket C/);

  const again = await talk(first.message, person);
  expect(again.asked.messages).toHaveLength(3);
  expect(JSON.stringify(again.asked)).not.toMatch(/Too late|[Tt]icket D/);
});

test('a bound thread keeps its entity, until another is bound or it is unbound', async () => {
  const person = await office.hire('Helper');
  const chat = person.telegramUserId;
  const inTopic = (topic) => ({ botId: office.botId, chatId: chat, topic });
  const pin = async (ticket, thread) =>
    tenant.ended(await tenant.start('pin', { ticket, chat, thread }));
  const ticketIn = async (topic, ...before) =>
    contextsIn((await talk(inTopic(topic), person, ...before)).asked).at(-1);
  await pin('A', '1');
  await pin('B', '2');
  expect([await ticketIn(1), await ticketIn(2), await ticketIn(1)]).toEqual([
    'ticket "A"',
    'ticket "B"',
    'ticket "A"',
  ]);

  await ticketIn(1, { calls: [['context_bind', { context: 'ticket', entity: 'E' }]] });
  expect(await ticketIn(1)).toBe('ticket "E"');

  await ran('desk-helper', 'unbindContext', { chat, thread: 1, context: 'ticket' });
  const unheard = models.script('No');
  await telegram.say(inTopic(1), unheard.prompt, chat);
  await telegram.say(inTopic(2), unheard.prompt, Office.newId());
  expect(await ticketIn(2)).toBe('ticket "B"');
  expect(unheard.asked).toEqual([]);
  expect(
    (await ran('desk-helper', 'bindContext', { chat, context: 'ticket' })).reasons[0],
  ).toContain('needs an entity');
});

test('in Slack, the agent answers in the thread of a message from a graph', async () => {
  const person = await office.hire('Helper');
  const surface = { kind: 'slack', channel: `C${Office.newId()}` };
  const about = { context: 'ticket', entity: '{{id}}' };
  const config = { text: 'Look', parseMode: 'plain', surface, about };
  await tenant.runDurably(chain({ id: 'tell', type: 'notify', config }), { id: 'B' });
  await office.drained();
  const [root] = slack.in(surface.channel);
  const { prompt, asked } = models.script('It is lost.');
  await slack.reply(office.slackUrl, root, prompt, person.slackUserId);
  await eventually(() =>
    expect(slack.in(surface.channel)[1]).toMatchObject({ text: 'It is lost.', thread: root.ts }),
  );
  expect(asked[0].system).toContain('Parcel lost');
});

test('an about that names nothing known is logged, and its message still goes', async () => {
  const chatId = Office.newId();
  const about = { context: 'invoice', entity: 1 };
  const { id } = await ran('desk-helper', 'notify', {
    text: 'Paid',
    parseMode: 'plain',
    chatId,
    about,
  });
  await shown(chatId, 'Paid');
  expect(world.stack.output).toMatch(new RegExp(`${id}.*names nothing known.*invoice`));
});

test('a reply to a request answers it and reaches the agent, but not from a viewer', async () => {
  const [person, viewer] = [
    await office.hire('Helper'),
    await office.hire('Viewer', { role: 'viewer' }),
  ];
  const chatId = person.telegramUserId;
  const options = { title: 'Refund?', about: 'A', surfaces: [{ kind: 'telegram', chatId }] };
  const runId = await tenant.start('desk-helper', ['awaitApproval', options]);
  const card = await shown(chatId, 'Refund?');
  await telegram.say(card, 'Why?', viewer.telegramUserId);
  await shown(chatId, 'Talking to the agent needs');
  expect((await talk(card, person)).asked.system).toContain('Charged twice');
  expect((await tenant.ended(runId)).output).toEqual({
    customReply: expect.stringContaining('Scene'),
  });
});

test("a widget that delivers to its chat hands the agent each submit, as that person's", async () => {
  const person = await office.hire('Helper');
  const options = { html: '<p>', to: person.email, deliver: 'chat', about: 'B' };
  const { widgetId: id } = (await ran('desk-helper', 'openWidget', options)).output;
  await office.drained();
  const { prompt, asked } = models.script('Noted.');
  await person.signedIn
    .client(WidgetService)
    .submitWidget({ id, dataJson: JSON.stringify({ prompt }) });
  await eventually(() =>
    expect(
      [...slack.in(person.slackUserId), ...telegram.in(person.telegramUserId)].map(
        ({ text }) => text,
      ),
    ).toContain('Noted.'),
  );
  expect(asked[0].messages[0].text).toMatch(/^Helper says:\nI have submitted this/);
  expect(contextsIn(asked[0]).at(-1)).toBe('ticket "B"');
});

test("what is submitted on a page of the chat's agent comes back to its conversation", async () => {
  const person = await office.hire('Helper');
  const chatId = person.telegramUserId;
  await tenant.ended(await tenant.start('pin', { ticket: 'B', chat: chatId, thread: '3' }));
  const opening = { calls: [['widget_open', { title: 'Fill in', html: '<p>', deliver: 'chat' }]] };
  await talk({ botId: office.botId, chatId, topic: 3 }, person, opening);
  const [, link] = (await shown(chatId, 'Fill in')).keys[0].url.split('#link=');
  const { prompt, asked } = models.script('Noted.');
  await tenant.client(WidgetService).submitWidgetByLink({ link, dataJson: JSON.stringify(prompt) });
  await shown(chatId, 'Noted.');
  expect(contextsIn(asked[0]).at(-1)).toBe('ticket "B"');
  expect(asked[0].messages.length).toBeGreaterThan(1);
});

test("a run that a tool starts has its starter's chat", async () => {
  const input = { id: 'F', text: 'Late' };
  await ran('starter', 'callTool', 'scenario_start', { scenarioId: 'announce', input });
  expect((await shown('7007', 'Ticket F')).text).toBe('Ticket F is new.');
});

test('the widget tools open, read and close a page', async () => {
  const call = async (name, args) => (await ran('desk-helper', 'callTool', name, args)).output.data;
  const { widgetId } = await call('widget_open', { title: 'Draft', html: '<p>' });
  await tenant.client(WidgetService).submitWidget({ id: widgetId, dataJson: '1' });
  expect(await call('widget_update', { widgetId, state: 2 })).toEqual({ wasOpen: true });
  expect(await call('widget_close', { widgetId })).toEqual({ wasOpen: true });
  expect(await call('widget_submits', { widgetId })).toMatchObject({
    closed: true,
    submits: [{ data: 1 }],
  });
});

test.each([
  [{ context: 'tickte', entity: 'A' }, 'Did you mean "ticket"?'],
  [{ context: 'ticket' }, 'is keyed, and needs an entity'],
  [{ context: 'ticket', entity: 'A', bot: 'nobody' }, 'Unknown bot "nobody"'],
])('a binding of %j is refused', async (binding, message) => {
  const binds = tenant.client(MessageService).setBinding({ binding: { chat: '1', ...binding } });
  await expect(binds).rejects.toThrow(message);
});

test('a chat that is bound over the API is told when its agent fails', async () => {
  const person = await office.hire('Helper');
  const chat = person.telegramUserId;
  const binding = { chat, context: 'ticket', entity: 'A' };
  await tenant.client(MessageService).setBinding({ binding });
  await eventually(async () => {
    const { entries } = await tenant
      .client(AuditService)
      .listAuditEntries({ action: 'context.bound' });
    expect(entries).toMatchObject([{ target: 'ticket' }]);
  });
  await telegram.say(
    { botId: office.botId, chatId: chat },
    models.script({ status: 400 }).prompt,
    chat,
  );
  expect((await shown(chat, 'I could not answer')).text).toContain('provider_refused');
});
