import { Code } from '@connectrpc/connect';
import { MessageService, OrganizationService } from '@penstock/api';
import { reservePort } from '@penstock/local-stack';
import {
  eventually,
  Office,
  startFakeServer,
  UNLISTED_ADDRESS,
  useParts,
  usePeople,
} from '@penstock/test-harness';
import { Webhook } from 'standardwebhooks';

const keep = useParts();
const world = usePeople();
const { telegram, slack, partner } = world;

let office;
beforeEach(async () => (office = await (await Office.create(world)).connect()));

const chat = (chatId = Office.newId()) => ({ kind: 'telegram', chatId });
const textsIn = ({ chatId }) => telegram.in(chatId).map(({ text }) => text);
const expectLogged = (id, wanted) =>
  eventually(async () =>
    expect((await office.deliveries()).find((each) => each.id === id)).toMatchObject(wanted),
  );

test('9,000 characters of HTML with emoji and a<b arrive in well-formed parts, the buttons on the last', async () => {
  const line = 'If a<b & 👩‍👩‍👧 then <i>go</i> 😀. ';
  const text = `<b>${line.repeat(250)}</b>`;
  const whole = line.replace(/<\/?i>/g, '').repeat(250);
  const buttons = [{ buttons: [{ kind: 'url', text: 'Open', url: 'https://a.example' }] }];
  const surface = chat();
  for (const each of [surface, { kind: 'slack', channel: 'CLONG' }]) {
    await office.send({ text, parseMode: 'html', surface: each, buttons });
  }
  await office.drained();

  expect(text.length).toBeGreaterThan(9000);
  for (const parts of [telegram.in(surface.chatId), slack.in('CLONG')]) {
    expect(parts.map((part) => part.text).join('')).toBe(whole);
    const counts = parts.map((part) => (part.keys ?? part.buttons).length);
    expect(counts).toEqual([...Array(parts.length - 1).fill(0), 1]);
  }
  expect(telegram.in(surface.chatId).map(({ html }) => html)).not.toContainEqual(
    expect.not.stringContaining('<b>'),
  );
});

test('a 429 is waited out in order, holds up no other chat, and shows in the status', async () => {
  const [limited, free] = [chat(), chat()];
  const status = async () =>
    (await office.tenant.client(MessageService).getTelegramStatus({})).status;
  expect((await status()).status).toBe('ok');
  telegram.flood(limited.chatId, 8);
  slack.flood('CBUSY', 2);
  for (const text of ['1', '2', '3']) {
    await office.send({ text, surface: limited });
    await office.send({ text, surface: { kind: 'slack', channel: 'CBUSY' } });
  }
  await eventually(async () =>
    expect(await status()).toMatchObject({ status: 'limited', reason: 'FLOOD_WAIT' }),
  );
  await office.send({ text: 'free', surface: free });
  await eventually(() => expect(textsIn(free)).toEqual(['free']));
  expect(textsIn(limited)).toEqual([]);

  await office.drained();
  expect(textsIn(limited)).toEqual(['1', '2', '3']);
  expect(slack.in('CBUSY').map(({ text }) => text)).toEqual(['1', '2', '3']);
  const ofChat = (await office.deliveries()).filter(
    ({ surface }) => surface.chatId === limited.chatId,
  );
  expect(ofChat.map(({ attempts }) => attempts)).toEqual([2, 1, 1]);
  expect((await status()).status).toBe('ok');
});

test('a key queues one message, text mentions nobody, and a web app is a link in a group', async () => {
  const [one, group] = [chat(), chat(`-${Office.newId()}`)];
  const buttons = [{ buttons: [{ kind: 'webApp', text: 'App', url: 'https://a.example' }] }];
  await Promise.all([1, 2].map(() => office.send({ text: '*a*', surface: one, buttons }, 'once')));
  await office.send({ text: 'b', surface: group, buttons });
  await office.send({ text: '<!channel>', surface: { kind: 'slack', channel: 'CALL' } });
  await office.drained();
  expect(telegram.in(one.chatId)).toMatchObject([{ text: '*a*', keys: [{ web_app: {} }] }]);
  expect(telegram.in(group.chatId)).toMatchObject([{ keys: [{ url: 'https://a.example' }] }]);
  expect(slack.in('CALL')).toMatchObject([{ text: '<!channel>', fallback: '&lt;!channel&gt;' }]);
});

test('a group that has become a supergroup is followed, and a button to localhost is text', async () => {
  const buttons = [{ buttons: [{ kind: 'url', text: 'Open', url: 'http://localhost:3000/a' }] }];
  await office.send({ text: 'Moved', surface: chat('-400'), buttons });
  await office.drained();
  expect(telegram.in('-100400')).toMatchObject([
    { text: 'Moved\n\nOpen: http://localhost:3000/a', keys: [] },
  ]);
});

