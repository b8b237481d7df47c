import { DurableRunService, surfaceDocument, surfaceLabel } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  scenario,
  startTraceReceiver,
  usePeople,
} from '@penstock/test-harness';

const traces = await startTraceReceiver();
const world = usePeople({
  env: { ...traces.env, PENSTOCK_TRACE_URL: 'https://traces.example/{traceId}' },
});
afterAll(() => traces.close());
const { telegram, stack } = world;

const inSlack = (channel) => JSON.stringify({ kind: 'slack', channel });

/** A pipeline that says something each way, and then calls the next that its input names. */
function speaker(name, { ops, chat }) {
  const files = scenario(
    name,
    `run: async (ctx, { calls: [next, ...calls] = [] }) => {
      if (next) return ctx.serviceClient({ name: next }).run({ calls });
      await sdk.notify(ctx, { text: 'ops', parseMode: 'plain' });
      await sdk.notify(ctx, { text: 'invocation', parseMode: 'plain', to: 'invocation' });
      await sdk.requestApproval(ctx, { title: 'request' });
    }`,
    { frontmatter: chat ? `chatbot: { surface: ${inSlack(chat)} }` : '' },
  );
  if (ops !== undefined) {
    files[`${name}/${name}.pipeline.ts`] +=
      `export const pipelineConfig = { opsSurface: ${ops && inSlack(ops)} };`;
  }
  return files;
}

const STEPS_CHAT = Office.newId();
const parking = (step) =>
  scenario(
    'parks',
    `run: async (ctx) => { await ctx.run('${step}', () => {}); await ctx.sleep(1e9); }`,
    {
      frontmatter: `execution: { onCodeChange: pause }\nchatbot: { surface: ${inSlack('CPARK')} }`,
    },
  );
const FEATURES = {
  ...speaker('bare', {}),
  ...speaker('chatty', { chat: 'CCHAT' }),
  ...speaker('tended', { ops: 'COPS', chat: 'COWN' }),
  ...speaker('quiet', { ops: null }),
  ...scenario(
    'aimed',
    `run: (ctx, options) => sdk.notify(ctx, { text: 'aimed', parseMode: 'plain', ...options })`,
  ),
  ...scenario('status', `run: (ctx) => sdk.telegramAccountStatus(ctx, 'bot')`),
  ...scenario('leaf', `run: (ctx) => ctx.run('inner', () => {})`),
  ...scenario(
    'busy',
    `run: async (ctx) => {
      for (let step = 1; step <= 200; step++) {
        await ctx.run('step ' + step, () => new Promise((done) => setTimeout(done, 10)));
        await sdk.reportProgress(ctx, { percentage: step / 2 });
      }
      await ctx.serviceClient({ name: 'leaf' }).run();
      sdk.reportRunSummary('All <200> done');
    }`,
    {
      frontmatter: `name: Busy work\nchatbot: { surface: { kind: telegram, chatId: ${STEPS_CHAT} } }\ndescription: |\n  # Busy work\n\n  Takes **many**\n  steps.\n\n  And more.`,
    },
  ),
  ...parking('before'),
};

let office;
let worker;
beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  await office.channels.setStatusSurface({
    status: { surface: { kind: 'slack', channel: 'CSTATUS' } },
  });
  worker = await stack.addWorker(office.tenant, stack.features(FEATURES)).serving();
});

const placesOf = async (runId, kind, of = office) =>
  (await of.deliveries({ runId }))
    .filter((each) => each.kind === kind)
    .map(({ surface }) => surfaceLabel(surfaceDocument(surface)));

