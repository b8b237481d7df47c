import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DurableRunService, HelperService } from '@penstock/api';
import { chain, eventually, nodes, runCli, scenario } from '@penstock/test-harness';
import { parse } from 'yaml';
import { held, helperScenario, useAgents } from './world';

const asking = (wording) =>
  scenario(
    'worded',
    `run: async (ctx, { prompt }) => {
      const { result } = await sdk.runAgent(ctx, { agent: { role: 'clerk' }, prompt: '${wording} ' + prompt });
      await sdk.awaitApproval(ctx, { title: 'Go on?' });
      return result;
    }`,
    { frontmatter: 'tools: [pay]' },
  );

const describing = (description) => ({
  'notes/thank.scenario.md': `---
on: event.Praised
tools: [post]
inputSchema: { schema: { type: object, required: [who], properties: { who: { type: string } } } }
---
Thank whoever has praised us. ${description}`,
});

const world = useAgents({
  ...helperScenario('helper', 'tools: [post]'),
  ...asking('First'),
  ...describing(''),
  ...scenario(
    'many',
    `run: (ctx, prompts) => RestatePromise.all(prompts.map((prompt) =>
    sdk.runAgent(ctx, { agent: { modelRef: 'pair' }, prompt }).map(({ result }) => result)))`,
  ),
  ...scenario(
    'raced',
    `run: (ctx, prompts) => RestatePromise.race(prompts.map((prompt) => sdk.runAgent(ctx, { prompt })))`,
  ),
  ...scenario(
    'saga',
    `run: async (ctx, [first, undo]) => {
    try {
      await sdk.safeRunAgent(ctx, { prompt: first });
    } catch (error) {
      await sdk.runAgent(ctx, { prompt: undo });
      throw error;
    }
  }`,
  ),
  'team/clerk.role.md': '---\nskills: [manner]\n---\nYou are a clerk.',
  'team/manner/SKILL.md': 'Be brief.',
});
const { models, partner, ran, childOf } = world;

const control = (verb, id) => world.tenant.client(DurableRunService)[`${verb}Run`]({ id });
const statusOf = async (id) => (await world.tenant.ended(id)).status;
const hasBeenAsked = ({ asked }, times = 1) => eventually(() => expect(asked).toHaveLength(times));

describe('a turn', () => {
  test('repeats no finished call after kill -9 of the worker, and books its spend once', async () => {
    const { tenant } = world;
    const [finished, cut] = [partner.route(), partner.heldRoute()];
    const posting = ({ url }) => ({ calls: [['post', { url }]] });
    const scene = models.script(posting(finished), posting(cut), 'Done');
    const id = await tenant.start('helper', ['runAgent', { prompt: scene.prompt }]);
    await eventually(() => expect(cut.received).toHaveLength(1));
    await world.worker.kill();
    cut.release();
    world.worker = await world.addWorker();

    const run = await tenant.ended(id);
    expect([run.output.result, scene.asked.length, finished.received.length]).toEqual([
      'Done',
      3,
      1,
    ]);
    expect(cut.keys()).toEqual([cut.keys()[0], cut.keys()[0]]);
    expect(cut.keys()[0]).not.toBe(finished.keys()[0]);
    expect(run.cost).toMatchObject({ totalUsd: 0.0045, spend: [{ units: { calls: 3 } }] });
  });

  test('outlasts edits of its prompt and skill, and a typo in the settings', async () => {
    const { tenant, office, worker } = world;
    const { prompt, asked } = models.script(
      { calls: [['pay', { url: partner.route().url }]] },
      'Paid',
    );
    const id = await tenant.start('worded', { prompt });
    const request = await office.pending(await childOf(id));
    const settings = readFileSync(join(world.folder, 'penstock.yaml'), 'utf8');
    await worker.deploy({ 'penstock.yaml': 'models: [' });
    await office.answer(request, { action: 'approve' });
    const later = await tenant.start('worded', { prompt });
    await tenant.reaches(await childOf(later), 'QUEUED');

    await worker.deploy({
      ...asking('Second'),
      'team/manner/SKILL.md': 'Be kind.',
      'penstock.yaml': settings,
    });
    for (const each of [id, later]) {
      await office.answer(await office.pending(each), { action: 'approve' });
      expect((await tenant.ended(each)).output).toBe('Paid');
    }
    expect(
      asked.map(({ system, messages }) => `${messages.length} ${system.slice(-6)}`).toSorted(),
    ).toEqual(['1  kind.', '1 brief.', '3 brief.']);
  });

  test('stops with its caller, which can still have an agent compensate', async () => {
    const [first, undo] = [models.script(held('Never')), models.script('Undone')];
    const id = await world.tenant.start('saga', [first.prompt, undo.prompt]);
    await hasBeenAsked(first);
    await control('cancel', id);
    expect(await statusOf(id)).toBe('CANCELLED');
    expect([await statusOf(await childOf(id)), await statusOf(await childOf(id, 1))]).toEqual([
      'CANCELLED',
      'SUCCEEDED',
    ]);
    await eventually(() => expect([first.asked.length, first.abandoned]).toEqual([1, 1]));
  });

  test('ends when its caller is killed or has won a race, and is interrupted if stopped alone', async () => {
    const { tenant } = world;
    const slow = models.script(held('Never'));
    const killed = await tenant.start('helper', ['runAgent', { prompt: slow.prompt }]);
    const interrupted = await tenant.start('helper', ['safeRunAgent', { prompt: slow.prompt }]);
    const raced = await tenant.start('raced', [slow.prompt, models.script('Quick').prompt]);
    const turns = await Promise.all([killed, interrupted].map((id) => childOf(id)));
    await control('kill', killed);
    await control('cancel', turns[1]);

    expect(await statusOf(turns[0])).toBe('KILLED');
    expect((await tenant.ended(interrupted)).output.errorCategory).toBe('agent_interrupted');
    const both = await Promise.all(
      [0, 1].map(async (index) => statusOf(await childOf(raced, index))),
    );
    expect(both.toSorted()).toEqual(['CANCELLED', 'SUCCEEDED']);
  });

  test("runs beside others under RestatePromise.all, within the model's concurrency on all replicas", async () => {
    const second = await world.addWorker();
    const lines = ['a', 'b', 'c', 'd', 'e'].map(held);
    const scenes = lines.map((line) => models.script(line));
    const id = await world.tenant.start(
      'many',
      scenes.map(({ prompt }) => prompt),
    );
    const begun = () => lines.filter((_, index) => scenes[index].asked.length > 0);
    for (const index of lines.keys()) {
      await world.tenant.until(await childOf(id, index), ({ steps }) => steps.length > 0);
    }
    await eventually(() => expect(begun().length).toBeGreaterThan(1));
    expect(begun()).toHaveLength(2);

    for (const line of lines) line.release();
    expect((await world.tenant.ended(id)).output).toEqual(['a', 'b', 'c', 'd', 'e']);
    await second.close();
  });
});

