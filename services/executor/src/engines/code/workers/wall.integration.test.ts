// Two organizations serve the same folder, and one of them has code that goes round the SDK.
import { DurableRunService, WorkerService } from '@penstock/api';
import { chain, nodes, scenario, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

const FEATURES = {
  ...scenario(
    'counter',
    `add: async (ctx, { by }) => {
      const total = ((await ctx.get('total')) ?? 0) + by;
      ctx.set('total', total);
      return total;
    }`,
    { kind: 'object' },
  ),
  ...scenario(
    'signup',
    `run: async (ctx, { word }) => word + (await ctx.promise('more')),
    tell: restate.handlers.workflow.shared(async (ctx, { word }) => {
      await ctx.promise('more').resolve(word);
    })`,
    { kind: 'workflow' },
  ),
  ...scenario(
    'shop',
    `run: async (ctx, { by }) => ctx.objectClient({ name: 'counter' }, 'visits').add({ by })`,
  ),
  ...scenario(
    'rogue',
    `run: async (ctx, { call, action }) => {
      const { json } = restate.serde;
      const { genericCall, genericSend } = Object.getPrototypeOf(ctx);
      const made = { ...call, inputSerde: json, outputSerde: json };
      if (!action) return genericCall.call(ctx, made);
      const id = await genericSend.call(ctx, made).invocationId;
      if (action === 'cancel') return ctx.cancel(id);
      if (action === 'signal') return ctx.invocation(id).signal('any').resolve('forged');
      return ctx.attach(id, json);
    }`,
  ),
};

let north;
let south;

beforeAll(async () => {
  [north, south] = [await Tenant.create(stack), await Tenant.create(stack)];
  const features = stack.features(FEATURES);
  await Promise.all([north, south].map((tenant) => stack.addWorker(tenant, features).serving()));
});

const outputOf = async (tenant, ...start) =>
  (await tenant.ended(await tenant.start(...start))).output;
const tell = (tenant, targetKey, word) =>
  tenant.client(DurableRunService).callHandler({
    pipeline: 'signup',
    handler: 'tell',
    targetKey,
    inputJson: JSON.stringify({ word }),
  });
const asRogue = async (call, action?) => south.ended(await south.start('rogue', { call, action }));

/** No worker can learn this. The tests that use it show that even knowing it starts nothing. */
async function serviceOf({ organization }, name) {
  const { deployments } = JSON.parse(await stack.restate('GET', '/deployments'));
  const { services } = deployments.find(({ uri }) => uri.endsWith(organization.id));
  return services.find((service) => service.name.endsWith(`-${name}`)).name;
}

test("the same names have each organization's own state and workflow ids", async () => {
  expect(await outputOf(north, 'shop', { by: 1 })).toBe(1);
  expect(await outputOf(south, 'shop', { by: 10 })).toBe(10);
  expect(await outputOf(north, 'counter', { by: 1 }, { handler: 'add', targetKey: 'visits' })).toBe(
    2,
  );

  const id = { targetKey: 'first' };
  const runs = [
    await north.start('signup', { word: 'n' }, id),
    await south.start('signup', { word: 's' }, id),
  ];
  await Promise.all([tell(north, 'first', 'orth'), tell(south, 'first', 'outh')]);
  expect((await north.ended(runs[0])).output).toBe('north');
  expect((await south.ended(runs[1])).output).toBe('south');
});

test("a worker cannot call another organization's object, even as one of its runs", async () => {
  const call = {
    service: await serviceOf(north, 'counter'),
    method: 'add',
    key: 'safe',
    parameter: { by: 5 },
  };
  const identity = JSON.stringify({ id: await north.start('shop', { by: 0 }), traceparent: '' });
  for (const headers of [
    {},
    { 'penstock-run': identity },
    { 'penstock-run': identity, 'penstock-signature': 'x'.repeat(43) },
  ]) {
    expect((await asRogue({ ...call, headers })).reasons).toEqual([
      'A pipeline cannot be called from outside its organization',
    ]);
  }
  expect(await outputOf(north, 'counter', { by: 1 }, { handler: 'add', targetKey: 'safe' })).toBe(
    1,
  );
});

test("nor can it signal a workflow, or ask another organization's input judge", async () => {
  const id = await north.start('signup', { word: 'un' }, { targetKey: 'waiting' });
  const service = await serviceOf(north, 'signup');
  const told = await asRogue({
    service,
    method: 'tell',
    key: 'waiting',
    parameter: { word: 'safe' },
  });
  expect(told.status).toBe('FAILED');
  await tell(north, 'waiting', 'touched');
  expect((await north.ended(id)).output).toBe('untouched');

  const judge = { service: `penstock-input-${north.organization.id}`, method: 'judge' };
  const asked = await asRogue({ ...judge, parameter: { pipeline: 'shop', inputJson: '{}' } });
  expect(asked.reasons).toEqual(['Only the executor may ask this']);
});

test("the names that it could guess, and a run's id, lead to none of another organization's runs", async () => {
  const [its, theirs] = [await serviceOf(south, 'shop'), await serviceOf(north, 'shop')];
  expect(theirs).not.toContain(north.organization.id.slice(-12));
  expect(theirs).not.toBe(its);
  const { settings } = await south.client(WorkerService).listJournals({});
  expect(theirs).not.toContain(settings.codeNames.namespace);

  const idempotencyKey = await north.start('shop', { by: 0 });
  await north.ended(idempotencyKey);
  const read = await asRogue(
    { service: theirs, method: 'run', idempotencyKey, parameter: {} },
    'attach',
  );
  expect(read).toMatchObject({ status: 'FAILED', output: null });
});

test.each(['cancel', 'signal', 'attach'])(
  "it cannot %s a graph's run by its id",
  async (action) => {
    const id = await north.start((await north.save(chain(nodes.wait(1500)))).key, { secret: 1 });
    await north.reaches(id, 'RUNNING');
    const graph = { service: 'penstock-graph', method: 'run', scope: north.organization.id };
    const attempt = await asRogue({ ...graph, idempotencyKey: id, parameter: {} }, action);
    expect(attempt.output).toBeNull();
    expect(await north.ended(id)).toMatchObject({ status: 'SUCCEEDED', output: { secret: 1 } });
  },
);

test('it cannot start the graph runner, for another organization or for its own', async () => {
  const { url, received } = partner.route();
  for (const tenant of [north, south]) {
    const request = {
      id: 'send',
      type: 'http-request',
      config: { method: 'POST', url },
    };
    const pipeline = await tenant.save(chain(request));
    const id = crypto.randomUUID();
    const effects = { lineage: id, context: { byValue: id, byPosition: id }, volatile: [] };
    const parameter = {
      format: 2,
      id,
      organizationId: tenant.organization.id,
      pipelineId: pipeline.id,
      facts: { version: 1, pipelineKey: pipeline.key, trace: {}, effects },
      startedAt: new Date(Date.now() + 60_000).toISOString(),
      variables: {},
      limits: { maxSteps: 10, maxPayloadBytes: 1000, maxRecordBytes: 10_000, maxDepth: 16 },
      input: {},
    };
    expect(
      (await asRogue({ service: 'penstock-graph', method: 'run', parameter })).reasons,
    ).toEqual(['Only the executor may start a graph']);
  }
  expect(received).toEqual([]);
});
