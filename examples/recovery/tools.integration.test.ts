import { WidgetService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  scenario,
  toolFile,
  useModels,
  usePeople,
} from '@penstock/test-harness';

// The tools and the clients that an agent like this example's builds on.

const HELPER = 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)';
const models = useModels();
const world = usePeople();
let office;
let tenant;
let worker;

const keyed = (requests) => scenario('keyed', `run: async (ctx) => { ${requests} }`);

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  const folder = world.stack.features({
    'penstock.yaml': JSON.stringify({
      models: { fast: models.settings('anthropic') },
      chat: { tools: ['secret'] },
    }),
    ...scenario('lead', HELPER, {
      frontmatter: 'tools: [agent_run, who, show, run_list, scenario_plan]',
    }),
    ...scenario('thrifty', HELPER, {
      frontmatter: 'tools: [agent_run, who]\nagent: { maxCostUsd: 0.004 }',
    }),
    ...scenario(
      'early',
      `run: (ctx, text) => ctx.run(() => clients.statusSurface.send({ text, parseMode: 'plain' })),
      show: (ctx, state) => ctx.run(async () => {
        const { widgetId } = await clients.widgets.open({ html: '<p>Hello', to: 'owner' });
        await clients.widgets.push({ widgetId, state });
        return widgetId;
      })`,
      {
        frontmatter: 'chatbot: { surface: { kind: email, to: chat@example.com } }',
        options: '(globalThis.clients = sdk.runtime(), {})',
      },
    ),
    ...scenario(
      'listening',
      `run: async (ctx, policies) => {
      await sdk.emitEvent(ctx, 'Own', {}, { resources: ['ticket:1'] });
      const heard = [];
      for (const policy of policies) {
        const { events = [] } = await sdk.waitForResource(ctx, 'ticket:1', { timeoutMs: 0, sinceMs: 0, policy });
        heard.push(events.map(({ name }) => name));
      }
      return heard;
    },
    follow: async (ctx, policy) => {
      const events = await sdk.subscribeResource(ctx, 'ticket:2', { name: 'news', expiresAtMs: 4e12, policy });
      await sdk.emitEvent(ctx, 'Own', {}, { resources: ['ticket:2'] });
      return (await events.next({ timeoutMs: 0 })).kind;
    }`,
    ),
    ...keyed(`return sdk.awaitApproval(ctx, { key: 'pay', title: 'Pay?' });`),
    ...toolFile('who', '(_, { auth }) => auth'),
    ...toolFile('secret', '() => 1'),
    ...toolFile('show', '(update, { widgets }) => widgets.push(update)'),
    'team/expert.role.md': 'You are an expert.',
  });
  const key = await tenant.withKey({ role: 'worker', permissions: ['run:read'] });
  worker = await world.stack.addWorker(key, folder, { MODEL_KEY: models.key }).serving();
});

const ran = async (name, ...call) => tenant.ended(await tenant.start(name, call));
const called = async (name, args) => (await ran('lead', 'callTool', name, args)).output;
const resultsIn = ({ asked }) =>
  asked
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ text }) => text);

function handingTo(child, args = {}) {
  return models.script({ calls: [['agent_run', { prompt: child.prompt, ...args }]] }, 'Handed on');
}

test("an agent hands work to a child turn, which has its caller's grants and no others, and is paid for by its run", async () => {
  const child = models.script(
    {
      calls: [
        ['who', {}],
        ['show', {}],
        ['secret', {}],
      ],
    },
    'The answer',
  );
  const lead = handingTo(child, { role: 'expert' });
  const run = await ran('lead', 'runAgent', {
    prompt: lead.prompt,
    auth: { capabilities: ['agent_run', 'who'] },
  });

  expect(child.asked[0]).toMatchObject({
    system: 'You are an expert.',
    tools: ['agent_run', 'who'],
  });
  const [who, ...refused] = resultsIn(child);
  expect(JSON.parse(who)).toMatchObject({
    scenarioId: 'lead',
    role: 'expert',
    runRef: { runId: run.id },
  });
  expect(refused).toEqual([
    expect.stringContaining('leaves out the tool'),
    expect.stringContaining('has no grant'),
  ]);
  const turn = await tenant.ended(run.output.runId);
  expect(JSON.parse(resultsIn(lead)[0])).toEqual({
    result: 'The answer',
    runId: turn.children[0].id,
  });
  expect([run.cost.totalUsd, turn.cost.totalUsd]).toEqual([0.006, 0.006]);
});

