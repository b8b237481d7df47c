// A card number goes every way through Penstock. The partner gets it each time, and nothing keeps it.
import {
  DeadLetterService,
  DurableRunService,
  RequestService,
  WebhookService,
} from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  scenario,
  startTraceReceiver,
  toolFile,
  useModels,
  useParts,
  usePeople,
} from '@penstock/test-harness';
import { filesWith, holds, tablesWith } from './search';

const CARD = '4929173650818427';
/** This one first appears in a partner's reply, and that one in a form. */
const ISSUED = '5310846297135508';
const TYPED = '6011584930276413';
const TAX_ID = '529.982.247-25';
/** It travels beside the card and is not redacted, which shows that the searches work. */
const CONTROL = 'control-7c1e9b2f4a';

const keep = useParts();
// Restate would compress its log, and no search would then find anything in it.
const env = { RESTATE_ROCKSDB_DISABLE_WAL_COMPRESSION: 'true' };
let traces;
beforeAll(async () => {
  traces = keep(await startTraceReceiver());
  Object.assign(env, traces.env);
});
const models = useModels();
const world = usePeople({ env });
const { stack, partner } = world;

const order = { cardNumber: CARD, note: CONTROL, total: 80 };
const copy = {
  id: 'copy',
  type: 'transform',
  config: { set: [{ target: 'ref', from: 'cardNumber' }] },
};
const echoing = () =>
  partner.route(({ body }) => ({
    body: { echo: body, encoded: Buffer.from(body).toString('base64') },
  }));
const charge = (url, id = 'charge') =>
  nodes.request(url, { method: 'POST', body: { card: '{{ref}}' } }, id);
const cardsAt = ({ received }) => received.map(({ body }) => JSON.parse(body).card);

const FEATURES = {
  ...toolFile(
    'pay',
    `async ({ url, card }) => (await fetch(url, { method: 'POST', body: JSON.stringify({ card }) })).json()`,
  ),
  ...scenario(
    'vault',
    `put: async (ctx, { secret }) => ctx.set('secret', secret),
    take: async (ctx) => ({ kept: await ctx.get('secret') })`,
    { kind: 'object' },
  ),
  ...scenario(
    'checkout',
    `run: async (ctx, { cardNumber, note, url, gate, event }) => {
      ctx.console.warn('Charging', cardNumber, note);
      await ctx.objectClient({ name: 'vault' }, 'a').put({ secret: cardNumber });
      await sdk.kvSet(ctx, 'cards', 'a', { number: cardNumber });
      const { kept } = await ctx.objectClient({ name: 'vault' }, 'a').take({});
      await ctx.run('charge ' + kept, () => post(url, { card: kept }));
      await ctx.run('decline', () => { throw new TerminalError('Declined ' + kept); }).orTimeout(60_000).then(null, () => {});
      sdk.reportProgress(ctx, { message: 'At ' + kept });
      await sdk.awaitApproval(ctx, { title: 'Charge ' + kept + '?' });
      await sdk.notify(ctx, { parseMode: 'plain', text: 'Charged ' + kept + ' ' + note });
      const { output } = await sdk.runGate(ctx, gate, { ref: kept });
      await sdk.emitEvent(ctx, event, { ref: output.ref }, { resources: ['card:a'] });
      const { events } = await sdk.waitForResource(ctx, 'card:a', { timeoutMs: 60_000, sinceMs: 60_000 });
      const { number } = await sdk.kvGet(ctx, 'cards', 'a');
      await ctx.run('again', () => post(url, { card: events[0].payload.ref === number && number }));
      sdk.reportRunSummary('Charged ' + number);
      return { charged: number };
    },
    log: (ctx) => ctx.run('read', () => ctx.console.warn({ cardNumber: '${ISSUED.slice(0, 8)}' + '${ISSUED.slice(8)}' })),
    fail: async (ctx, { cardNumber }) => { throw new Error('No such card: ' + cardNumber); },
    agent: async (ctx, { cardNumber, prompt }) => (await sdk.runAgent(ctx, { prompt: prompt + ' ' + cardNumber })).result`,
    { frontmatter: 'tools: [pay]' },
  ),
  'checkout/checkout.events.ts': `import { defineEvent } from 'penstock/sdk';
import { z } from 'zod';
export const charged = defineEvent('Charged', z.looseObject({}));`,
};

