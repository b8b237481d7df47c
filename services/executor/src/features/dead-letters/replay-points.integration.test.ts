import { Code } from '@connectrpc/connect';
import { DeadLetterService, DurableRunService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  runCli,
  scenario,
  scratchFolder,
  Tenant,
  usePartner,
  writeFiles,
} from '@penstock/test-harness';

const { stack, partner } = usePartner();

const replay = async (tenant, id, from) =>
  (await tenant.client(DeadLetterService).replayDeadLetters({ runIds: [id], from })).replays[0];
const replayed = async (tenant, id, from) => tenant.ended((await replay(tenant, id, from)).runId);
const fail = { id: 'fail', type: 'fail', config: { message: 'Not paid' } };

/** Leaves a dead letter as release 0.1.0 stored it, with no hazard on record. */
async function asStoredBefore(tenant, id) {
  await stack.sql(
    `with stripped as (
       update executor.runs set facts = replace(facts, ',"recordsHazards":true', '')
       where organization_id = $1 and id = $2 returning lineage
     )
     delete from executor.effects
     where lineage in (table stripped) and result like '{"kind":%'`,
    [tenant.organization.id, id],
  );
}

/** A partner whose payments fail until it is repaired, and the steps that call it. */
function shop() {
  const state = { isBroken: true };
  const routes = {
    create: partner.route(),
    pay: partner.route(() => ({ status: state.isBroken ? 400 : 200 })),
    cancel: partner.route(),
  };
  const [create, pay, cancel] = Object.entries(routes).map(([id, { url }]) =>
    nodes.post(url, {}, id),
  );
  /** Creates an order, pays, and takes these steps if that fails. */
  const ordering = (...onError) => ({
    nodes: [create, { ...pay, onError: 'branch' }, ...onError],
    edges: [
      { from: 'create', to: 'pay' },
      { from: 'pay', to: onError[0].id, branch: 'error' },
      ...chain(...onError).edges,
    ],
  });
  const calls = () => Object.values(routes).map(({ received }) => received.length);
  return { state, routes, create, pay, cancel, ordering, calls };
}

async function deadLetterOf(tenant, definition) {
  const graph = await tenant.listen(definition);
  const run = await tenant.ended(await tenant.publish(graph.type, { items: [1] }));
  expect(run.deadLetter).toBe('OPEN');
  return { id: run.id, graph };
}

const inChild = async (tenant, definition) => nodes.child((await tenant.save(definition)).key);

const UNSAFE = {
  'on its error path': ({ ordering, cancel }) => ordering(cancel, fail),
  'inside a loop': ({ ordering, cancel }) => chain(nodes.forEach(ordering(cancel)), fail),
  'after a loop that failed': ({ create, pay, cancel }) =>
    chain({ ...nodes.forEach(chain(create, pay)), onError: 'continue' }, cancel, fail),
  'in a child that fails': async ({ ordering, cancel }, tenant) =>
    chain(await inChild(tenant, ordering(cancel, fail))),
  'in a child that succeeds': async ({ ordering, cancel }, tenant) =>
    chain(await inChild(tenant, ordering(cancel)), fail),
  'after its child has handled the failure': async ({ ordering, cancel }, tenant) =>
    chain(await inChild(tenant, ordering(nodes.set('paid', false))), cancel, fail),
};

const SAFE = {
  'only fails on its error path': ({ ordering }) => ordering(nodes.status('Unpaid'), fail),
  'handles the failure of a loop, and then only fails': ({ create, pay }) => ({
    nodes: [{ ...nodes.forEach(chain(create, pay)), onError: 'branch' }, fail],
    edges: [{ from: 'each', to: 'fail', branch: 'error' }],
  }),
  'has a child that handles nothing': async ({ create, pay }, tenant) =>
    chain(await inChild(tenant, chain(create, pay))),
};

