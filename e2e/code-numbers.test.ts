import { DurableRunService } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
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
import { Penstock } from 'penstock/client';

const ID = '820982911946154508';
const AMOUNT = '12345678901234567.89';
const ORDER = `{"id":${ID},"amt":${AMOUNT}}`;

const FEATURES = {
  'told/numbers-told.scenario.md': '---\ntools: [find_order]\n---\nLook at the order.',
  ...toolFile('find_order', `async () => (await import('penstock/sdk')).parseJson('${ORDER}')`),
  ...toolFile('echo_numbers', '(args) => args'),
  ...scenario(
    'numbers',
    `echo: async (ctx, input) => input,
    seen: async (ctx, { id, amt }) => [typeof id, typeof amt, String(id), JSON.stringify(id)],
    typed: sdk.withInputSchema.service(z.object({ id: z.coerce.bigint(), amt: z.number() }), async (ctx, input) => ({ ...input })),
    asText: sdk.withInputSchema.service(z.object({ id: z.string() }), async (ctx, { id }) => id.slice(-3)),
    asNumber: sdk.withInputSchema.service(z.object({ id: z.number() }), async () => 1),
    ownSerde: restate.handlers.handler({ input: restate.serde.json, output: restate.serde.json }, async (ctx, input) => input),
    schemaSerde: restate.handlers.handler({ input: restate.serde.schema(z.object({ id: z.string() })) }, async (ctx, input) => input),
    double: async (ctx) => typeof (await ctx.run('now', () => 1.7e18)),
    outside: async (ctx, { url, id, amt }) => {
      const { id: awakeable, promise } = ctx.awakeable();
      const reply = await ctx.run('send', async () => {
        const response = await fetch(url + '?' + awakeable, { method: 'POST', body: sdk.stringifyJson({ id, amt }) });
        return sdk.parseJson(await response.text()).balance;
      });
      return [reply, await promise];
    }`,
  ),
  ...scenario(
    'numbers-relay',
    `run: async (ctx, input) => {
      // Each hop gets only what the one before has given, under names of its own.
      let order = input;
      const hop = async (send) => {
        const { a, b } = await send({ a: order.id, b: order.amt });
        order = { id: a, amt: b };
      };
      await hop((value) => ctx.run('step', () => value));
      await hop((value) => (ctx.set(input.id, value), ctx.get(input.id)));
      await hop(async (value) => (await sdk.kvSet(ctx, 's', input.id, value), sdk.kvGet(ctx, 's', input.id)));
      await hop(async (value) => (await sdk.runGate(ctx, 'numbers.pre', value)).output);
      await hop(async (value) => (await sdk.runWorkflow(ctx, 'numbers-graph', value)).deliverable);
      await hop((value) => ctx.objectClient({ name: 'numbers-relay' }, input.id).echo(value));
      await hop(async (value) => {
        await sdk.emitEvent(ctx, 'Relayed', value, { resources: [input.id] });
        return (await sdk.waitForResource(ctx, input.id, { timeoutMs: 60_000, sinceMs: 0 })).events[0].payload;
      });
      const { data } = await sdk.callTool(ctx, 'echo_numbers', { id: order.id });
      const answer = await sdk.requestInput(ctx, { title: 'Which?', inputSchema: {} });
      ctx.set('answer', { copy: answer.refund });
      await ctx.sleep(1);
      return [order, data, { ...answer }];
    },
    echo: async (ctx, input) => input`,
    { kind: 'object', frontmatter: 'tools: [echo_numbers]', options: '{ inactivityTimeout: 0 }' },
  ),
  ...scenario('numbers-listed', 'run: async (ctx, input) => input', {
    frontmatter: 'inputSchema: { schema: { properties: { id: { type: integer } } } }',
  }),
};

const models = useModels();
const world = usePeople();
let office;

beforeAll(async () => {
  office = await Office.create(world);
  const settings = JSON.stringify({ models: { fast: models.settings('anthropic') } });
  const folder = world.stack.features({ ...FEATURES, 'penstock.yaml': settings });
  await world.stack.addWorker(office.tenant, folder, { MODEL_KEY: models.key }).serving();
});

