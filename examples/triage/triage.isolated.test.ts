import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  eventually,
  Office,
  ROOT,
  startTraceReceiver,
  useModels,
  usePeople,
} from '@penstock/test-harness';
import { mockContext } from 'penstock/testing';
import { parse, stringify } from 'yaml';
import triage from './features/support/triage.pipeline';

const FEATURES = join(ROOT, 'examples/triage/features');
const SCENARIO = 'support/triage.scenario.md';
const CHAT = 7002;
const REPLY = 'We have paid the second charge back. It will be with you in three days.';

const models = useModels();
const env = {};
let traces;
beforeAll(async () => Object.assign(env, (traces = await startTraceReceiver()).env));
const world = usePeople({ env });
afterAll(() => traces.close());

let office;
let worker;
let helpdesk;
beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  const folder = world.stack.features({
    'penstock.yaml': settingsFor('anthropic'),
    [SCENARIO]: readFileSync(join(FEATURES, SCENARIO), 'utf8').replace(
      '---',
      `---\nchatbot: { surface: { kind: telegram, chatId: ${CHAT} } }`,
    ),
  });
  cpSync(FEATURES, folder, { recursive: true, force: false });
  helpdesk = world.partner.route(() => ({ body: { plan: 'gold' } }));
  worker = await world.stack
    .addWorker(office.tenant, folder, { MODEL_KEY: models.key, HELPDESK_URL: helpdesk.url })
    .serving();
});

/** The example's own settings, with its model at the fake. */
function settingsFor(provider) {
  const settings = parse(readFileSync(join(FEATURES, 'penstock.yaml'), 'utf8'));
  return stringify({
    ...settings,
    models: { fast: { ...settings.models.fast, ...models.settings(provider) } },
  });
}

test.each([
  ['anthropic', 'anthropic', 'claude-haiku-4-5'],
  ['openai', 'openai', 'gpt-5'],
  ['google', 'gcp.gemini', 'gemini-3-flash'],
  ['openai-compatible', 'openai', 'local-model'],
])('a ticket is answered through %s, and all that it took shows', async (provider, name, model) => {
  const { tenant } = office;
  if (provider !== 'anthropic') await worker.deploy({ 'penstock.yaml': settingsFor(provider) });
  helpdesk.received.length = 0;
  const { prompt, asked } = models.script(
    '{"category": "billing", "urgency": 3}',
    { calls: [['lookup_customer', { email: 'customer@example.com' }]] },
    JSON.stringify({ reply: REPLY }),
  );
  const ticket = { id: 'T-1', from: 'customer@example.com', text: `Charged twice. ${prompt}` };
  const id = await tenant.publish('TicketOpened', ticket);
  const request = await office.pending(id);
  expect((await office.read(request)).spec.message).toBe(REPLY);
  await office.answer(request, { action: 'approve' });

  const run = await tenant.ended(id);
  expect(run.output).toEqual({ category: 'billing', urgency: 3, replied: true });
  expect(helpdesk.received.map(({ url }) => url.replace(/^.[^/]*/, ''))).toEqual([
    '/customers?email=customer%40example.com',
    '/replies',
  ]);
  expect(asked.map(({ tools }) => tools)).toEqual([[], ['lookup_customer'], ['lookup_customer']]);
  expect(asked[1].system).toMatch(/^You write replies[^]*Apologize at most once/);
  expect(asked[2].messages.at(-1).text).toBe('{"plan":"gold"}');

  const units = { calls: 3, inputTokens: 3000, outputTokens: 300 };
  expect(run.cost).toEqual({
    totalUsd: 0.0045,
    spend: [{ service: 'model:fast', costUsd: 0.0045, billing: 'metered', units }],
  });
  const turn = await tenant.ended(run.children[1].id);
  expect(turn.steps.map(({ nodeId, type }) => [nodeId, type])).toEqual([
    ['model fast', 'model'],
    ['tool lookup_customer', 'tool'],
    ['model fast', 'model'],
  ]);
  expect(turn.cost.totalUsd).toBe(0.003);

  await eventually(() =>
    expect(world.telegram.in(CHAT).find(({ text }) => text.includes(id))?.text).toEqual(
      expect.stringMatching(
        /↳ agent\n +✓ model fast\n +✓ tool lookup_customer\n[^]*Answered the billing[^]*\$0\.0045 · 3,300 tokens/,
      ),
    ),
  );

  const spans = () => traces.spans.filter(({ traceId }) => traceId === run.traceId);
  const doing = (operation) =>
    spans().filter(({ attributes }) => attributes['gen_ai.operation.name'] === operation);
  await eventually(() => expect(doing('chat')).toHaveLength(3));
  expect(doing('chat')[0].attributes).toMatchObject({
    'gen_ai.provider.name': name,
    'gen_ai.request.model': model,
    'gen_ai.usage.input_tokens': 1000,
    'gen_ai.usage.output_tokens': 100,
    'penstock.cost.usd': 0.0015,
  });
  expect(doing('execute_tool')).toMatchObject([
    { attributes: { 'gen_ai.tool.name': 'lookup_customer' } },
  ]);
  expect(doing('invoke_agent')).toHaveLength(2);
  expect(JSON.stringify(spans())).not.toMatch(/Charged twice|second charge|customer@|gold/);
});

test('with a mock context, spam gets no reply', async () => {
  const ctx = mockContext({ turns: [{ category: 'spam', urgency: 1 }] });
  const output = await ctx.invoke(triage, 'run', {
    id: 'T-2',
    from: 'a@example.com',
    text: 'Win!',
  });
  expect(output).toEqual({ category: 'spam', urgency: 1, replied: false });
  expect(ctx.mock.turns).toMatchObject([{ prompt: expect.stringContaining('Win!') }]);
});
