import { join } from 'node:path';
import { MessageService } from '@penstock/api';
import { reservePort } from '@penstock/local-stack';
import { eventually, Office, usePeople, writeFiles } from '@penstock/test-harness';
import { useMtproto } from '@penstock/test-harness/mtproto';

const telegram = useMtproto();
telegram.env.PENSTOCK_SPAMBOT_CHECK_INTERVAL = '3s';
const world = usePeople({ env: telegram.env, split: true });

const startSignIn = (office, { phone }, more) => {
  const { apiId, apiHash, url } = telegram;
  return office.channels.startTelegramSignIn({ name: 'me', phone, apiId, apiHash, url, ...more });
};

async function signIn(office, account, name = 'me') {
  await startSignIn(office, account, { name });
  return office.channels.finishTelegramSignIn({ name, code: account.code });
}

async function signedIn() {
  const [office, account] = [await Office.create(world), telegram.addAccount()];
  await signIn(office, account);
  const status = async () =>
    (await office.tenant.client(MessageService).getTelegramStatus({})).status;
  const send = (chatId, text, more) =>
    office.send({ text, surface: { kind: 'telegram', chatId, botId: 'me' }, ...more });
  return { office, account, status, send };
}

/** Starts another notifier, and waits until it is ready. */
async function addReplica(env) {
  const port = await reservePort();
  const child = world.stack.serve(['notifier'], { PENSTOCK_PORT: String(port), ...env });
  const url = `http://127.0.0.1:${port}`;
  await eventually(async () => expect((await fetch(`${url}/readyz`)).status).toBe(200));
  return { url, close: () => child.close() };
}

describe('signing in', () => {
  test('says what to install, on a notifier that has started without mtcute', async () => {
    writeFiles(world.stack.folder, {
      'hide.mjs': `import { register } from 'node:module'; register('./resolve.mjs', import.meta.url);`,
      'resolve.mjs': `export const resolve = (name, context, next) =>
        next(name, name.startsWith('@mtcute/') ? { ...context, parentURL: 'file:///nowhere.mjs' } : context);`,
    });
    const replica = await addReplica({
      NODE_OPTIONS: `--import=${join(world.stack.folder, 'hide.mjs')}`,
    });
    const { tenant } = await Office.create(world);
    const { apiId, apiHash, url } = telegram;
    const answer = await fetch(
      `${replica.url}/penstock.notifier.v1.ChannelService/StartTelegramSignIn`,
      {
        method: 'POST',
        headers: { authorization: `Bearer ${tenant.apiKey}`, 'content-type': 'application/json' },
        body: JSON.stringify({ name: 'me', phone: '+15551234567', apiId, apiHash, url }),
      },
    );
    expect(await answer.json()).toMatchObject({
      code: 'failed_precondition',
      message: expect.stringContaining('npm install @mtcute/node'),
    });
    await replica.close();
  });

  test('names each mistake, takes a correction, and shows no secret afterwards', async () => {
    const office = await Office.create(world);
    const account = telegram.addAccount({ password: 'correct horse' });
    const finish = (proof) => office.channels.finishTelegramSignIn({ name: 'me', ...proof });
    await expect(finish({ code: '1' })).rejects.toThrow('No sign-in of "me" is waiting');
    await expect(startSignIn(office, { phone: 'mine' })).rejects.toThrow('country code');
    await expect(startSignIn(office, account, { apiHash: 'f'.repeat(32) })).rejects.toThrow(
      'does not know this api_id',
    );
    await expect(
      startSignIn(office, account, { url: `tcp://127.0.0.1:${await reservePort()}` }),
    ).rejects.toThrow('not a public address');
    await expect(
      office.channels.setChannel({ channel: { name: 'me', kind: 'telegram-account' } }),
    ).rejects.toThrow('channel sign-in');

    expect(await startSignIn(office, account)).toMatchObject({ codeSentBy: 'app' });
    await expect(finish({ code: '0' })).rejects.toThrow('not the code');
    await expect(finish({ code: account.code })).rejects.toThrow('has a two-step password');
    await expect(finish({ password: 'wrong' })).rejects.toThrow("not the account's two-step");
    const { channel } = await finish({ password: account.password });
    expect(channel).toMatchObject({
      kind: 'telegram-account',
      botId: account.self.id,
      username: account.self.options.username,
    });

    const [{ key }] = telegram.sessionsOf(account);
    const rows = await world.stack.sql(
      `select settings::text || encode(sealed, 'escape') as text from notifier.channels`,
    );
    const shown =
      JSON.stringify([rows, await office.channels.listChannels({})], (_, value) =>
        typeof value === 'bigint' ? 0 : value,
      ) + world.stack.output;
    // A session is in base64, where the key can start at any of three offsets.
    const keys = [0, 1, 2].map((start) => key.toString('base64url', start, start + 30));
    for (const secret of [...keys, account.password, account.phone, telegram.apiHash]) {
      expect(shown).not.toContain(secret);
    }
    expect(await world.stack.sql('select from notifier.telegram_sign_ins')).toEqual([]);
  });

  test('refuses a second channel for an account, and leaves no second session', async () => {
    const { office, account } = await signedIn();
    await expect(signIn(office, account, 'again')).rejects.toThrow('"me" is that telegram-account');
    expect(telegram.sessionsOf(account)).toHaveLength(1);
  });

  test('again lets the messages go that waited for a session which had ended', async () => {
    const { office, account, send } = await signedIn();
    const chat = account.addChat({ username: 'patient' });
    telegram.endSessions(account);
    await send('@patient', 'Kept');
    await eventually(async () =>
      expect(await office.deliveries()).toMatchObject([
        { status: 'QUEUED', error: expect.stringContaining('sign it in again') },
      ]),
    );
    await signIn(office, account);
    await office.drained();
    expect(chat.texts).toEqual(['Kept']);
  });
});