test('a card that was refused is tried again at its next change', async () => {
  const surface = chat();
  telegram.blocked.add(surface.chatId);
  const id = await office.open({ surfaces: [surface] });
  await eventually(async () =>
    expect((await office.deliveries()).at(-1)).toMatchObject({ requestId: id, status: 'FAILED' }),
  );
  telegram.blocked.delete(surface.chatId);
  await office.answer(id, { action: 'deny' });
  await eventually(() => expect(textsIn(surface)).toEqual([expect.stringContaining('Denied by')]));
});

test.each([
  [chat('403'), { status: 'FAILED', error: expect.stringContaining('bot was blocked') }],
  [
    { kind: 'slack', channel: 'missing' },
    { status: 'FAILED', error: 'Slack answered channel_not_found' },
  ],
  [
    { kind: 'email', to: 'nobody@example.com' },
    { status: 'FAILED', attempts: 1 },
  ],
  [
    { kind: 'email', to: 'busy@example.com' },
    { status: 'SENT', attempts: 2 },
  ],
  [
    { kind: 'webhook', endpoint: 'unset' },
    { status: 'UNROUTED', error: 'No channel reaches webhook:unset' },
  ],
  [undefined, { status: 'UNROUTED', text: 'Hello' }],
])('a message to %j is logged with what became of it', async (surface, wanted) => {
  const { id } = await office.send({ text: 'Hello', surface });
  await expectLogged(id, wanted);
});

test("a mail's text cannot add a header or a recipient", async () => {
  await office.send({
    text: 'Hi\rBcc: x@example.com\n.\nmore',
    surface: { kind: 'email', to: 'Ops@example.com' },
  });
  await office.drained();
  expect(world.mail.to('ops@example.com')).toMatchObject([
    { subject: 'Hi', recipients: ['ops@example.com'], text: expect.stringContaining('\n.\nmore') },
  ]);
});

test('a webhook is signed, and retried under one id, while an endpoint that hangs holds up no other', async () => {
  const [flaky, hanging] = [
    partner.route((_, call) => ({ status: call === 1 ? 503 : 204 })),
    partner.heldRoute(),
  ];
  const hook = (name, { url }) =>
    office.channels.setChannel({ channel: { name, kind: 'webhook', url } });
  const [{ secret }] = [await hook('flaky', flaky), await hook('hanging', hanging)];
  await office.send({ text: 'Stuck', surface: { kind: 'webhook', endpoint: 'hanging' } });
  const { id } = await office.send({
    text: '**Hi**',
    parseMode: 'markdown',
    surface: { kind: 'webhook', endpoint: flaky.url },
  });
  await expectLogged(id, { status: 'SENT', attempts: 2 });
  hanging.release();

  const [first, second] = flaky.received;
  expect(second.headers['webhook-id']).toBe(first.headers['webhook-id']);
  expect(new Webhook(secret).verify(second.body, second.headers)).toMatchObject({
    type: 'message',
    text: 'Hi',
    html: '<b>Hi</b>',
  });
});

test("retention spares an open request's card, unless its channel has gone", async () => {
  const own = await Office.create(world);
  const surfaces = ['kept', 'gone'].map((endpoint) => ({ kind: 'webhook', endpoint }));
  for (const { endpoint: name } of surfaces) {
    await own.channels.setChannel({ channel: { name, kind: 'webhook', url: partner.route().url } });
  }
  await own.send({ text: 'Old', surface: surfaces[0] });
  await own.open({ surfaces, neverExpires: true });
  await eventually(async () => expect(await own.deliveries({ status: 'SENT' })).toHaveLength(3));
  await own.channels.deleteChannel({ name: 'gone' });
  // An id starts with its time.
  await world.stack.sql(
    `update notifier.deliveries set id = overlay(id::text placing '00' from 1)::uuid
     where organization_id = $1`,
    [own.tenant.organization.id],
  );

  // A replica sweeps as it starts.
  const replica = world.stack.serve(['notifier'], { PENSTOCK_PORT: String(await reservePort()) });
  await eventually(async () =>
    expect(await own.deliveries()).toMatchObject([{ kind: 'request', surface: surfaces[0] }]),
  );
  await replica.close();
});

