import { DeadLetterService, DurableRunService } from '@penstock/api';
import { chain, eventually, nodes, Office, scenario, usePeople } from '@penstock/test-harness';

// `npm run test:replay` runs this file again, with a replay at every step.
const world = usePeople();
const { stack, partner } = world;
const [APPROVE, DENY] = [{ action: 'approve' }, { action: 'deny' }];

const asking = (body) => scenario('edited', `run: async (ctx) => {\n${body}\n}`);
const PAY = `const answer = await sdk.awaitApproval(ctx, {\n title: 'Pay?' });\nreturn answer.actionId;`;

const FEATURES = {
  'penstock.yaml': 'pipelines: { approvalExpiresInHours: 2 }',
  ...asking(PAY),
  ...scenario(
    'three',
    `run: async (ctx) => {
    const results = [];
    for (const [title, expiresInMs] of [['1', undefined], ['2', null], ['3', 300]]) {
      try {
        results.push((await sdk.awaitApproval(ctx, { title, expiresInMs })).actionId);
      } catch (error) {
        if (!(error instanceof sdk.ApprovalCancelledError)) throw error;
        results.push(error.message.split(' ')[0]);
      }
    }
    return results;
  }`,
  ),
  ...scenario(
    'together',
    `run: (ctx) => RestatePromise.all([
    sdk.awaitApproval(ctx, { title: 'button', actions: ['ship', { id: 'hold' }] }),
    sdk.awaitApproval(ctx, { title: 'typed' }),
    sdk.askQuestion(ctx, { title: 'question', options: ['Red', 'Blue'] }),
    sdk.requestGrant(ctx, { title: 'grant', capabilities: ['run:kill', 'files'] }),
    sdk.requestInput(ctx, { title: 'input', inputSchema: z.object({ id: z.number() }) }),
    sdk.kvGet(ctx, 'a', 'b'),
  ])`,
  ),
  ...scenario(
    'raced-asking',
    `run: async (ctx) => {
    const won = await RestatePromise.race([sdk.askQuestion(ctx, { title: 'slow' }), sdk.askQuestion(ctx, { title: 'quick' })]);
    return [won, await sdk.askQuestion(ctx, { title: 'next' })];
  }`,
  ),
  ...scenario(
    'dispatched',
    `run: (ctx) => sdk.awaitApprovalDispatch(ctx, { title: 'Which?', byActionId: {
    ship: ({ note }) => ctx.run('ship', () => 'shipped ' + note), hold: () => 'held' } })`,
  ),
  ...scenario(
    'detached',
    `run: async (ctx, { fails, expiresInMs }) => {
    const hitlId = await sdk.requestApproval(ctx, { title: 'Later?', expiresInMs });
    if (fails) throw new Error(hitlId);
    return hitlId;
  }`,
  ),
  ...scenario('heard', `run: async (ctx, news) => news`, { frontmatter: 'on: hitl:responded' }),
  ...scenario('asker', `run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)`),
  ...scenario(
    'asks-inside',
    `run: (ctx) => ctx.run('own', () => sdk.runtime().messages.send({ text: 'Inside', parseMode: 'plain' }))`,
  ),
};

let office;
let tenant;
let worker;
beforeAll(async () => {
  office = await Office.create(world);
  tenant = office.tenant;
  worker = await stack.addWorker(tenant, stack.features(FEATURES)).serving();
});

const answer = async (runId, title, reply) =>
  office.answer(await office.pending(runId, title), reply);
const closed = async (id) => (await office.requests.waitRequest({ id })).request;

