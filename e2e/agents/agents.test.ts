import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { AuditService, DurableRunService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  ROOT,
  scenario,
  Tenant,
  toolFile,
} from '@penstock/test-harness';
import { held, helperScenario, useAgents } from './world';

const SPEAKER_CHAT = '7001';

// `npm run test:replay` runs this file again, with a replay at every step.
const world = useAgents(
  {
    ...helperScenario('bare'),
    ...helperScenario('thrifty', 'tools: [whoami]\nagent: { maxCostUsd: 0.004 }'),
    ...helperScenario('hasty', 'tools: [whoami]'),
    ...helperScenario(
      'granted',
      `tools: [post, pay, whoami, broken, strict, crm_*, run_*, scenario_start, notification_send, file_send,
        audit_list, doctor_check, schedule_overview]`,
    ),
    ...toolFile('whoami', '(_, { auth }) => auth'),
    ...toolFile('broken', `() => { throw new Error('Out of order'); }`),
    ...toolFile('strict', '({ id }) => id', 'input: z.object({ id: z.string() })'),
    ...scenario(
      'inside',
      `run: (ctx, { prompt }) => ctx.run('own', async () => [
        (await sdk.runtime().agents.run({ prompt })).result,
        (await sdk.runtime().tools.call('whoami')).data.scenarioId,
      ])`,
      { frontmatter: 'tools: [whoami]' },
    ),
    ...scenario(
      'twice',
      `run: async (ctx, [prompt]) => {
        const agent = { name: 'helper', ephemeral: true };
        await sdk.runAgent(ctx, { agent, prompt });
        return (await sdk.runAgent(ctx, { agent, prompt: 'Again' })).result;
      }`,
    ),
    'team/clerk.role.md': `---\nmodelRef: local\nskills: [brevity]\nsurface: { kind: telegram, chatId: ${SPEAKER_CHAT} }\n---\nYou are a clerk.`,
    'team/brevity/SKILL.md': 'Be brief.',
    'team/verse/SKILL.md': '---\nname: rhyme\n---\nAnswer in rhyme.',
  },
  { permissions: ['run:execute', 'pipeline:read'] },
);
const { models, partner, ran } = world;

const ask = (options, helper = 'runAgent', name = 'bare') => ran(name, helper, options);
const safely = async (options, name) => (await ask(options, 'safeRunAgent', name)).output;
const called = async (...call) => (await ran('granted', 'callTool', ...call)).output;
const calling = (name, args = {}) => ({ calls: [[name, args]] });
const lastSaid = ({ asked }) => asked.at(-1).messages.at(-1).text;

describe('output', () => {
  test.concurrent.each(['fast', 'older', 'local'])(
    'of %s gets one correction that names the field',
    async (modelRef) => {
      const note = 'Use `a`, or ```b```';
      const scene = models.script('{"stars": 9}', JSON.stringify({ stars: 5, note }));
      const { output } = await ask({
        agent: { modelRef },
        prompt: scene.prompt,
        outputSchema: 'rated',
      });
      expect(output).toMatchObject({
        status: 'completed',
        structuredOutput: { stars: 5, note },
        costUsd: 0.003,
      });
      expect(lastSaid(scene)).toContain('output.stars: This must be at most 5.');
      expect(scene.asked[0].schema.properties.stars).toEqual({
        type: 'integer',
        description: 'At least 1. At most 5.',
      });
    },
  );

  test.concurrent.each([
    [undefined, 2],
    [0, 1],
    [2, 3],
  ])(
    'that stays wrong, with %s corrections, is terminal after %i calls',
    async (outputCorrections, calls) => {
      const { prompt, asked } = models.script('{"stars": 9}');
      const run = await ask({ prompt, outputSchema: 'rated', outputCorrections });
      expect(run).toMatchObject({ status: 'FAILED', errorClass: 'agent_invalid_output' });
      expect(run.reasons[0]).toContain('output.stars');
      expect(asked).toHaveLength(calls);
    },
  );

  test.concurrent('is refined only at the end, and safeRunAgent gives that as data', async () => {
    const { prompt, asked } = models.script('{"stars": 3}');
    expect(await safely({ prompt, outputSchema: 'even' })).toMatchObject({
      status: 'completed',
      outputError: 'The output does not fit. stars: Must be even',
    });
    expect(asked).toHaveLength(1);
  });

  test.concurrent('that is empty is corrected', async () => {
    const { prompt } = models.script('', '{"stars": 1}');
    expect((await safely({ prompt, outputSchema: 'rated' })).structuredOutput).toEqual({
      stars: 1,
    });
  });
});