describe('setting a channel', () => {
  test('keeps its secret to itself', async () => {
    const rows = await world.stack.sql('select settings::text, sealed from notifier.channels');
    const { channels } = await office.channels.listChannels({});
    const stored = rows.map(({ settings, sealed }) => settings + sealed.toString());
    expect([...stored, ...channels.flatMap(Object.values)].join()).not.toMatch(/:good|xoxb|whsec/);
  });

  test('puts it in a list that pages by name', async () => {
    const { channels } = await Office.create(world);
    const { url } = partner.route(() => ({ status: 204 }));
    for (const name of ['ab', 'b', 'a-c']) {
      await channels.setChannel({ channel: { name, kind: 'webhook', url } });
    }
    const first = await channels.listChannels({ pageSize: 2 });
    expect(first.channels).toMatchObject([{ name: 'a-c' }, { name: 'ab' }]);
    expect(await channels.listChannels({ pageToken: first.nextPageToken })).toMatchObject({
      channels: [{ name: 'b' }],
      nextPageToken: '',
    });
  });

  test('with a mask keeps the rest, and with a stale etag changes nothing', async () => {
    const own = await (await Office.create(world)).connect();
    const update = (channel, paths, secret) =>
      own.channels.setChannel({ channel, updateMask: { paths }, secret });
    const [{ etag }] = (await own.channels.listChannels({})).channels;

    const { channel } = await update({ name: 'bot', receive: 'polling', etag }, ['receive']);
    expect(channel).toMatchObject({ url: telegram.url, botId: own.botId, receive: 'polling' });
    for (const paths of [['receive'], []]) {
      await expect(update({ ...channel, etag }, paths, `${own.botId}:good`)).rejects.toMatchObject({
        code: Code.Aborted,
      });
    }
    await update({ ...channel, receive: 'webhook' }, ['receive']);

    await update({ name: 'slack' }, ['secret'], slack.token);
    expect((await slack.command(own.slackUrl, 'CMASK', 'id', 'U1')).status).toBe(200);
    const { url, received } = partner.route();
    await expect(update({ name: 'slack', url }, ['url'])).rejects.toThrow('the secret again');
    expect(received).toEqual([]);
    await expect(update({ name: 'slack' }, ['kind'])).rejects.toThrow('updateMask');
    await expect(update({ name: 'none' }, ['url'])).rejects.toMatchObject({ code: Code.NotFound });
  });

  test('lets the status surface be set, field by field and against an etag', async () => {
    const { channels } = await (await Office.create(world)).connect();
    const set = async (status, paths = []) =>
      (await channels.setStatusSurface({ status, updateMask: { paths } })).status;
    const surface = chat();
    const { etag } = (await channels.getStatusSurface({})).status;

    const first = await set({ surface, etag });
    await expect(set({ level: 'none', etag })).rejects.toMatchObject({ code: Code.Aborted });
    const second = await set({ level: 'all', etag: first.etag }, ['level']);
    expect(second).toMatchObject({ surface, level: 'all' });
    expect((await channels.getStatusSurface({})).status).toEqual(second);
    const third = await set({ etag: second.etag }, ['surface']);
    expect([third.surface, third.level]).toEqual([undefined, 'all']);
  });

  test('is refused with the cause', async () => {
    const { channels } = await Office.create(world);
    const set = (channel, secret = '') =>
      channels.setChannel({ channel: { name: 'a', ...channel }, secret });
    const smtp = { kind: 'email', from: 'a@example.com' };
    await expect(set({ kind: 'telegram', url: telegram.url }, '1:wrong')).rejects.toThrow(
      'Unauthorized',
    );
    await expect(set({ kind: 'slack' }, slack.token)).rejects.toThrow('signing secret');
    await expect(set({ ...smtp, url: 'smtp://me:pass@mail.example' })).rejects.toThrow(
      'as the secret',
    );
    await expect(set({ ...smtp, url: `smtp://me@${world.mail.host}` }, 'pass')).rejects.toThrow(
      /TLS/,
    );
    await expect(set({ ...smtp, url: `smtp://100%x@${world.mail.host}` }, 'pass')).rejects.toThrow(
      /TLS/,
    );
    expect([world.mail.logins, (await channels.listChannels({})).channels]).toEqual([[], []]);
    await expect(channels.setStatusSurface({ status: { surface: chat() } })).rejects.toThrow(
      'No channel reaches',
    );
  });

  test("is behind the egress guard, and the organization's list", async () => {
    const own = await Office.create(world);
    const outside = keep(await startFakeServer(undefined, { address: UNLISTED_ADDRESS }));
    const unlisted = {
      name: 'a',
      kind: 'email',
      url: `smtp://${outside.host}`,
      from: 'a@example.com',
    };
    await expect(own.channels.setChannel({ channel: unlisted })).rejects.toThrow(
      'not a public address',
    );

    const failure = async (name, url) => {
      await own.channels.setChannel({ channel: { name, kind: 'webhook', url } });
      await own.send({ text: 'Hi', surface: { kind: 'webhook', endpoint: name } });
      await own.drained();
      return (await own.deliveries()).at(-1).error;
    };
    expect(await failure('inside', `${outside.url}/hook`)).toContain('not a public address');
    await own.tenant
      .client(OrganizationService)
      .updateOrganization({ organization: { egressHosts: ['erp.example'] } });
    expect(await failure('listed', partner.route().url)).toContain('egress list');
    expect(outside.received.map(({ url }) => url)).not.toContain('/hook');
  });
});