describe('code', () => {
  test('three approvals in a row are approved, denied and left to expire', async () => {
    const id = await tenant.start('three');
    await tenant.reaches(id, 'WAITING');
    const first = await answer(id, '1', APPROVE);
    const second = await office.read(await office.pending(id, '2'));
    await expect(office.answer(first.id, APPROVE)).rejects.toThrow('is closed');
    await office.answer(second.id, DENY);

    const { output, steps } = await tenant.ended(id);
    expect(output).toEqual(['approve', 'deny', 'expired:']);
    expect(steps.map(({ status }) => status)).toEqual(['SUCCEEDED', 'SUCCEEDED', 'FAILED']);
    expect([first.expiresAt.seconds - first.createdAt.seconds, second.expiresAt]).toEqual([
      7200n,
      undefined,
    ]);
  });

  test('helpers combine in RestatePromise.all, each with its own answer', async () => {
    const id = await tenant.start('together');
    await expect(answer(id, 'input', { dataJson: '{"id": "a"}' })).rejects.toThrow('data.id');
    await answer(id, 'input', { dataJson: '{"id": 9007199254740993}' });
    await answer(id, 'grant', { ...APPROVE, note: 'Today only' });
    await answer(id, 'question', { action: 'Blue' });
    await answer(id, 'typed', { text: 'approve' });
    await answer(id, 'button', { action: 'hold', note: 'Why?', dataJson: '[1]' });
    expect((await tenant.ended(id)).output).toEqual([
      {
        actionId: 'hold',
        note: 'Why?',
        data: [1],
        votes: [expect.objectContaining({ channel: 'api' })],
      },
      { customReply: 'approve' },
      'Blue',
      { approvedCapabilities: ['run:kill', 'files'], customOverrides: 'Today only' },
      { id: { text: '9007199254740993' } },
      null,
    ]);
  });

  test('a request that lost a race closes when its run ends', async () => {
    const id = await tenant.start('raced-asking');
    const slow = await office.pending(id, 'slow');
    await answer(id, 'quick', { text: 'first' });
    await answer(id, 'next', { text: 'second' });
    expect((await tenant.ended(id)).output).toEqual(['first', 'second']);
    expect((await closed(slow)).reason).toBe('cancelled: its run has ended');
  });

  test('a dispatch calls the handler of the action, and takes no typed reply for one', async () => {
    const id = await tenant.start('dispatched');
    expect((await answer(id, 'Which?', { text: 'ship' })).status).toBe('PENDING');
    await answer(id, 'Which?', { action: 'ship', note: 'today' });
    expect((await tenant.ended(id)).output).toBe('shipped today');
  });

  test('a detached request outlives only a run that succeeds, and its end is an event', async () => {
    const [kept, lapsing, failed] = await Promise.all(
      [{}, { expiresInMs: 1000 }, { fails: true }].map(async (input) =>
        tenant.ended(await tenant.start('detached', input)),
      ),
    );
    expect((await closed(failed.reasons[0])).status).toBe('CANCELLED');
    await office.answer(kept.output, APPROVE);
    await eventually(async () =>
      expect((await tenant.executions('heard')).map(({ output }) => output)).toEqual(
        expect.arrayContaining([
          expect.objectContaining({
            hitlId: kept.output,
            runId: kept.id,
            decision: 'approved',
            actionId: 'approve',
          }),
          expect.objectContaining({
            hitlId: lapsing.output,
            decision: 'cancelled',
            reason: expect.stringMatching(/^expired:/),
          }),
        ]),
      ),
    );
  });

  test.each([
    [['notify', { text: 'Hi' }], 'parseMode'],
    [['awaitApproval', { title: 'Hi', assignees: [] }], 'names nobody'],
    [['awaitApproval', { title: 'Hi', assignee: 'a' }], 'Did you mean "assignees"?'],
    [['telegramAccountStatus', 'none'], 'There is no Telegram bot "none"'],
  ])('%j is terminal', async (call, cause) => {
    expect((await tenant.ended(await tenant.start('asker', call))).reasons).toEqual([
      expect.stringContaining(cause),
    ]);
  });

  test('with no channel, a message is in the log', async () => {
    const { id: runId } = await tenant.ended(await tenant.start('asks-inside'));
    expect(await office.deliveries({ runId })).toMatchObject([
      { text: 'Inside', status: 'UNROUTED' },
    ]);
  });

  test.each([
    ['notify', { text: 'Hello', parseMode: 'plain' }],
    ['openWidget', { title: 'Hello', html: '<p>Hi</p>' }],
  ])('%s to the owners is in the log while there is no owner', async (helper, options) => {
    const run = await tenant.ended(
      await tenant.start('asker', [helper, { ...options, to: 'owner' }]),
    );
    expect(run.status).toBe('SUCCEEDED');
    await eventually(async () =>
      expect(await office.deliveries({ runId: run.id })).toMatchObject([
        { text: 'Hello', status: 'UNROUTED', error: 'No member has the role owner' },
      ]),
    );
  });

  test('an edited text keeps its answer, and a wait that is put before it cannot take that', async () => {
    const edited = await tenant.start('edited');
    await tenant.reaches(edited, 'WAITING');
    const changed = PAY.replace('Pay?', 'Pay now?');
    await worker.deploy(asking(`// A new line.\n${changed}`));
    await answer(edited, 'Pay?', APPROVE);
    expect((await tenant.ended(edited)).output).toBe('approve');

    const shifted = await tenant.start('edited');
    const request = await office.pending(shifted);
    await tenant.reaches(shifted, 'WAITING');
    await worker.deploy(
      asking(`await sdk.awaitApproval(ctx, {\n title: 'Delete all?' });\n${changed}`),
    );
    expect(await tenant.reaches(shifted, 'PAUSED')).toMatchObject({
      reasons: [expect.stringContaining('another now stands')],
    });
    await tenant.client(DurableRunService).cancelRun({ id: shifted });
    expect((await tenant.ended(shifted)).status).toBe('CANCELLED');
    expect((await closed(request)).status).toBe('CANCELLED');
  });
});

