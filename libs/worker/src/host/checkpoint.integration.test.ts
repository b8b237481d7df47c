import { DurableRunService, RequestService } from '@penstock/api';
import {
  eventually,
  scenario,
  scratchFolder,
  Tenant,
  usePartner,
  writeFiles,
} from '@penstock/test-harness';

const { stack, partner } = usePartner();

/** `send(name)` is a step that reaches the shop, and `ship()` one that fails until the shop is repaired. */
const STEPS = `
  const send = (name, body) => ctx.run(name, () => post(url + '/' + name, body));
  const ship = (body) => ctx.run('ship', async () => {
    if (!(await post(url + '/ship', body)).isOpen) throw new TerminalError('Closed');
  });`;

const SCENARIOS = {
  everything: `
    const [id, now] = [ctx.rand.uuidv4(), await ctx.date.now()];
    const charged = await send('charge');
    for (const line of [1, 2]) await send('reserve', { line });
    await ctx.sleep(50);
    const called = await ctx.serviceClient({ name: 'callee' }).run({ url, name: 'call' });
    ctx.serviceSendClient({ name: 'callee' }).run({ url, name: 'send' });
    const { id: awakeable, promise } = ctx.awakeable();
    await send('hand-out', { awakeable });
    const answer = await promise;
    const { actionId } = await sdk.awaitApproval(ctx, { title: 'Ship?' });
    const { kind } = await sdk.waitForResource(ctx, 'order:1', { timeoutMs: 50 });
    await ship({ id, now, charged, called, answer, actionId, kind });`,
  callee: `return send(input.name);`,
  'slow-sibling': `
    const slow = ctx.run('charge', async () => {
      await new Promise((resolve) => setTimeout(resolve, 300));
      return post(url + '/charge');
    });
    await RestatePromise.all([slow, ship()]);`,
  compensates: `
    await send('charge');
    try { await ship(); } catch (error) { await send('refund'); throw error; }`,
  'hides-its-failure': `
    await send('charge');
    if (!(await post(url + '/peek')).isOpen) { await send('refund'); throw new TerminalError('Closed'); }
    await ship();`,
  'calls-a-failure': `await ctx.serviceClient({ name: 'compensates' }).run(input);`,
  'hands-out': `
    const { id, promise } = ctx.awakeable();
    await send('hand-out', { id });
    await ship();
    await promise;`,
  races: `
    const lines = new Set([1, 2].map((line) => send('reserve' + line).map(() => line)));
    while (lines.size > 0) {
      const line = await RestatePromise.race([...lines]);
      lines.delete([...lines].at(lines.size === 2 ? line - 1 : 0));
      await send('charge', { line });
    }
    await ship();`,
};

const handler = (body) => `run: async (ctx, input) => { const { url } = input; ${STEPS} ${body} }`;

let tenant;
beforeAll(async () => {
  tenant = await Tenant.create(stack);
  const folder = scratchFolder();
  for (const [name, body] of Object.entries(SCENARIOS)) {
    writeFiles(folder, scenario(name, handler(body)));
  }
  const counts = `ctx.set('count', ((await ctx.get('count')) ?? 0) + 1); await ship();`;
  writeFiles(folder, scenario('counts', handler(counts), { kind: 'object' }));
  const waits = handler(`await ship(await ctx.promise('go'));`);
  const go = `go: restate.handlers.workflow.shared((ctx, value) => ctx.promise('go').resolve(value))`;
  writeFiles(folder, scenario('waits', `${waits}, ${go}`, { kind: 'workflow' }));
  await stack.addWorker(await tenant.withKey({ role: 'worker' }), folder).serving();
});