test('a chat is found by its username, among the contacts or among the dialogs', async () => {
  const { office, account, send } = await signedIn();
  for (let count = 0; count < 120; count++) account.addChat({ knownAs: 'dialog' });
  const chats = [
    { knownAs: 'contact' },
    { knownAs: 'dialog' },
    { knownAs: 'dialog', isGroup: true },
  ].map((each) => account.addChat(each));
  const named = account.addChat({ username: 'named' });
  for (const { id } of [...chats, account.self]) await send(id, 'Hello');
  const buttons = [{ buttons: [{ kind: 'url', text: 'Open', url: 'https://a.example' }] }];
  await send('@named', '😀 **bold** [link](https://b.example)', { parseMode: 'markdown', buttons });
  await send('@named', '<b>*plain*</b>');
  await send('@nobody', 'Lost');
  await send(account.addChat({}).id, 'Lost');
  await office.drained();

  expect([...chats, account.self].map(({ texts }) => texts)).toEqual(
    Array.from({ length: 4 }, () => ['Hello']),
  );
  expect(named.messages).toMatchObject([
    {
      text: '😀 bold link\n\nOpen: https://a.example',
      entities: [
        { _: 'messageEntityBold', offset: 3, length: 4 },
        { _: 'messageEntityTextUrl', offset: 8, length: 4, url: 'https://b.example/' },
      ],
    },
    { text: '<b>*plain*</b>', entities: [] },
  ]);
  expect((await office.deliveries({ status: 'FAILED' })).map(({ error }) => error)).toEqual([
    'Telegram has no user or chat @nobody',
    expect.stringContaining('no contact or recent chat'),
  ]);
});

test('a file arrives whole, and a clip is a voice message where that is allowed', async () => {
  const { office, account, send } = await signedIn();
  const [open, strict] = [false, true].map((forbidsVoice) =>
    account.addChat({ knownAs: 'contact', forbidsVoice }),
  );
  const bytes = Buffer.concat([Buffer.from('ID3'), Buffer.alloc(600_000, 'clip')]);
  const file = { name: 'clip.mp3', base64: bytes.toString('base64'), voice: true };
  for (const { id } of [open, strict]) await send(id, 'Listen', { file });
  await office.drained();
  expect(
    [open, strict].flatMap(({ messages }) =>
      messages.map((each) => [each.text, each.file.isVoice, each.file.bytes.equals(bytes)]),
    ),
  ).toEqual([
    ['Listen', true, true],
    ['Listen', false, true],
  ]);
});

test('a request comes once as text with its link, although a reply was lost, and shows its end', async () => {
  const { office, account } = await signedIn();
  const [chat, group] = [{}, { isGroup: true }].map((each) =>
    account.addChat({ knownAs: 'dialog', ...each }),
  );
  const member = await office.hire('Checker', { telegramUserId: chat.id });
  account.repliesToLose = 1;
  const id = await office.open({ assignees: [member.email] });
  await eventually(async () =>
    expect(await office.deliveries()).toMatchObject([{ status: 'SENT', attempts: 2 }]),
  );
  const [link] = /http\S+/.exec(chat.texts[0]);
  expect(await (await fetch(link)).text()).toContain('Approve');
  expect((await office.deliveries())[0].text).not.toContain(link);
  await member.answer(id, { action: 'approve' });
  await eventually(() =>
    expect(chat.messages).toMatchObject([
      { edits: 1, text: expect.stringContaining('Approved by') },
    ]),
  );

  const old = await office.open({ surfaces: [{ kind: 'telegram', chatId: group.id }] });
  await eventually(() =>
    expect(group.texts).toEqual([expect.stringContaining(`/console/inbox/${old}`)]),
  );
  group.messages[0].isOld = true;
  await office.answer(old, { action: 'deny' });
  await eventually(() =>
    expect(group.texts).toEqual([expect.any(String), expect.stringContaining('Denied by')]),
  );
});

test('a request that closes after a lost reply still shows its end, once', async () => {
  const { office, account } = await signedIn();
  const chat = account.addChat({ knownAs: 'dialog' });
  account.repliesToLose = Infinity;
  const id = await office.open({ surfaces: [{ kind: 'telegram', chatId: chat.id }] });
  await eventually(() => expect(chat.texts).toHaveLength(1));
  await office.answer(id, { action: 'deny' });
  await eventually(async () => expect((await office.deliveries())[0].text).toContain('Denied by'));
  account.repliesToLose = 0;
  await office.drained();
  expect(chat.texts).toEqual([expect.any(String), expect.stringContaining('Denied by')]);
});

