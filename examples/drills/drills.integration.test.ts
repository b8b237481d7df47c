import { spawnSync } from 'node:child_process';
import { ScheduleService } from '@penstock/api';
import {
  eventually,
  exampleFiles,
  Office,
  scenario,
  useModels,
  usePeople,
} from '@penstock/test-harness';

const models = useModels();
const world = usePeople();
const chatId = Office.newId();
let office;
let owner;
let worker;

const role = (frontmatter) => `---\n${frontmatter}\n---\nYou speak.`;
const SPEECH = 'speech: { modelRef: voice, voice: onyx }';

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  owner = await office.hire('Owner', { role: 'owner' });
  const helper = 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)';
  const folder = world.stack.features({
    ...exampleFiles('drills'),
    'penstock.yaml': JSON.stringify({
      models: {
        fast: models.settings('anthropic'),
        voice: models.settings('openai', { model: 'tts-1', prices: { input: 15, output: 0 } }),
        local: models.settings('openai', { model: 'espeak-ng' }),
      },
    }),
    ...scenario('speaking', helper, { frontmatter: 'tools: [voice_*]' }),
    ...scenario('thrifty', helper, {
      frontmatter: 'tools: [voice_*]\nagent: { maxCostUsd: 0.001 }',
    }),
    'team/coach.role.md': role(`${SPEECH}\nsurface: { kind: telegram, chatId: ${chatId} }`),
    'team/mailer.role.md': role(`${SPEECH}\nsurface: { kind: email, to: class@example.com }`),
    'team/robot.role.md': role('speech: { modelRef: local, voice: onyx }'),
    'team/hoarse.role.md': role('speech: { modelRef: voice, voice: nobody }'),
    'team/mute.role.md': role(''),
  });
  worker = await world.stack.addWorker(office.tenant, folder, { MODEL_KEY: models.key }).serving();
});

const ran = async (name, ...call) => office.tenant.ended(await office.tenant.start(name, call));
const send = async (args, options) =>
  (await ran('speaking', 'callTool', 'voice_send', args, options)).output;
const voicesIn = (chat) => world.telegram.voices.filter((each) => each.chatId === chat);

test("a scheduled drill is spoken to the owner in its role's voice, and no clip enters the journal", async () => {
  const file = 'spanish/drill.scenario.md';
  const daily = String(exampleFiles('drills')[file]);
  await worker.deploy({ [file]: daily.replace(/^schedule:.*/m, `schedule: '* * * * * *'`) });
  await eventually(async () => expect(await office.tenant.executions('drill')).not.toEqual([]));
  await office.tenant.client(ScheduleService).setScheduleBrake({ braked: true });

  const [{ id }] = await office.tenant.executions('drill');
  const run = await office.tenant.until(id, ({ steps }) => steps.at(-1)?.nodeId === 'submits');
  const [sent] = models.speeches;
  expect(sent).toMatchObject({
    model: 'tts-1',
    voice: 'nova',
    input: expect.stringMatching(/^[¿Q]/),
  });
  await eventually(() =>
    expect(voicesIn(owner.telegramUserId)[0]).toMatchObject({
      bytes: sent.audio,
      caption: 'Listen, and say it back.',
    }),
  );
  const characters = 2 * sent.input.length;
  expect(run.startedBy).toBe('schedule:scenario:drill');
  expect(run.cost.spend).toMatchObject([
    { service: 'model:voice', units: { calls: 2, characters } },
  ]);
  expect(run.cost.totalUsd).toBeCloseTo(characters * 15e-6, 9);
  expect(run.steps.find(({ output }) => output?.data?.size).output.data).toEqual({
    name: 'phrase',
    contentType: 'audio/mpeg',
    size: sent.audio.length,
    wasOpen: true,
  });
  const { steps } = await office.tenant.ended(run.children[1].id);
  expect(JSON.stringify(steps).length).toBeLessThan(1000);
  // The schedule may have fired again before the brake.
  for (const each of await office.tenant.executions('drill')) {
    await office.tenant.until(each.id, (other) => other.steps.at(-1)?.nodeId === 'submits');
  }
});

test("an agent speaks on its role's surface, and any other channel gets the clip as a file", async () => {
  const text = 'Say "hola" <slowly> & twice.';
  const { prompt } = models.script({ calls: [['voice_send', { text }]] }, 'Done');
  await ran('speaking', 'runAgent', { agent: { role: 'coach' }, prompt });
  expect(models.speeches.at(-1)).toMatchObject({ input: text, voice: 'onyx' });
  await eventually(() => expect(voicesIn(chatId)).toHaveLength(1));

  await send({ text: 'Hola', caption: 'For the class' }, { role: 'mailer' });
  await eventually(() => {
    const mail = world.mail.to('class@example.com')[0];
    expect(mail.attachments).toMatchObject([
      { filename: 'voice.mp3', content: models.speeches.at(-1).audio },
    ]);
  });
});

test('real speech in another format than was asked for keeps its type', async ({ skip }) => {
  skip(spawnSync('espeak-ng', ['--version']).status !== 0, 'espeak-ng is not installed');
  await send({ text: 'Good morning' }, { role: 'robot' });
  const { audio } = models.speeches.at(-1);
  expect(audio.toString('latin1', 8, 12)).toBe('WAVE');
  await eventually(() =>
    expect(world.mail.to(owner.email).flatMap(({ attachments }) => attachments)).toContainEqual(
      expect.objectContaining({ filename: 'voice.wav', content: audio }),
    ),
  );
});

test('a call that cannot be spoken says why, and a run at its cost limit speaks no more', async () => {
  const spoken = models.speeches.length;
  const results = [
    await send({ text: 'Hola' }),
    await send({ text: 'Hola' }, { role: 'mute' }),
    await send({ text: 'Hola' }, { role: 'hoarse' }),
    await send({ text: 'a'.repeat(1501) }, { role: 'coach' }),
  ];
  expect(results.map(({ error }) => error)).toEqual(
    ['has no role', '"mute" has no voice', 'answered 400', '1500'].map((why) =>
      expect.stringContaining(why),
    ),
  );

  const { prompt, asked } = models.script({ calls: [['voice_send', { text: 'Hola' }]] }, 'Done');
  const { errorClass } = await ran('thrifty', 'runAgent', { agent: { role: 'coach' }, prompt });
  expect([errorClass, asked.length, models.speeches.length]).toEqual([
    'agent_cost_limit',
    1,
    spoken,
  ]);
});