async function start(pipeline, options) {
  const state = { isOpen: false };
  const { url, received } = partner.route((_, call) => ({ body: { ...state, call } }));
  const id = await tenant.start(pipeline, { url }, options);
  const sent = (name) =>
    received.filter((each) => each.url.endsWith(`/${name}`)).map(({ body }) => JSON.parse(body));
  async function replay(from, of = id) {
    expect((await tenant.ended(of)).status).toBe('FAILED');
    state.isOpen = true;
    const { run } = await tenant.client(DurableRunService).replayRun({ id: of, from });
    return tenant.ended(run.id);
  }
  return { id, sent, replay };
}

test.concurrent(
  'a replay reuses all that had finished, and goes on from the step that failed',
  async () => {
    const { id, sent, replay } = await start('everything');
    const { awakeable } = await eventually(() => sent('hand-out')[0].valueOf());
    const answer = { case: 'valueJson', value: '"ready"' };
    await tenant.client(DurableRunService).resolveAwakeable({ id: awakeable, answer });
    const requests = tenant.client(RequestService);
    const request = await eventually(
      async () => (await requests.listRequests({ runId: id })).requests[0].id,
    );
    await requests.answerRequest({ id: request, reply: { action: 'approve' } });

    const replayed = await replay();
    expect(replayed).toMatchObject({ status: 'SUCCEEDED', rerunOf: id });
    const [first, second] = sent('ship');
    expect(first).toMatchObject({ answer: 'ready', actionId: 'approve', kind: 'timeout' });
    expect(second).toEqual(first);
    await eventually(() => expect(sent('send')).toHaveLength(1));
    expect(['charge', 'reserve', 'call', 'hand-out'].map((name) => sent(name).length)).toEqual([
      1, 2, 1, 1,
    ]);
    const done = replayed.steps.filter(({ logs }) => logs.length === 0);
    expect(done.map(({ nodeId }) => nodeId)).toEqual(['ship']);
  },
);

test.concurrent('a step that ends just after the failure is not repeated', async () => {
  const { sent, replay } = await start('slow-sibling');
  expect((await replay()).status).toBe('SUCCEEDED');
  expect(sent('charge')).toHaveLength(1);
});

test.concurrent(
  'a replay that does not reach a finished step stops before it does anything new',
  async () => {
    const { sent, replay } = await start('hides-its-failure');
    const stopped = await replay();
    expect(stopped).toMatchObject({ errorClass: 'replay_diverged', deadLetter: 'OPEN' });
    expect(sent('ship')).toEqual([]);
    await expect(replay('', stopped.id)).rejects.toThrow('did not reach "refund"');
    expect((await replay('failure', stopped.id)).status).toBe('SUCCEEDED');
    expect([sent('charge').length, sent('ship').length]).toEqual([1, 1]);
  },
);

test.concurrent("a workflow's replay has the promises that the workflow had read", async () => {
  const { sent, replay } = await start('waits', { targetKey: 'w1' });
  const call = { pipeline: 'waits', targetKey: 'w1', handler: 'go', inputJson: '{"by":"rail"}' };
  await tenant.client(DurableRunService).callHandler(call);
  expect((await replay()).status).toBe('SUCCEEDED');
  expect(sent('ship')).toEqual([{ by: 'rail' }, { by: 'rail' }]);
});

test.concurrent.each([
  ['compensates', 'It handled the failure of "ship" and then ran "refund"', 1],
  ['calls-a-failure', 'Its call "compensates/run" stopped part way', 2],
  ['counts', "It changed its object's state", 0],
])('%s goes on from its failure only if it is told to', async (pipeline, reason, charges) => {
  const { sent, replay } = await start(pipeline, pipeline === 'counts' ? { targetKey: 'k' } : {});
  await expect(replay()).rejects.toThrow(reason);
  expect((await replay('failure')).status).toBe('SUCCEEDED');
  expect(sent('charge')).toHaveLength(charges);
});

test.concurrent.each([
  ['hands-out', 'the id of an awakeable'],
  ['races', 'Several of its steps are named "charge"'],
])('%s cannot go on from its failure', async (pipeline, reason) => {
  const { replay } = await start(pipeline);
  await expect(replay('failure')).rejects.toThrow(reason);
});