describe('a limit', () => {
  test('of PEER_FLOOD is reported, and messages wait until @SpamBot lifts it', async () => {
    const { office, account, status, send } = await signedIn();
    const [one, other] = ['one', 'other'].map((username) => account.addChat({ username }));
    account.limit();
    await Promise.all([send('@one', '1'), send('@other', 'A')]);
    await send('@one', '2');
    await eventually(async () =>
      expect(await status()).toMatchObject({ status: 'limited', reason: 'PEER_FLOOD' }),
    );
    await eventually(async () =>
      expect((await status()).until.seconds).toBe(BigInt(Date.parse('2099-10-29T11:44Z') / 1000)),
    );
    const { reason, since, lastCheck } = await status();
    expect([reason, lastCheck.seconds > since.seconds]).toEqual(['PEER_FLOOD', true]);

    // The second question shows that the answer to the first has been dealt with.
    account.spamReport = 'Please use the buttons.';
    await eventually(() =>
      expect(
        account.spamBot.texts.filter((text) => text === account.spamReport).length,
      ).toBeGreaterThan(1),
    );
    expect(account.refusals).toEqual(['PEER_FLOOD']);
    expect(await office.deliveries()).toMatchObject(
      Array.from({ length: 3 }, () => ({ status: 'QUEUED', attempts: 0 })),
    );

    account.spamReport = undefined;
    await office.drained();
    expect([one.texts, other.texts, (await status()).status]).toEqual([['1', '2'], ['A'], 'ok']);
    expect((await office.deliveries()).map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  });

  test('that @SpamBot denies three times in a row fails its message, and frees the account', async () => {
    const { office, account, status, send } = await signedIn();
    const chat = account.addChat({ knownAs: 'contact', refusesAsSpam: true });
    await send(chat.id, 'Refused');
    await eventually(() => expect(account.refusals).toHaveLength(2));

    // A real limit begins, after which the message has all its tries again.
    account.limit();
    await eventually(async () => expect((await status()).until).toBeDefined());
    const refused = account.refusals.length;
    const other = account.addChat({ knownAs: 'contact' });
    await send(other.id, 'Kept');
    account.spamReport = undefined;
    await office.drained();

    expect(await office.deliveries({ status: 'FAILED' })).toMatchObject([
      { text: 'Refused', error: expect.stringContaining('refused it 3 times with PEER_FLOOD') },
    ]);
    expect(account.refusals).toHaveLength(refused + 3);
    expect([other.texts, (await status()).status]).toEqual([['Kept'], 'ok']);
  });

  test('of FLOOD_WAIT ends at its time', async () => {
    const { office, account, status, send } = await signedIn();
    const chat = account.addChat({ username: 'soon' });
    // @SpamBot is no help here, so only the time can end it.
    account.spamBot.options.username = 'gone';
    account.flood(5);
    await send('@soon', 'Later');
    await eventually(async () =>
      expect(await status()).toMatchObject({ reason: 'FLOOD_WAIT', until: expect.anything() }),
    );
    await office.drained();
    expect([chat.texts, account.refusals, (await status()).status]).toEqual([
      ['Later'],
      ['FLOOD_WAIT'],
      'ok',
    ]);
  });

  test('that @SpamBot reveals during a FLOOD_WAIT takes its place', async () => {
    const { office, account, status, send } = await signedIn();
    const chat = account.addChat({ username: 'late' });
    account.flood(3600);
    account.limit();
    await send('@late', 'At last');
    await eventually(async () => expect((await status()).reason).toBe('SPAMBOT'));
    account.flood(0);
    account.spamReport = undefined;
    await office.drained();
    expect(chat.texts).toEqual(['At last']);
  });
});

test('two replicas never connect at once, and one takes over when the other is killed', async () => {
  const { office, account, send } = await signedIn();
  const chats = Array.from({ length: 6 }, () => account.addChat({ knownAs: 'contact' }));
  const sendToAll = async (text) => {
    await Promise.all(chats.map(({ id }) => send(id, text)));
  };
  const replica = await addReplica();
  await sendToAll('1');
  await sendToAll('2');
  await office.drained();
  telegram.dropConnections();
  await sendToAll('3');
  await office.drained();
  await replica.close();

  // The stack's own replica now has the account, and is killed with a limit on it.
  await sendToAll('4');
  await office.drained();
  account.limit();
  await sendToAll('5');
  await eventually(() => expect(account.refusals).toHaveLength(1));
  await world.stack.kill(['notifier']);
  account.spamReport = undefined;
  world.stack.serve(['notifier'], { PENSTOCK_PORT: String(await reservePort()) });
  await eventually(() =>
    expect(chats.map(({ texts }) => texts.join(''))).toEqual(Array(6).fill('12345')),
  );
});