test.each([
  [
    'with no surface, all goes to the status surface, but for the card',
    ['bare'],
    ['CSTATUS', 'CSTATUS'],
    [],
  ],
  ["the scenario's chat is both surfaces", ['chatty'], ['CCHAT', 'CCHAT'], ['CCHAT']],
  ['opsSurface is the ops surface', ['tended'], ['COPS', 'COWN'], ['COPS']],
  ['null is the status surface', ['quiet'], ['CSTATUS', 'CSTATUS'], ['CSTATUS']],
  ["a child has its parent's, and is on its card", ['tended', 'chatty'], ['COPS', 'COWN'], []],
  ["a child's own ops surface wins", ['chatty', 'tended'], ['COPS', 'CCHAT'], ['COPS']],
  ['null is inherited too', ['chatty', 'quiet', 'bare'], ['CSTATUS', 'CCHAT'], []],
])('%s', async (_, [first, ...calls], [ops, invocation], cards) => {
  let run = await office.tenant.ended(await office.tenant.start(first, { calls }));
  for (const next of calls) {
    const { children } = await office.tenant.until(
      run.id,
      (each) => each.children[0]?.pipelineKey === next,
    );
    run = await office.tenant.ended(children[0].id);
  }
  const slacks = (...channels) => channels.map((channel) => `slack:${channel}`);
  await eventually(async () => {
    expect(await placesOf(run.id, 'message')).toEqual(slacks(ops, invocation));
    expect(await placesOf(run.id, 'request')).toEqual(slacks(invocation));
    expect(await placesOf(run.id, 'card')).toEqual(slacks(...cards));
  });
});

test("a surface wins over a chatId, which goes by the status surface's bot", async () => {
  const run = await office.tenant.ended(
    await office.tenant.start('aimed', {
      surface: { kind: 'email', to: 'a@example.com' },
      chatId: 5,
    }),
  );
  expect(await placesOf(run.id, 'message')).toEqual(['email:a@example.com']);

  const own = await (await Office.create(world)).connect();
  const [second, chatId] = [Office.newId(), Office.newId()];
  await own.channels.setChannel({
    channel: { name: 'second', kind: 'telegram', url: telegram.url },
    secret: `${second}:good`,
  });
  await own.channels.setStatusSurface({
    status: { surface: { kind: 'telegram', chatId: '1', botId: second } },
  });
  await own.tenant.runDurably(
    chain({
      id: 'say',
      type: 'notify',
      config: { text: '<b>{{name}}</b>', parseMode: 'html', chatId },
    }),
    { name: '<i>&amp;' },
  );
  await own.drained();
  expect(telegram.in(chatId)).toMatchObject([{ botId: second, html: '<b>&lt;i&gt;&amp;amp;</b>' }]);
});

test('200 quick steps edit one card within the rate limit, and it ends on the true state', async () => {
  const id = await office.tenant.start('busy');
  await eventually(() =>
    expect(telegram.in(STEPS_CHAT).map(({ text }) => text)).toEqual([
      expect.stringMatching(
        new RegExp(
          `^✓ Busy work succeeded\nTakes many steps.\n\n188 earlier steps\n[^]*✓ step 200\n✓ ↳ leaf\n {4}✓ inner\n\nAll <200> done\n${id}$`,
        ),
      ),
    ]),
  );
  expect(telegram.in(STEPS_CHAT)[0].edits).toBeGreaterThan(0);
});

test("an event that is followed, and a message that is sent, are spans in the run's trace", async () => {
  const { traceId } = await office.tenant.ended(await office.tenant.start('aimed', {}));
  await eventually(() => {
    const names = traces.spans
      .filter((span) => span.traceId === traceId && span.service === 'penstock-notifier')
      .map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(['follow event', 'send slack']));
  });
});

test('a run can see that its bot is waiting out a flood limit', async () => {
  const status = async () =>
    (await office.tenant.ended(await office.tenant.start('status'))).output;
  expect(await status()).toEqual({ status: 'ok' });
  const chatId = Office.newId();
  telegram.flood(chatId, 600);
  await office.send({ text: 'Hi', surface: { kind: 'telegram', chatId } });
  const instant = expect.stringMatching(/^\d{4}-.*Z$/);
  const times = { since: instant, until: instant, lastCheck: instant, nextCheckAt: instant };
  await eventually(async () =>
    expect(await status()).toEqual({ status: 'limited', reason: 'FLOOD_WAIT', ...times }),
  );
});