describe('failure', () => {
  const busy = { status: 429, headers: { 'retry-after': '0.05' } };

  test.concurrent.each(['fast', 'local'])(
    'a 429 of %s is retried, and shows as an attempt',
    async (modelRef) => {
      const { prompt } = models.script(busy, busy, 'Yes');
      const { output, cost } = await ask({ agent: { modelRef }, prompt });
      expect([output.result, cost.totalUsd]).toEqual(['Yes', 0.0015]);
      const [{ attempts }] = (await world.tenant.ended(output.runId)).steps;
      expect(attempts.map(({ error }) => error?.includes('answered 429') ?? null)).toEqual([
        true,
        true,
        null,
      ]);
    },
  );

  test.concurrent.each([
    ['provider_rate_limit', 'impatient', busy, 2],
    ['provider_unavailable', 'impatient', { ...busy, status: 529 }, 2],
    ['provider_refused', 'fast', { status: 400 }, 1],
    ['agent_truncated', 'local', { text: 'Half of', stop: 'length' }, 1],
    ['agent_refusal', 'fast', { stop: 'refusal' }, 1],
  ])('%s is an outcome of safeRunAgent', async (errorCategory, modelRef, line, calls) => {
    const { prompt, asked } = models.script(line);
    expect(await safely({ agent: { modelRef }, prompt })).toMatchObject({
      status: 'failed',
      errorCategory,
    });
    expect(asked).toHaveLength(calls);
  });

  test.concurrent('a bad key is tried once, and is in no error', async () => {
    const run = await ask({ agent: { modelRef: 'locked' }, prompt: 'Hello' });
    expect(run).toMatchObject({ status: 'FAILED', errorClass: 'provider_auth' });
    const turn = await world.tenant.ended(run.children[0].id);
    expect(turn.steps[0].attempts).toHaveLength(1);
    expect(JSON.stringify([run, turn])).toMatch(/answered 401.*\[redacted]/);
    expect(JSON.stringify([run, turn])).not.toContain('a-wrong-secret');
  });

  test.concurrent.each([
    [{ agent: { modelRef: 'fst' } }, 'Unknown model "fst". Did you mean "fast"?'],
    [{ agent: { role: 'clark' } }, 'Unknown role "clark"'],
    [{ skills: ['cooking'] }, 'Unknown skill "cooking"'],
    [{ agent: { modelRef: 'keyless' } }, 'environment variable NO_KEY'],
    [{ agent: { createdBy: 'someone' } }, "An agent's creator is its run"],
    [{ prompt: ' ' }, 'prompt: This cannot be empty'],
    [{ skils: [] }, 'skils'],
  ])('bad configuration throws, even from safeRunAgent: %j', async (options, reason) => {
    const run = await ask({ prompt: 'Hello', ...options }, 'safeRunAgent');
    expect([run.status, run.reasons[0]]).toEqual(['FAILED', expect.stringContaining(reason)]);
  });

  test.concurrent.each([
    ['agent_step_limit', 'granted', { maxSteps: 3 }],
    ['agent_cost_limit', 'thrifty', {}],
  ])('%s stops an agent that loops', async (errorCategory, name, options) => {
    const { prompt, asked } = models.script(calling('whoami'));
    const run = await ask({ prompt, ...options }, 'safeRunAgent', name);
    expect(run.output).toMatchObject({ status: 'failed', errorCategory });
    expect([asked.length, run.cost.totalUsd]).toEqual([3, 0.0045]);
  });

  test.concurrent('a chain moves on after a failure, an outputError and a null', async () => {
    const { prompt } = models.script('{"stars": 0}', '{"stars": 1}', '{"stars": 4}');
    const options = { prompt, outputSchema: 'rated', outputCorrections: 0 };
    const links = ['locked', 'local', { modelRef: 'older' }, 'fast'];
    const { output } = await ask({ ...options, chain: links }, 'runAgentWithFallback');
    expect(output).toMatchObject({ value: 4, modelRef: 'fast' });
    expect(output.failures.map(({ errorCategory }) => errorCategory)).toEqual([
      'provider_auth',
      'agent_invalid_output',
      'agent_invalid_output',
    ]);
    const exhausted = await ask({ ...options, chain: ['locked'] }, 'runAgentWithFallback');
    expect(exhausted.reasons[0]).toMatch(/^No model of the chain.*locked \(provider_auth\)/);
  });
});