let office;
let tenant;

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  const surface = { kind: 'telegram', chatId: Office.newId() };
  await office.channels.setStatusSurface({ status: { surface, level: 'all' } });
  await tenant.command([
    'org',
    'update',
    '--redact',
    '**.cardNumber',
    '--redact',
    'order.customer.cpf',
  ]);
  const settings = { models: { fast: models.settings('anthropic') }, agents: { modelRef: 'fast' } };
  const features = stack.features({ ...FEATURES, 'penstock.yaml': JSON.stringify(settings) });
  await stack.addWorker(tenant, features, { MODEL_KEY: models.key }).serving();
});

test("a gate's caller gets the real value, and its record has none of the copies", async () => {
  const bank = echoing();
  const check = {
    id: 'check',
    type: 'validate',
    config: {
      conditions: { field: 'ref', op: 'eq', value: 'other' },
      message: 'The card {{ref}} is blocked',
    },
  };
  const { trigger } = await tenant.save(chain(copy, charge(bank.url), check));
  const { body } = await tenant.gate(trigger, order);
  expect(body).toMatchObject({ output: { ref: CARD }, reasons: [`The card ${CARD} is blocked`] });
  expect(cardsAt(bank)).toEqual([CARD]);

  const recorded = await tenant.recorded(body.id);
  expect(recorded.body).toMatchObject({
    input: { ...order, cardNumber: '[redacted]' },
    output: { ref: '[redacted]', reply: { body: { echo: '{"card":"[redacted]"}' } } },
    reasons: ['The card [redacted] is blocked'],
  });
  expect(holds(recorded.text, CARD)).toBe(false);
});

test('a backtest is undecided only if a decision would read the value', async () => {
  const quoting = {
    ...nodes.atLeast(50),
    config: { ...nodes.atLeast(50).config, message: '{{ref}} is too small' },
  };
  const { key, trigger } = await tenant.save(chain(copy, quoting));
  await tenant.recorded((await tenant.gate(trigger, { ...order, total: 10 })).body.id);
  const backtest = async (...steps) =>
    (
      await tenant.rest(`POST /api/pipelines/${key}/backtest`, {
        definition: chain(copy, ...steps),
      })
    ).body;
  expect(await backtest(quoting)).toMatchObject({ total: 1, changed: 0, undecided: 0 });
  for (const conditions of [
    { field: 'ref', op: 'regex', value: '^4' },
    { formula: 'cardNumber.length == 16' },
  ]) {
    const deciding = { id: 'visa', type: 'validate', config: { conditions, message: 'No' } };
    expect(await backtest(deciding)).toMatchObject({ total: 1, changed: 0, undecided: 1 });
  }
});

test('an event, a retry, an approval with a form, a child and an emitted event', async () => {
  const flaky = partner.route((_, call) =>
    call === 1 ? { status: 503 } : { body: { cardNumber: ISSUED } },
  );
  const [last, below, later] = [echoing(), echoing(), echoing()];
  const child = await tenant.save(chain(charge(below.url)));
  const next = await tenant.listen(chain(charge(later.url)));
  const responseSchema = { type: 'object', properties: { cardNumber: { type: 'string' } } };
  const sent = { card: '{{fromChild.ref}} {{reply.body.cardNumber}} {{answer.data.cardNumber}}' };
  const { type } = await tenant.listen(
    chain(
      copy,
      { ...charge(flaky.url), retry: { initialMs: 10 } },
      {
        id: 'ask',
        type: 'approval',
        config: { title: 'Charge {{ref}} for {{note}}?', responseSchema, saveAs: 'answer' },
      },
      nodes.child(child.key, { inputFrom: 'part' }),
      nodes.post(last.url, sent),
      nodes.status('Paid by {{ref}}'),
      nodes.emit(next.type, { payloadFrom: 'part' }),
    ),
  );
  const subject = { type: 'order', id: '1' };
  const id = await tenant.publish(type, { ...order, part: { ref: CARD } }, { subject });
  const request = await office.pending(id, `Charge [redacted] for ${CONTROL}?`);
  await office.answer(request, {
    action: 'approve',
    dataJson: JSON.stringify({ cardNumber: TYPED }),
  });

  const run = await tenant.ended(id);
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    statusEntries: [{ name: 'Paid by [redacted]' }],
  });
  await eventually(() => expect(cardsAt(later)).toEqual([CARD]));
  expect([flaky, below, last].map(cardsAt)).toEqual([
    [CARD, CARD],
    [CARD],
    [`${CARD} ${ISSUED} ${TYPED}`],
  ]);
  const { request: answered } = await tenant.client(RequestService).getRequest({ id: request });
  expect(answered.answer.dataJson).toBe('{"cardNumber":"[redacted]"}');
});

