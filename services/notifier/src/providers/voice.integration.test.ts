import { Office, usePeople } from '@penstock/test-harness';

const world = usePeople();
const { telegram, partner } = world;

const OPUS = Buffer.from(`OggS${'\0'.repeat(24)}OpusHead\x01\xff\xfe`, 'latin1');
const MP3 = Buffer.from([0xff, 0xfb, 0x90, 0x00]);
const WAV = Buffer.from('RIFF\0\0\0\0WAVEfmt ');

test('a voice clip is a voice message wherever Telegram takes one, and a file elsewhere', async () => {
  const office = await (await Office.create(world)).connect();
  const hook = partner.route();
  await office.channels.setChannel({ channel: { name: 'hook', kind: 'webhook', url: hook.url } });
  const [opus, mp3, wav, voiceless, long] = Array.from({ length: 5 }, Office.newId);
  telegram.voiceless.add(voiceless);
  const send = (bytes, more) =>
    office.send({
      text: '**Listen** a<b',
      parseMode: 'markdown',
      file: { name: 'clip', base64: bytes.toString('base64'), voice: true },
      ...more,
    });
  const buttons = [{ buttons: [{ kind: 'url', text: 'Open', url: 'https://a.example' }] }];
  await send(OPUS, { chatId: long, text: 'a'.repeat(1025) });
  await send(OPUS, { chatId: opus, buttons });
  await send(MP3, { chatId: mp3 });
  await send(WAV, { chatId: wav });
  await send(OPUS, { chatId: voiceless });
  await send(OPUS, { surface: { kind: 'webhook', endpoint: 'hook' } });
  await office.drained();

  const shownIn = (chatId) => ({
    texts: telegram.in(chatId).map(({ text }) => text.length),
    voices: telegram.voices.filter((each) => each.chatId === chatId),
    documents: telegram.documents.filter((each) => each.chatId === chatId),
  });
  const [none, caption] = [{ texts: [], voices: [], documents: [] }, 'Listen a<b'];
  expect([opus, mp3, wav, voiceless].map(shownIn)).toMatchObject([
    { ...none, voices: [{ bytes: OPUS, caption, keys: [{ text: 'Open' }] }] },
    { ...none, voices: [{ bytes: MP3, caption }] },
    { ...none, documents: [{ bytes: WAV, caption }] },
    { ...none, documents: [{ bytes: OPUS, caption }] },
  ]);
  expect(shownIn(long)).toEqual({
    ...none,
    texts: [1025],
    voices: [{ chatId: long, name: 'clip', bytes: OPUS }],
  });
  expect(JSON.parse(hook.received[0].body)).toMatchObject({
    text: caption,
    file: { name: 'clip', base64: OPUS.toString('base64') },
  });
});