describe('an agent', () => {
  test.concurrent(
    'keeps its conversation and role until it is recreated, and skills replace its own',
    async () => {
      const { prompt, asked } = models.script('One', 'Two', 'Three');
      await ask({ agent: { name: 'desk/1', role: 'clerk' }, prompt });
      await ask({ agent: { name: 'desk/1' }, prompt: 'More', skills: ['rhyme'] });
      await ask({ agent: { name: 'desk/1', recreate: true }, prompt });
      expect(asked.map(({ model, system, messages }) => [model, system, messages.length])).toEqual([
        ['local-model', 'You are a clerk.\n\n# Skill: brevity\n\nBe brief.', 1],
        ['local-model', 'You are a clerk.\n\n# Skill: rhyme\n\nAnswer in rhyme.', 3],
        ['claude-haiku-4-5', '', 1],
      ]);
    },
  );

  test.concurrent(
    'on a model that signs its thoughts goes on after its skills change',
    async () => {
      const { prompt } = models.script('One', 'Two');
      const agent = { name: 'thoughtful', role: 'clerk', modelRef: 'thinker' };
      await ask({ agent, prompt });
      expect((await ask({ agent, prompt: 'More', skills: ['rhyme'] })).output.result).toBe('Two');
    },
  );

  test.concurrent('takes one turn at a time', async () => {
    const first = held('One');
    const { prompt, asked } = models.script(first, 'Two');
    const start = () =>
      world.tenant.start('bare', ['runAgent', { agent: { name: 'single' }, prompt }]);
    const ids = [await start()];
    await eventually(() => expect(asked).toHaveLength(1));
    ids.push(await start());
    await world.tenant.reaches(await world.childOf(ids[1]), 'RUNNING');
    first.release();
    await Promise.all(ids.map((id) => world.tenant.ended(id)));
    expect(asked[1].messages.map(({ text }) => text)).toEqual([prompt, 'One', prompt]);
  });

  test.concurrent('that is ephemeral lasts as long as its run', async () => {
    const { prompt, asked } = models.script('Yes');
    await ran('twice', prompt);
    await ran('twice', prompt);
    expect(asked.map(({ messages }) => messages.length)).toEqual([1, 3, 1, 3]);
  });

  test.concurrent('asks a person only if it is interactive', async () => {
    const question = calling('ask_person', { question: 'Which colour?', options: ['Red', 'Blue'] });
    const scene = models.script(question, 'Done', question, 'Done');
    const id = await world.tenant.start('bare', [
      'runAgent',
      { prompt: scene.prompt, interactive: true },
    ]);
    await world.office.answer(
      await world.office.pending(await world.childOf(id), 'Which colour?'),
      { text: 'Blue' },
    );
    await world.tenant.ended(id);
    expect(lastSaid(scene)).toBe('Blue');
    await ask({ prompt: scene.prompt });
    expect(lastSaid(scene)).toContain('no grant for the tool "ask_person"');
  });

  test.concurrent("is reached from within an author's own step", async () => {
    const { prompt } = models.script('Inside');
    const run = await world.tenant.ended(await world.tenant.start('inside', { prompt }));
    expect([run.output, run.cost.totalUsd]).toEqual([['Inside', 'inside'], 0.0015]);
  });

  test.concurrent('cannot be started by a user, and is in no list of pipelines', async () => {
    const forged = { handler: 'tool', targetKey: 'a' };
    await expect(world.tenant.start('agent', {}, forged)).rejects.toThrow('Only other pipelines');
    expect((await world.tenant.rest('GET /api/pipelines')).text).not.toContain('"agent"');
  });
});