describe.each([
  ['this release', async () => {}],
  ['release 0.1.0', asStoredBefore],
])('a dead letter stored by %s', (_, store) => {
  test.concurrent.each(Object.keys(UNSAFE))(
    'is refused a plain replay if it has cancelled its order %s',
    async (where) => {
      const [tenant, erp] = [await Tenant.create(stack), shop()];
      const { id } = await deadLetterOf(tenant, await UNSAFE[where](erp, tenant));
      await store(tenant, id);
      expect(await replay(tenant, id)).toMatchObject({
        runId: '',
        refusal: expect.stringMatching(/the failure of "\S+" and then ran "\S*cancel"/),
        allowedFrom: ['start', 'failure'],
      });
      expect((await tenant.ended(id)).deadLetter).toBe('OPEN');
    },
  );

  test.concurrent.each(Object.keys(SAFE))('is replayed plainly if it %s', async (how) => {
    const [tenant, erp] = [await Tenant.create(stack), shop()];
    const { id } = await deadLetterOf(tenant, await SAFE[how](erp, tenant));
    await store(tenant, id);
    erp.state.isBroken = false;
    expect([(await replayed(tenant, id)).status, erp.calls()]).toEqual(['SUCCEEDED', [1, 2, 0]]);
  });

  test.concurrent('is refused if the run that it replays has cancelled the order', async () => {
    const [tenant, erp] = [await Tenant.create(stack), shop()];
    const { id, graph } = await deadLetterOf(tenant, erp.ordering(erp.cancel, fail));
    const definition = chain(erp.create, erp.pay);
    await tenant.rest(`PATCH /api/pipelines/${graph.id}`, { definition });
    const second = await replayed(tenant, id, 'failure');
    await store(tenant, second.id);
    expect((await replay(tenant, second.id)).refusal).toContain('then ran "cancel"');

    // An order that is created anew has not been cancelled.
    const third = await replayed(tenant, second.id, 'start');
    await store(tenant, third.id);
    erp.state.isBroken = false;
    expect((await replayed(tenant, third.id)).status).toBe('SUCCEEDED');
    expect(erp.calls()).toEqual([2, 4, 1]);
  });

  test.concurrent('is refused if its child was killed after it had cancelled', async () => {
    const [tenant, erp] = [await Tenant.create(stack), shop()];
    const child = await inChild(tenant, erp.ordering(erp.cancel, nodes.wait(3_600_000)));
    const id = await tenant.publish((await tenant.listen(chain(child))).type);
    const [{ id: childId }] = (await tenant.until(id, ({ children }) => children[0])).children;
    await tenant.until(childId, ({ steps }) => steps.at(-1)?.nodeId === 'wait');
    await tenant.client(DurableRunService).killRun({ id: childId });
    await Promise.all([tenant.ended(id), tenant.ended(childId)]);
    await store(tenant, id);
    expect((await replay(tenant, id)).refusal).toContain('then ran "cancel"');
  });
});

test.concurrent.each([
  ['start', { calls: [2, 2, 1], createKeys: 2, payKeys: 2 }],
  ['failure', { calls: [1, 2, 1], createKeys: 1, payKeys: 1 }],
])('a replay from the %s does what it says', async (from, expected) => {
  const [tenant, erp] = [await Tenant.create(stack), shop()];
  const { id } = await deadLetterOf(tenant, erp.ordering(erp.cancel, fail));
  erp.state.isBroken = false;
  expect(await replayed(tenant, id, from)).toMatchObject({ status: 'SUCCEEDED', rerunOf: id });
  expect({
    calls: erp.calls(),
    createKeys: new Set(erp.routes.create.keys()).size,
    payKeys: new Set(erp.routes.pay.keys()).size,
  }).toEqual(expected);
});

test.concurrent('a bulk replay passes over an unsafe run and lists it', async () => {
  const [tenant, erp] = [await Tenant.create(stack), shop()];
  const unsafe = await deadLetterOf(tenant, erp.ordering(erp.cancel, fail));
  const safe = await deadLetterOf(tenant, chain(erp.create, erp.pay));
  erp.state.isBroken = false;
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };

  const bulk = await runCli(['dlq', 'replay', '--all'], { env });
  expect(bulk.code).toBe(1);
  expect(bulk.stdout).toMatch(new RegExp(`${unsafe.id} +- +It handled .* --from start`));
  expect(bulk.stdout).toMatch(new RegExp(`${safe.id} .* Replayed\\.`));
  const chosen = await runCli(['dlq', 'replay', unsafe.id, '--from', 'start', '--json'], { env });
  expect((await tenant.ended(JSON.parse(chosen.stdout)[0].runId)).status).toBe('SUCCEEDED');
  await expect(replay(tenant, safe.id, 'middle')).rejects.toMatchObject({
    code: Code.InvalidArgument,
  });
});