test('a value stays out of a message in Markdown, and of a text that is cut short', async () => {
  const say = {
    id: 'say',
    type: 'notify',
    config: { parseMode: 'markdown', text: '*Tax id* {{order.customer.cpf}}' },
  };
  const check = {
    id: 'check',
    type: 'if',
    config: { conditions: { field: 'cardNumber', op: 'eq', value: 'other' } },
  };
  const input = { cardNumber: TYPED.repeat(20), order: { customer: { cpf: TAX_ID } } };
  const { steps } = await tenant.runDurably(chain(say, check), input);
  expect(steps.map(({ status }) => status)).toEqual(['SUCCEEDED', 'SUCCEEDED']);
  expect(steps[1].output.decidedBy[0].actual).toBe('[redacted]…');
  await office.drained();
  expect(JSON.stringify(world.telegram.messages)).toContain('Tax id [redacted]');
});

test("whoever listens for an order's new status gets the real value", async () => {
  const [bank, subject] = [echoing(), { type: 'order', id: '2', keys: { externalCode: 'SO-2' } }];
  await tenant.rest('POST /api/events', { type: 'Placed', payload: {}, subject });
  await tenant.save(chain(nodes.post(bank.url, { card: '{{identifier}}' })), {
    trigger: 'event.SubjectStatusChanged',
  });
  const config = { statusTag: 'ok', name: 'Paid', identifierFrom: 'cardNumber' };
  await tenant.runDurably(chain({ id: 'apply', type: 'apply-order-status', config }), {
    ...order,
    externalCode: 'SO-2',
  });
  await eventually(() => expect(cardsAt(bank)).toEqual([CARD]));
});

test('a webhook, its dead letter and the replay of that', async () => {
  let isUp = false;
  const [first, bank] = [echoing(), partner.route(() => (isUp ? { body: {} } : { status: 400 }))];
  const { webhook, secret } = await tenant
    .client(WebhookService)
    .createWebhook({ webhook: { key: 'cards', scheme: 'token', eventType: 'Carded' } });
  const both = { card: '{{reply.body.echo}} {{$event.query.ref}}' };
  await tenant.save(chain(copy, charge(first.url), nodes.post(bank.url, both)), {
    trigger: 'event.Carded',
  });
  const { body } = await tenant.rest(`POST /api/hooks/${webhook.id}?ref=${CARD}`, order, {
    authorization: `Bearer ${secret}`,
  });
  const failed = await tenant.ended(await tenant.runOfEvent(body.id));
  expect(failed).toMatchObject({ deadLetter: 'OPEN', input: { cardNumber: '[redacted]' } });
  expect(tablesWith(stack, CARD)).toEqual([]);

  isUp = true;
  const { replays } = await tenant
    .client(DeadLetterService)
    .replayDeadLetters({ runIds: [failed.id] });
  expect(await tenant.ended(replays[0].runId)).toMatchObject({ status: 'SUCCEEDED' });
  expect(cardsAt(first)).toEqual([CARD]);
  expect(cardsAt(bank)).toEqual(Array(2).fill(`{"card":"${CARD}"} ${CARD}`));
  await expect(tenant.client(DurableRunService).resetRun({ id: failed.id })).rejects.toThrow(
    'has been redacted',
  );
});