describe('the agent node', () => {
  const outputSchema = {
    type: 'object',
    properties: { stars: { type: 'integer', maximum: 5 } },
    required: ['stars'],
  };
  const node = (config) => ({
    id: 'rate',
    type: 'agent',
    config: { prompt: '{{prompt}}', saveAs: 'rating', ...config },
  });

  test.concurrent('saves its output, books its cost on the graph, and has no tools', async () => {
    const { prompt, asked } = models.script('{"stars": 6}', '{"stars": 2}');
    const run = await world.tenant.runDurably(chain(node({ outputSchema })), { prompt });
    expect([run.output.rating, run.cost.totalUsd, asked[0].tools]).toEqual([
      { stars: 2 },
      0.003,
      [],
    ]);
  });

  test.concurrent(
    'fails its step for an output that does not fit, and saves text without a schema',
    async () => {
      const { prompt } = models.script('Plain');
      const failed = await world.tenant.runDurably(chain(node({ outputSchema })), { prompt });
      expect(failed).toMatchObject({ status: 'FAILED', errorClass: 'agent_invalid_output' });
      expect((await world.tenant.runDurably(chain(node({})), { prompt })).output.rating).toBe(
        'Plain',
      );
    },
  );

  test.concurrent('needs no more of a features folder than its models', async () => {
    const { stack } = world;
    const tenant = await Tenant.create(stack);
    const settings = JSON.stringify({ models: { fast: models.settings('anthropic') } });
    const folder = stack.features({ 'penstock.yaml': settings });
    const worker = await stack.addWorker(tenant, folder, { MODEL_KEY: models.key }).serving();
    const { prompt } = models.script('Plain');
    expect((await tenant.runDurably(chain(node({})), { prompt })).output.rating).toBe('Plain');
    await worker.close();
  });

  test.concurrent('is refused by a gate, and mocked in a test', async () => {
    const { key, trigger } = await world.tenant.save(chain(node({ outputSchema })));
    expect((await world.tenant.gate(trigger, {})).text).toContain('durable');
    const mocks = { rate: { status: 200, body: { stars: 1 } } };
    const { body } = await world.tenant.rest(`POST /api/pipelines/${key}/test`, {
      input: { prompt: 'Hi' },
      mocks,
    });
    expect(body.output.rating).toEqual({ stars: 1 });
  });
});