test("a child turn stops at its caller's cost limit, and an unknown role starts none", async () => {
  const child = models.script({ calls: [['who', {}]] });
  const run = await ran('thrifty', 'runAgent', { prompt: handingTo(child).prompt });
  expect([run.errorClass, child.asked.length, run.cost.totalUsd]).toEqual([
    'agent_cost_limit',
    2,
    0.0045,
  ]);

  expect((await called('agent_run', { prompt: 'Help', role: 'export' })).error).toContain(
    'Did you mean "expert"?',
  );
});

test("scenario_plan drafts a plan at the run's expense", async () => {
  const plan = chain(nodes.atLeast(50));
  const { prompt } = models.script('No plan', JSON.stringify(plan));
  await worker.deploy({ 'notes/check.scenario.md': `Checks an order. ${prompt}` });
  const run = await ran('lead', 'callTool', 'scenario_plan', { scenarioId: 'check' });
  expect([run.output.data, run.cost.totalUsd]).toMatchObject([
    { file: 'check.plan.yaml', plan },
    0.003,
  ]);
});

test('run_list takes several statuses and kinds', async () => {
  const { key: pipeline, trigger } = await tenant.save(chain(nodes.atLeast(50)), {
    trigger: 'order.pre',
  });
  for (const total of [10, 90]) {
    await tenant.recorded((await tenant.gate(trigger, { total })).body.id);
    await tenant.ended(await tenant.start(pipeline, { total }));
  }
  const listed = async (search) =>
    (await called('run_list', { pipeline, ...search })).data.runs.map(
      ({ kind, status }) => `${kind} ${status}`,
    );
  expect(await listed({ status: ['FAILED', 'KILLED'] })).toEqual(['DURABLE FAILED', 'GATE FAILED']);
  expect(await listed({ status: 'SUCCEEDED', kind: ['GATE'] })).toEqual(['GATE SUCCEEDED']);
  expect(await listed({ kind: ['GATE', 'DURABLE'] })).toHaveLength(4);
});

test('a tool pushes to a widget, and a runtime from outside any step reaches the status surface', async () => {
  const { widgetId } = (await ran('lead', 'openWidget', { html: '<p>Hello' })).output;
  expect((await called('show', { widgetId, state: { done: 1 } })).data).toEqual({ wasOpen: true });
  const { view } = await tenant.client(WidgetService).readWidget({ id: widgetId });
  expect(Buffer.from(view.parts.find(({ kind }) => kind === 'state').content).toString()).toBe(
    '{"done":1}',
  );

  expect((await tenant.command('channel status email:status@example.com')).code).toBe(0);
  await tenant.ended(await tenant.start('early', 'The disk is full'));
  await eventually(() =>
    expect(
      world.mail
        .to('status@example.com')
        .map(({ text }) => text)
        .join(),
    ).toContain('The disk is full'),
  );
});

test("that runtime's widgets open a page for the owners, and push to it", async () => {
  const owner = await office.hire('Owner', { role: 'owner' });
  const { output: id } = await tenant.ended(
    await tenant.start('early', { done: 2 }, { handler: 'show' }),
  );
  const { view } = await tenant.client(WidgetService).readWidget({ id });
  expect(Buffer.from(view.parts.find(({ kind }) => kind === 'state').content).toString()).toBe(
    '{"done":2}',
  );
  await eventually(() => expect(world.mail.to(owner.email)).toHaveLength(1));
});

test("a subscription hears its own run only if its policy's authors are all", async () => {
  const heard = async (policy) =>
    (await tenant.ended(await tenant.start('listening', policy, { handler: 'follow' }))).output;
  expect([await heard({ authors: 'all' }), await heard({})]).toEqual(['events', 'timeout']);
});

test('a wait takes a policy, whose authors can be all', async () => {
  await tenant.rest('POST /api/events', {
    type: 'Other',
    payload: {},
    resources: ['ticket:1'],
    author: 'bot',
  });
  const policies = [
    { authors: 'all' },
    {},
    { authors: 'all', ignoreAuthors: ['bot'] },
    { authors: ['nobody'] },
  ];
  expect((await tenant.ended(await tenant.start('listening', policies))).output).toEqual([
    ['Other', 'Own'],
    ['Other'],
    ['Own'],
    [],
  ]);
});

test('a request with a key keeps its answer through a deploy that gives its title to another', async () => {
  const runId = await tenant.start('keyed');
  const id = await office.pending(runId, 'Pay?');
  await worker.deploy(
    keyed(`const answer = await sdk.awaitApproval(ctx, { key: 'pay', title: 'Settle?' });
    return answer.actionId ?? sdk.awaitApproval(ctx, { title: 'Pay?' });`),
  );
  await office.answer(id, { action: 'approve' });
  expect((await tenant.ended(runId)).output).toBe('approve');
});