test.concurrent(
  'code that has left no checkpoint, or that a graph called, cannot just go on',
  async () => {
    const tenant = await Tenant.create(stack);
    const card = partner.route();
    const folder = scratchFolder();
    const charges = `run: async (ctx) => {
    await ctx.run('charge', () => post('${card.url}'));
    throw new TerminalError('Out of stock');
  }`;
    writeFiles(folder, scenario('charge-and-fail', charges, { frontmatter: 'on: event.Charge' }));
    await stack.addWorker(await tenant.withKey({ role: 'worker' }), folder).serving();

    const { id } = await tenant.ended(await tenant.publish('Charge'));
    await stack.sql('delete from executor.effects where lineage = $1', [id]);
    for (const from of [undefined, 'failure']) {
      expect(await replay(tenant, id, from)).toMatchObject({
        runId: '',
        refusal: expect.stringContaining('--from start'),
        cause: expect.stringMatching(/It cannot go on from its failure\.$/),
        allowedFrom: ['start'],
      });
    }
    expect(card.received).toHaveLength(1);
    await replayed(tenant, id, 'start');
    expect(card.received).toHaveLength(2);

    const parent = await deadLetterOf(tenant, chain(nodes.child('charge-and-fail')));
    await tenant.ended((await tenant.ended(parent.id)).steps[0].output.runId);
    const why = 'Its child "charge-and-fail" is code';
    expect((await replay(tenant, parent.id)).refusal).toContain(why);
    await asStoredBefore(tenant, parent.id);
    expect((await replay(tenant, parent.id)).refusal).toContain(why);
    expect(card.received).toHaveLength(3);
  },
);

test.concurrent(
  'a failed run that is no dead letter is replayed once, from its failure',
  async () => {
    const [tenant, erp] = [await Tenant.create(stack), shop()];
    const { key } = await tenant.save(chain(erp.create, erp.pay));
    const parent = await tenant.save(chain(nodes.child(key)));
    const failed = await tenant.ended(await tenant.start(parent.key));
    expect(failed.deadLetter).toBe(null);
    const child = await tenant.until(failed.id, ({ children }) => children.length);
    const refused = await tenant.command(`run replay ${child.children[0].id}`);
    expect([refused.code, refused.stderr]).toEqual([
      1,
      expect.stringContaining(`child of ${failed.id}`),
    ]);

    erp.state.isBroken = false;
    const first = JSON.parse((await tenant.command(`run replay ${failed.id} --json`)).stdout);
    expect(await tenant.ended(first.id)).toMatchObject({ status: 'SUCCEEDED', rerunOf: failed.id });
    expect(erp.calls()).toEqual([1, 2, 0]);
    const runs = tenant.client(DurableRunService);
    expect(await runs.replayRun({ id: failed.id })).toMatchObject({
      existing: true,
      run: { id: first.id },
    });
    await expect(runs.replayRun({ id: first.id })).rejects.toThrow('only a failed run');
  },
);

test.concurrent.each(['ids', 'a filter'])(
  'dead letters that are chosen by %s are replayed in the order of their first acceptance',
  async (how) => {
    const tenant = await Tenant.create(stack);
    let isBroken = true;
    const erp = partner.route(() => ({ status: isBroken ? 400 : 200 }));
    const { type } = await tenant.listen(chain(nodes.post(erp.url, '{{status}}')), {
      concurrency: { limit: 1, keyFrom: 'order' },
    });
    const statuses = ['created', 'paid', 'shipped', 'refunded'];
    const ids = [];
    for (const status of statuses) ids.push(await tenant.publish(type, { order: 7, status }));
    await tenant.ended(ids[3]);
    // This one fails again, and is then the newest.
    ids[1] = (await replayed(tenant, ids[1])).id;

    isBroken = false;
    erp.received.length = 0;
    const choice = how === 'ids' ? { runIds: ids.toReversed() } : { filter: {} };
    const { replays } = await tenant.client(DeadLetterService).replayDeadLetters(choice);
    expect(replays.map(({ deadLetterId }) => deadLetterId)).toEqual(ids);
    await eventually(() => expect(erp.received).toHaveLength(4));
    expect(erp.received.map(({ body }) => JSON.parse(body))).toEqual(statuses);
  },
);