describe('graphs', () => {
  const approval = (config = {}) => ({
    id: 'ask',
    type: 'approval',
    config: { title: 'Pay {{n}}?', saveAs: 'answer', ...config },
  });
  const start = async (definition, input = { n: 1 }) =>
    tenant.start((await tenant.save(definition)).key, input);
  const pathOf = ({ steps }) => steps.map(({ nodeId, branch }) => `${nodeId} ${branch}`);

  test('only approve takes the edge with no branch, and a typed reply is a comment', async () => {
    const graph = chain(
      approval({ actions: ['approve', 'deny', 'hold'] }),
      nodes.set('paid', true),
    );
    graph.nodes.push(nodes.set('held', true, 'held'));
    graph.edges.push({ from: 'ask', to: 'held', branch: 'hold' });
    const runs = await Promise.all(
      ['approve', 'deny', 'hold'].map(async (action) => {
        const id = await start(graph);
        expect((await answer(id, 'Pay 1?', { text: 'Fine' })).status).toBe('PENDING');
        await answer(id, 'Pay 1?', { action });
        return tenant.ended(id);
      }),
    );
    expect(runs.map(pathOf)).toEqual([
      ['ask approve', 'set success'],
      ['ask deny'],
      ['ask hold', 'held success'],
    ]);
    expect(runs.map(({ errorClass }) => errorClass)).toEqual([null, 'rejected', null]);
    expect(runs[0].output.answer).toMatchObject({
      actionId: 'approve',
      votes: [{ channel: 'api' }],
    });
    expect(runs[0].timeline.map(({ status }) => status)).toEqual([
      'QUEUED',
      'RUNNING',
      'WAITING',
      'RUNNING',
      'SUCCEEDED',
    ]);
  });

  test('an expiry is a branch, and rejects the run without an edge', async () => {
    const run = await tenant.ended(
      await start(chain(approval({ expiresInMs: 1 }), nodes.set('paid', true))),
    );
    expect([pathOf(run), run.errorClass, run.reasons]).toEqual([
      ['ask expired'],
      'rejected',
      ['The request "Pay 1?" has expired'],
    ]);
  });

  test('a long value is cut from the title, and a refused request leaves no run waiting', async () => {
    const n = 'x'.repeat(600);
    const { spec } = await office.read(await office.pending(await start(chain(approval()), { n })));
    expect([spec.title.length, spec.message.trim()]).toEqual([500, `Pay ${n}?`]);

    const retried = {
      ...nodes.post(partner.route((_, call) => ({ status: call === 1 ? 503 : 200 })).url),
      retry: { initialMs: 1 },
    };
    const nodesOf = [{ ...approval({ assignees: ['nobody'] }), onError: 'branch' }, retried];
    const run = await tenant.ended(
      await start({ nodes: nodesOf, edges: [{ from: 'ask', to: 'post', branch: 'error' }] }),
    );
    expect(run.timeline.map(({ status }) => status)).toEqual([
      'QUEUED',
      'RUNNING',
      'RETRYING',
      'RUNNING',
      'SUCCEEDED',
    ]);
  });

  test('elements side by side each get their own answer', async () => {
    const each = nodes.forEach(chain(approval({ title: '{{item}}', saveAs: undefined })), {
      concurrency: 2,
    });
    const id = await start(chain(each), { items: ['a', 'b'] });
    await answer(id, 'b', { ...APPROVE, note: 'B' });
    await answer(id, 'a', { ...APPROVE, note: 'A' });
    expect((await tenant.ended(id)).steps.slice(1).map(({ output }) => output.note)).toEqual([
      'A',
      'B',
    ]);
  });

  test('a paused run resumes as waiting, and a cancelled one closes its request', async () => {
    const runs = tenant.client(DurableRunService);
    const id = await start(chain(approval()));
    const request = await office.pending(id);
    await tenant.reaches(id, 'WAITING');
    await runs.pauseRun({ id });
    await runs.resumeRun({ id });
    await tenant.until(
      id,
      ({ timeline }) =>
        timeline
          .slice(-2)
          .map(({ status }) => status)
          .join() === 'PAUSED,WAITING',
    );
    await runs.cancelRun({ id });
    expect((await closed(request)).status).toBe('CANCELLED');
  });

  test("a dead letter's replay asks nobody again, and says nothing twice", async () => {
    const payments = partner.route((_, call) => ({ status: call === 1 ? 400 : 200 }));
    const say = { id: 'say', type: 'notify', config: { text: 'Paying once', parseMode: 'plain' } };
    const { type } = await tenant.listen(chain(approval(), say, nodes.post(payments.url)));
    const id = await tenant.publish(type, { n: 2 });
    await answer(id, 'Pay 2?', APPROVE);
    await tenant.ended(id);
    await tenant.client(DeadLetterService).replayDeadLetters({ runIds: [id] });
    await tenant.until(id, ({ reruns }) => reruns[0]?.status === 'SUCCEEDED');
    expect((await office.deliveries()).filter(({ text }) => text === 'Paying once')).toHaveLength(
      1,
    );
  });

  test('a gate refuses one, a test takes a mock, and its failure cannot pass for a yes', async () => {
    const { id, trigger } = await tenant.save(chain(approval(), nodes.set('paid', true)));
    expect((await tenant.gate(trigger, { n: 1 })).status).not.toBe(200);
    const mocks = { ask: { status: 200, body: { actionId: 'deny' } } };
    expect(
      (await tenant.rest(`POST /api/pipelines/${id}/test`, { input: { n: 1 }, mocks })).body
        .errorClass,
    ).toBe('rejected');
    await expect(tenant.save(chain({ ...approval(), onError: 'continue' }))).rejects.toThrow(
      'count as a yes',
    );
  });
});