describe('the gateway', () => {
  test.concurrent.each([
    ['not_granted', ['whoami', {}, { scenarioId: 'bare' }]],
    ['not_granted', ['whoami', {}, { scenarioId: 'bare', role: 'clerk' }]],
    ['unknown_tool', ['run_lost']],
    ['invalid_input', ['strict', { id: 1 }]],
    ['invalid_input', ['notification_send', { text: 'Hello', chatId: 1 }]],
    ['tool_failed', ['broken']],
  ])('gives %s as a result', async (errorCategory, call) => {
    expect(await called(...call)).toEqual({
      success: false,
      errorCategory,
      error: expect.any(String),
    });
  });

  test.concurrent('shows a tool its run and role, and an unknown role is terminal', async () => {
    const run = await ran('granted', 'callTool', 'whoami', {}, { role: 'clerk' });
    expect(run.output.data).toEqual({
      runRef: {
        runKind: 'pipeline',
        runId: run.id,
        definitionHash: expect.stringMatching(/^[\da-f]{64}$/),
      },
      scenarioId: 'granted',
      role: 'clerk',
    });
    expect(
      (await ran('granted', 'callTool', 'whoami', {}, { role: 'nobody' })).reasons[0],
    ).toContain('Unknown role');
  });

  test.concurrent(
    'refuses an agent what its scenario or its auth leaves out, and garbled arguments',
    async () => {
      const { url, received } = partner.route();
      const calls = [
        ['post', { url }],
        ['whoami', '{"cut'],
        ['whoami', '{"id": 9007199254740993123}'],
      ];
      const { prompt, asked } = models.script({ calls }, 'Done');
      const auth = { capabilities: ['whoami', 'run:read'] };
      await ask({ agent: { modelRef: 'local' }, prompt, auth }, 'runAgent', 'granted');
      expect(asked[0].tools).toEqual(['run_list', 'run_get', 'whoami']);
      expect(asked[1].messages.slice(-3).map(({ text }) => text)).toEqual([
        expect.stringContaining('auth leaves out the tool "post"'),
        expect.stringContaining('must be one JSON object'),
        expect.stringContaining('id has too many digits'),
      ]);
      expect(received).toEqual([]);
    },
  );

  test.concurrent('limits how often a scenario calls a tool', async () => {
    const calls = Array.from({ length: 13 }, () => ['whoami', {}]);
    const { prompt, asked } = models.script({ calls }, 'Done');
    await ask({ prompt }, 'runAgent', 'hasty');
    const results = asked[1].messages
      .slice(-13)
      .map(({ text }) => text.includes('in the last minute'));
    expect(results).toEqual([...Array(12).fill(false), true]);
  });

  test.concurrent.each([
    [{ action: 'approve' }, 1, '{"ok":true}'],
    [
      { action: 'deny', note: 'Too much' },
      0,
      'The call failed. A person has denied the call: Too much',
    ],
  ])('has a risky tool wait for a person: %j', async (reply, calls, result) => {
    const { url, received } = partner.route();
    const scene = models.script(calling('pay', { url }), 'Done');
    const id = await world.tenant.start('granted', ['runAgent', { prompt: scene.prompt }]);
    const request = await world.office.pending(await world.childOf(id), 'May granted call pay?');
    expect((await world.office.read(request)).spec.message).toContain(url);
    expect(received).toHaveLength(0);
    await world.office.answer(request, reply);
    await world.tenant.ended(id);
    expect([received.length, lastSaid(scene)]).toEqual([calls, result]);
  });

  test.concurrent(
    "calls a real MCP server, which gets no secret of the worker's and is started again",
    async () => {
      const found = { success: true, data: 'Northwind is in north, and the key is undefined' };
      expect(await called('crm_find', { name: 'Northwind' })).toEqual(found);
      expect(await called('crm_find', {})).toMatchObject({
        errorCategory: 'invalid_input',
        error: expect.stringContaining('name'),
      });
      expect((await called('crm_crash')).errorCategory).toBe('tool_failed');
      expect(await called('crm_find', { name: 'Northwind' })).toEqual(found);

      const id = await world.tenant.start('granted', ['callTool', 'crm_erase']);
      await world.office.answer(await world.office.pending(await world.childOf(id)), {
        action: 'approve',
      });
      expect((await world.tenant.ended(id)).output.data).toBe('Erased');
    },
  );
});