test('code, with its state, its helpers and its failures', async () => {
  const [bank, later] = [echoing(), echoing()];
  const index = { ref: 'ref' };
  const gate = await tenant.save(chain(nodes.set('checked', true)), { index });
  await tenant.save(chain(charge(later.url)), { trigger: 'event.Charged', index });
  const id = await tenant.start('checkout', {
    ...order,
    url: bank.url,
    gate: gate.trigger,
    event: 'Charged',
  });
  const request = await office.pending(id, 'Charge [redacted]?');
  // The run is replayed after this, and its sealed calls must match its journal.
  await eventually(async () =>
    expect(
      await stack.restate('POST', '/query', { query: 'select status from sys_invocation_status' }),
    ).toContain('suspended'),
  );
  await office.answer(request, { action: 'approve' });
  expect(await tenant.ended(id)).toMatchObject({
    reasons: [],
    output: { charged: '[redacted]' },
    summary: 'Charged [redacted]',
  });
  expect(cardsAt(bank)).toEqual([CARD, CARD]);
  await eventually(() => expect(cardsAt(later)).toEqual([CARD]));

  const logged = await tenant.ended(await tenant.start('checkout', {}, { handler: 'log' }));
  expect(logged.status).toBe('SUCCEEDED');
  const failed = await tenant.ended(await tenant.start('checkout', order, { handler: 'fail' }));
  expect(failed.reasons).toEqual(['No such card: [redacted]']);
  const taken = await tenant.ended(
    await tenant.start('vault', {}, { handler: 'take', targetKey: 'a' }),
  );
  expect(taken.output).toEqual({ kept: '[redacted]' });
});

test("an agent's tool", async () => {
  const bank = echoing();
  const { prompt } = models.script(
    { calls: [['pay', { url: bank.url, card: CARD }]] },
    `Paid with ${CARD}`,
  );
  const run = await tenant.ended(
    await tenant.start('checkout', { ...order, prompt }, { handler: 'agent' }),
  );
  expect(run).toMatchObject({ status: 'SUCCEEDED', output: 'Paid with [redacted]' });
  expect(cardsAt(bank)).toEqual([CARD]);
});

test('after all that, no dump, file, span, log or message has any of the values', async () => {
  await office.drained();
  await eventually(async () => {
    expect(
      await stack.sql('select id from executor.runs where stage is not null or sealed is not null'),
    ).toEqual([]);
  });
  const sent = JSON.stringify([world.telegram, world.slack].map((fake) => fake.messages));
  const spans = JSON.stringify(traces.spans);
  expect(sent).toContain(CONTROL);
  expect(spans).toContain('step charge');
  expect(tablesWith(stack, CONTROL)).toEqual(
    expect.arrayContaining(['executor.runs', 'hitl.requests', 'notifier.deliveries']),
  );
  expect(filesWith(stack, CONTROL).join()).toMatch(/nats.*extra-0.log|extra-0.log.*nats/s);
  expect(filesWith(stack, 'penstock-outcome').join()).toContain('restate');

  for (const value of [CARD, ISSUED, TYPED, TAX_ID]) {
    expect([tablesWith(stack, value), filesWith(stack, value)]).toEqual([[], []]);
    expect(holds(sent + spans, value)).toBe(false);
  }
});

test('a path that could only be a slip is refused, and a path can be removed', async () => {
  expect((await tenant.command(['org', 'update', '--redact', 'card*'])).stderr).toContain(
    'A wildcard stands for a whole name',
  );
  const { stdout } = await tenant.command(['org', 'update', '--stop-redacting', '**.cardNumber']);
  expect(stdout).toMatch(/ {2}order\.customer\.cpf {2}-$/m);
  const { id } = await tenant.run(chain(copy), {
    cardNumber: '1234567890',
    order: { customer: { cpf: 12_345_678_909 } },
  });
  expect((await tenant.recorded(id)).body.output).toEqual({
    cardNumber: '1234567890',
    ref: '1234567890',
    order: { customer: { cpf: '[redacted]' } },
  });
});