describe('one scenario', () => {
  const plan = (prompt) => ({
    nodes: [
      { id: 'start', type: 'start' },
      {
        id: 'write',
        type: 'agent',
        config: { prompt: `Thank {{who}}. ${prompt}`, saveAs: 'summary' },
      },
      { id: 'check', type: 'approval', config: { title: 'Send it to {{who}}?' } },
    ],
    edges: [
      { from: 'start', to: 'write' },
      { from: 'write', to: 'check' },
    ],
  });
  const planned = (...call) => world.tenant.start('helper', call);
  const waitingBelow = async (id) => {
    const runId = await childOf(id);
    return { runId, request: await world.office.pending(runId) };
  };

  test('with only its description, is carried out by an agent with its tools', async () => {
    const { url, received } = partner.route();
    const { prompt, asked } = models.script({ calls: [['post', { url }]] }, 'Thanked');
    const run = await world.tenant.ended(await world.tenant.publish('Praised', { who: prompt }));
    expect(run).toMatchObject({
      pipelineKey: 'thank',
      output: { result: 'Thanked' },
      summary: 'Thanked',
    });
    expect([received.length, asked[0].messages[0].text]).toEqual([
      1,
      expect.stringContaining('Thank whoever'),
    ]);
    expect((await ran('helper', 'safeRunWorkflow', 'thank', { who: 'us' })).reasons[0]).toContain(
      'has no plan',
    );
  });

  test('is planned until a draft passes the checks, and then runs its plan', async () => {
    const { tenant, worker, folder } = world;
    const writer = models.script('Thank you');
    const faulty = { nodes: [{ id: 'write', type: 'agnt' }] };
    const planner = models.script(
      JSON.stringify(faulty),
      `\`\`\`json\n${JSON.stringify(plan(writer.prompt))}\n\`\`\``,
    );
    await worker.deploy(describing(planner.prompt));
    const args = ['scenario', 'plan', 'thank', '--features', folder];
    const env = { MODEL_KEY: models.key };
    const file = join(folder, 'notes/thank.plan.yaml');

    const { stdout, code } = await runCli(args, { env });
    expect([code, stdout]).toEqual([0, expect.stringContaining('after 2 drafts for $0.0030')]);
    expect(planner.asked[1].messages.at(-1).text).toContain('Did you mean "agent"?');
    expect(parse(readFileSync(file, 'utf8'))).toEqual(plan(writer.prompt));
    expect((await runCli(args, { env })).stderr).toContain('add --force');

    await eventually(async () =>
      expect((await tenant.rest('GET /api/pipelines/thank')).text).toContain('"plan"'),
    );
    const id = await tenant.publish('Praised', { who: 'a customer' });
    await world.office.answer(await world.office.pending(id, 'Send it to a customer?'), {
      action: 'approve',
    });
    const run = await tenant.ended(id);
    expect(run.steps.map(({ type }) => type)).toEqual(['start', 'agent', 'approval']);
    expect([run.trigger, run.output.summary, writer.asked[0].tools]).toEqual([
      'event.Praised',
      'Thank you',
      ['post'],
    ]);
  });

  test('is called from code, and a key joins the earlier run without its input', async () => {
    const { tenant, office } = world;
    const key = { idempotencyKey: 'praise-1' };
    const first = await planned('runWorkflow', 'thank', { who: 'one' }, key);
    const { runId, request } = await waitingBelow(first);
    const second = await planned('runWorkflow', 'thank', { who: 2 }, key);
    await tenant.until(second, ({ steps }) => steps.length > 0);
    await office.answer(request, { action: 'approve' });

    const deliverable = { who: 'one', summary: 'Thank you' };
    const result = {
      status: 'completed',
      runId,
      slug: 'thank',
      resultSummary: 'Thank you',
      deliverable,
    };
    for (const id of [first, second]) expect((await tenant.ended(id)).output).toEqual(result);
    expect((await ran('helper', 'runWorkflow', 'thank', {}, key)).output).toEqual(result);
    expect(await tenant.start('thank', { who: 'three' }, key)).toBe(runId);
  });

  test.each([
    [
      'runWorkflow',
      'deny',
      { status: 'FAILED', reasons: [expect.stringMatching(/of "thank" failed: .*"deny"/)] },
    ],
    [
      'runWorkflow',
      'cancel',
      { status: 'FAILED', reasons: [expect.stringContaining('was cancelled')] },
    ],
    [
      'safeRunWorkflow',
      'deny',
      { output: { status: 'failed', error: expect.stringContaining('"deny"') } },
    ],
    ['safeRunWorkflow', 'cancel', { output: { status: 'cancelled' } }],
  ])('gives %s its outcome after a %s', async (helper, how, outcome) => {
    const id = await planned(helper, 'thank', { who: 'us' });
    const { runId, request } = await waitingBelow(id);
    await (how === 'deny' ? world.office.answer(request, { action: how }) : control(how, runId));
    expect(await world.tenant.ended(id)).toMatchObject(outcome);
  });

  test('is cancelled with its caller, and goes on if that is killed', async () => {
    const ids = [
      await planned('runWorkflow', 'thank', { who: 'us' }),
      await planned('runWorkflow', 'thank', { who: 'us' }),
    ];
    const [cancelled, left] = await Promise.all(ids.map(waitingBelow));
    await Promise.all([control('cancel', ids[0]), control('kill', ids[1])]);
    expect(await Promise.all([...ids, cancelled.runId].map(statusOf))).toEqual([
      'CANCELLED',
      'KILLED',
      'CANCELLED',
    ]);
    await world.office.answer(left.request, { action: 'approve' });
    expect(await statusOf(left.runId)).toBe('SUCCEEDED');
  });

  test('is refused a wrong input, and so are code and what is disabled, while any graph runs', async () => {
    const { tenant } = world;
    const { key } = await tenant.save(chain(nodes.status('Done')));
    expect((await ran('helper', 'runWorkflow', key)).output).toMatchObject({
      status: 'completed',
      slug: key,
    });
    await tenant.rest(`PATCH /api/pipelines/${key}`, { enabled: false });

    const refusals = [
      ['thank', 'input.who'],
      ['many', 'is code'],
      [key, 'is disabled'],
      ['nothing', 'nothing'],
    ];
    for (const [name, reason] of refusals) {
      const run = await ran('helper', 'safeRunWorkflow', name, {});
      expect([run.status, run.reasons[0]]).toEqual(['FAILED', expect.stringContaining(reason)]);
    }
  });
});

test('a step whose calls overlap, as after a timeout, starts one turn', async () => {
  const { tenant, office } = world;
  const runId = await tenant.start('helper', ['awaitApproval', { title: 'Stay?' }]);
  await office.pending(runId);
  const { prompt } = models.script('Done');
  const order = {
    origin: { runId, index: 7 },
    kind: 'turn',
    inputJson: JSON.stringify({ prompt }),
  };
  const calls = Array.from({ length: 5 }, () => tenant.client(HelperService).delegate(order));
  const turns = new Set((await Promise.all(calls)).map((answer) => answer.runId));
  expect(turns.size).toBe(1);
  await tenant.client(DurableRunService).cancelRun({ id: runId });
});