describe('the built-in tools', () => {
  test("start, read and control runs in the run's name, within the worker's key", async () => {
    const { tenant } = world;
    const { key: scenarioId } = await tenant.save(chain(nodes.wait(600_000)));
    const first = await ran('granted', 'callTool', 'scenario_start', {
      scenarioId,
      idempotencyKey: 'once',
    });
    const { runId, existing } = first.output.data;
    expect(existing).toBe(false);
    expect(
      (await called('scenario_start', { scenarioId, idempotencyKey: 'once' })).data,
    ).toMatchObject({ runId, existing: true });
    expect((await called('run_get', { runId })).data).toMatchObject({
      startedBy: `run:${first.id}`,
      depth: 1,
    });
    expect((await called('run_list', { pipeline: scenarioId })).data.runs).toMatchObject([
      { runId },
    ]);

    expect((await called('run_pause', { runId })).data.status).toBe('PAUSED');
    expect((await called('run_resume', { runId })).data.status).toBe('RUNNING');
    const cancelling = await ran('granted', 'callTool', 'run_cancel', { runId });
    await eventually(async () => {
      const { entries } = await tenant
        .client(AuditService)
        .listAuditEntries({ action: 'run.cancelled', target: runId });
      expect(entries).toMatchObject([{ actor: `run:${cancelling.id}` }]);
    });
    expect((await called('audit_list')).error).toContain(
      "The worker's key needs the permission org:admin",
    );
    expect((await called('doctor_check')).data).toEqual({ ok: true, problems: [] });
    expect((await called('schedule_overview')).data).toEqual({ schedules: [], braked: false });
  });

  test('lend a run no change but those to runs', async () => {
    const { tenant } = world;
    const headers = { 'penstock-on-behalf': await tenant.start('bare', ['kvGet', 'a', 'b']) };
    const graph = { key: 'disguised', trigger: 'disguised', definition: chain(nodes.wait(1)) };
    const { body } = await tenant.rest('POST /api/pipelines', graph, headers);
    await eventually(async () => {
      const { entries } = await tenant.client(AuditService).listAuditEntries({ target: body.id });
      expect(entries).toMatchObject([{ actor: `key:${tenant.keyId}` }]);
    });
  });

  test("send a message to the role's surface, and a file by each channel", async () => {
    const { telegram, slack, mail } = world;
    await called('notification_send', { text: '<b>Hello</b>' }, { role: 'clerk' });
    const bytes = Buffer.from([0, 255, 13, 10, 200]);
    const file = { filename: 'März 1.bin', content: bytes.toString('base64'), encoding: 'base64' };
    const chatId = Office.newId();
    const surfaces = [
      { kind: 'telegram', chatId },
      { kind: 'slack', channel: 'U1' },
      { kind: 'email', to: 'files@example.com' },
    ];
    await Promise.all(surfaces.map((surface) => called('file_send', { ...file, surface })));
    await world.office.drained();

    expect(telegram.in(SPEAKER_CHAT)).toMatchObject([{ text: '<b>Hello</b>' }]);
    expect(telegram.documents).toEqual([{ chatId, name: 'März 1.bin', bytes }]);
    expect(slack.files).toEqual([{ channel: 'D1', name: 'März 1.bin', length: 5, bytes }]);
    expect(mail.to('files@example.com')[0].attachments).toMatchObject([
      { filename: 'März 1.bin', content: bytes },
    ]);
  });

  test('ask a person before an agent writes to a place of its own choosing', async () => {
    const surface = { kind: 'email', to: 'stranger@example.com' };
    const { prompt } = models.script(
      calling('notification_send', { text: 'Secrets', surface }),
      'Done',
    );
    const id = await world.tenant.start('granted', ['runAgent', { prompt }]);
    const request = await world.office.pending(await world.childOf(id));
    await world.tenant.client(DurableRunService).cancelRun({ id });
    await eventually(async () => expect((await world.office.read(request)).closedAt).toBeDefined());
    expect(world.mail.to('stranger@example.com')).toEqual([]);
  });

  test("are driven by an MCP client through penstock mcp, within its key's permissions", async () => {
    const { tenant, stack } = world;
    const { apiKey } = await tenant.withKey({ role: 'caller' });
    const { key: scenarioId } = await tenant.save(chain(nodes.wait(600_000)));
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [join(ROOT, 'dist/penstock.js'), 'mcp'],
        env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: apiKey },
      }),
    );
    try {
      const call = (name, args) => client.callTool({ name, arguments: args });
      const { tools } = await client.listTools();
      const manual = readFileSync(join(ROOT, 'docs/reference/agents/tools.md'), 'utf8');
      expect(tools.filter(({ name }) => !manual.includes(`\`${name}\``))).toEqual([]);
      const { runId } = (await call('scenario_start', { scenarioId })).structuredContent;
      expect(await call('run_kill', { runId })).toMatchObject({
        isError: true,
        content: [{ text: 'This needs the permission run:kill.' }],
      });
      expect((await call('notification_send', { text: 'Hello' })).isError).toBe(true);
      for (const [name, args, reason] of [
        ['scenario_start', { scenarioId, input: { id: 2 ** 63 } }, 'id has too many digits'],
        ['scenario_start', { scenarioId, inputs: {} }, 'inputs'],
        ['context_bind', { chat: -100, context: 'ticket', entity: 7 }, 'permission notify:send'],
      ]) {
        expect(await call(name, args)).toMatchObject({
          isError: true,
          content: [{ text: expect.stringContaining(reason) }],
        });
      }
      expect((await call('run_cancel', { runId })).structuredContent.status).toBe('CANCELLED');
    } finally {
      await client.close();
    }
  });
});