test('cards that a busy endpoint has no room for wait, and none is lost', async () => {
  const own = await Office.create(world);
  const endpoint = world.partner.heldRoute();
  await own.channels.setChannel({ channel: { name: 'ops', kind: 'webhook', url: endpoint.url } });
  await own.channels.setStatusSurface({
    status: { surface: { kind: 'webhook', endpoint: 'ops' }, level: 'all' },
  });
  for (let count = 0; count < 20; count++) await own.send({ text: 'Before' });
  const { id } = await own.tenant.runDurably(chain(nodes.set('a', 1)));
  // Past the time for which a card that is shown is still looked at.
  const waiting = `select from notifier.cards where run_id = $1 and due_at > touched_at + interval '9 s'`;
  await eventually(async () => expect(await stack.sql(waiting, [id])).toHaveLength(1));
  endpoint.release();
  await eventually(() =>
    expect(JSON.parse(endpoint.received.at(-1).body)).toMatchObject({
      type: 'run.ended',
      data: { runId: id, status: 'SUCCEEDED' },
    }),
  );
});

describe('alerts', () => {
  const failing = chain({
    id: 'no',
    type: 'fail',
    config: { message: 'The {{secret}}', errorClass: 'credit' },
  });
  async function officeAt(level) {
    const own = await (await Office.create(world)).connect();
    const chatId = Office.newId();
    await own.channels.setStatusSurface({
      status: { surface: { kind: 'telegram', chatId }, level },
    });
    return { own, tenant: own.tenant, messages: () => telegram.in(chatId) };
  }

  test('dead letters with one cause share a message, which links to a run and its trace', async () => {
    const { tenant, messages } = await officeAt('failures');
    const { type, key, trigger } = await tenant.listen(failing);
    await tenant.gate(trigger, {});
    let last;
    for (const secret of ['payload 1', 'payload 2', 'payload 3']) {
      last = await tenant.ended(await tenant.publish(type, { secret }));
    }
    await eventually(() =>
      expect(messages()).toMatchObject([
        { text: expect.stringContaining(`Dead letters: 3 runs of ${key} (credit)`) },
      ]),
    );
    const [{ html }] = messages();
    expect(html).toMatch(
      new RegExp(
        `href="${stack.dev.url}/console/runs/${last.id}\\?organization=[-\\w]+"[^]*href="https://traces.example/${last.traceId}"`,
      ),
    );
    expect(html).not.toContain('payload');
  });

  test.each([
    ['none', []],
    ['failures', ['Dead letters']],
    ['all', ['Paused', 'Dead letters']],
  ])('the level %s gives %j', async (level, alerts) => {
    const { own, tenant } = await officeAt(level);
    const paused = await tenant.start((await tenant.save(chain(nodes.wait(600_000)))).key);
    await tenant.reaches(paused, 'RUNNING');
    await tenant.client(DurableRunService).pauseRun({ id: paused });
    await tenant.ended(await tenant.publish((await tenant.listen(failing)).type));
    // Events are followed in order, so by this request's card all of the above have been seen.
    await own.open({});
    const kinds = async (kind) => (await own.deliveries()).filter((each) => each.kind === kind);
    await eventually(async () => expect(await kinds('request')).toHaveLength(1));
    expect((await kinds('alert')).map(({ text }) => text.split(':')[0])).toEqual(alerts);
    await eventually(async () => expect(await kinds('card')).toHaveLength(level === 'all' ? 2 : 0));
  });

  test('a deploy gives one message for all the runs that it settles', async () => {
    const ids = [await office.tenant.start('parks'), await office.tenant.start('parks')];
    for (const id of ids) await office.tenant.until(id, ({ steps }) => steps.length > 0);
    await worker.deploy(parking('renamed'));
    for (const id of ids) await office.tenant.reaches(id, 'PAUSED');
    await office.open({ title: 'Last' });
    await eventually(async () =>
      expect((await office.deliveries()).map(({ text }) => text)).toContainEqual(
        expect.stringMatching(/^Last/),
      ),
    );
    expect((await office.deliveries()).filter(({ kind }) => kind === 'alert')).toMatchObject([
      { text: expect.stringMatching(new RegExp(`^A deploy has settled 2 runs[^]*${ids[0]}`)) },
      { text: expect.stringContaining('Paused: 2 runs of parks'), surface: { channel: 'CPARK' } },
    ]);
  });
});