const runs = () => office.tenant.client(DurableRunService);
const called = async (handler, inputJson = ORDER, pipeline = 'numbers') =>
  (await runs().callHandler({ pipeline, handler, inputJson })).outputJson;

test.concurrent.each([
  ['echo', ORDER],
  ['seen', `["bigint","number","${ID}","\\"${ID}\\""]`],
  ['typed', ORDER],
  ['asText', '"508"'],
  ['ownSerde', ORDER],
  ['schemaSerde', `{"id":"${ID}"}`],
  ['double', '"number"'],
])('the handler %s gives %s', async (handler, output) => {
  expect(await called(handler)).toBe(output);
});

test.concurrent(
  'a long id fits an integer of JSON Schema, and no z.number() that would round it',
  async () => {
    expect(await called('run', ORDER, 'numbers-listed')).toBe(ORDER);
    await expect(
      runs().startRun({ pipeline: 'numbers', handler: 'asNumber', inputJson: ORDER }),
    ).rejects.toThrow('input.id: Invalid input: expected number, received bigint');
  },
);

test.concurrent(
  'numbers come through every helper, with the run replayed at each step',
  async () => {
    const { tenant } = office;
    await tenant.save(chain(nodes.set('seen', true)), { trigger: 'numbers.pre' });
    await tenant.save(chain(nodes.set('seen', true)), { key: 'numbers-graph' });
    const id = await tenant.start('numbers-relay', parseJson(ORDER), { targetKey: 'k' });
    const answer = '{"order":9007199254740993,"refund":0.1000000000000000055}';
    await office.answer(await office.pending(id), { dataJson: answer });

    const { output, steps, children } = await tenant.ended(id);
    expect(printJson(output)).toBe(`[${ORDER},{"id":${ID}},${answer}]`);
    // The run would recognize its own amount even if a hop had rounded it, so each is looked at too.
    const carrying = steps.filter((step) =>
      printJson(step.output).includes(`"a":${ID},"b":${AMOUNT}`),
    );
    expect(carrying.map(({ nodeId }) => nodeId)).toEqual([
      'step',
      'kvGet',
      'runGate',
      'runWorkflow',
      'waitForResource',
    ]);
    const child = await tenant.ended(
      children.find((each) => each.pipelineKey === 'numbers-relay').id,
    );
    expect([child.targetKey, printJson(child.output)]).toEqual([ID, `{"a":${ID},"b":${AMOUNT}}`]);
  },
);

test.concurrent("numbers come through a step's own request, and an awakeable", async () => {
  const route = world.partner.route(async ({ url, body }) => {
    await runs().resolveAwakeable({
      id: url.split('?')[1],
      answer: { case: 'valueJson', value: body },
    });
    return { body: '{"balance":98765432109876543.21}' };
  });
  const input = `{"url":"${route.url}/",${ORDER.slice(1)}`;
  expect(await called('outside', input)).toBe(`[98765432109876543.21,${ORDER}]`);
  expect(route.received[0].body).toBe(ORDER);
});

test.concurrent('what the client has been given, it passes on with every digit', async () => {
  const { tenant } = office;
  const penstock = new Penstock({ url: world.stack.dev.url, apiKey: tenant.apiKey });
  const { output } = await penstock.gate('nothing.pre', `{"order":${ORDER}}`);
  expect(output.order.id).toBe(ID);

  const echoed = await penstock.callHandler('numbers', 'echo', output.order);
  const { id, type } = await tenant.listen(chain(nodes.set('seen', true)));
  await penstock.publishEvent({ type, payload: { order: echoed } });
  await eventually(async () =>
    expect(printJson((await tenant.executions(id))[0].input)).toBe(`{"order":${ORDER}}`),
  );
});

test.concurrent(
  "a model is shown every digit of a scenario's input, and of a tool's result",
  async () => {
    const { prompt, asked } = models.script({ calls: [['find_order', {}]] }, 'Done');
    await called('run', `{"note":"${prompt}","order":${ORDER}}`, 'numbers-told');
    expect(asked[0].messages[0].text).toContain(`"order":${ORDER}`);
    expect(asked[1].messages.at(-1).text).toBe(ORDER);
  },
);
