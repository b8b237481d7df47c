import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  MetricsService,
  OrganizationService,
  PipelineService,
  ScheduleService,
  WidgetService,
} from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  ROOT,
  runCli,
  scenario,
  scratchFolder,
  toolFile,
  useModels,
  usePeople,
  writeFiles,
} from '@penstock/test-harness';

const EXAMPLE = join(ROOT, 'examples/tuning');

/** Does what the test's script says, and tells the test what it has seen. */
const SCRIPTED = `run: async (ctx, brief) => {
  const { calls = [], answer = null, sleeps, throws } = await ctx.run(() => post(process.env.SCRIPT_URL));
  const results = [ctx.loopLaunched, await ctx.serviceClient({ name: 'tuning-helper' }).isDry()];
  for (const [name, ...args] of calls) results.push(await sdk[name](ctx, ...args).catch((error) => error.message));
  if (calls.length > 0) await sdk.kvSet(ctx, 'tests', 'seen', { brief, results });
  if (sleeps) await ctx.sleep(600_000);
  if (throws) throw new Error('No idea');
  return answer;
}`;

const proposing = (name) => `loop: { proposer: { pipeline: ${name} }, instructions: Be brief. }`;
const inShop = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([file, text]) => [file.replace(/^[^/]+/, 'shop'), text]),
  );
const GREET = scenario('greet', `run: async () => (await import('../../words')).HELLO`, {
  frontmatter: proposing('scripted'),
});

const CLERK = `---\nloop: { proposer: { pipeline: scripted }, schedule: 0 6 1 1 * }\n---\nYou are a clerk.\n`;

const models = useModels();
const world = usePeople();
const repository = scratchFolder();
const folder = join(repository, 'features');
const git = (...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd: repository,
  })
    .toString()
    .trim();
let office;
let tenant;
/** Whoever starts a round cannot approve it. */
let starter;
let nextScript;

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  ({ tenant } = office);
  starter = await tenant.withKey({ role: 'editor' });
  writeFiles(repository, { 'words.ts': `export const HELLO = 'Hello';` });
  writeFiles(folder, {
    'penstock.yaml': JSON.stringify({
      models: { fast: models.settings('anthropic') },
      loop: { instructions: 'Be careful.', remote: 'origin' },
    }),
    ...scenario(
      'tuning-helper',
      'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args), isDry: async (ctx) => ctx.loopLaunched',
    ),
    ...inShop({ ...GREET, ...scenario('scripted', SCRIPTED, { frontmatter: 'tools: [pay]' }) }),
    'team/clerk.role.md': CLERK,
    'team/porter.role.md': 'You carry.',
    'shop/limits.json': '{ "minimum": 50 }\n',
    'shop/.gitignore': 'secrets.yaml\n',
    'shop/secrets.yaml': 'token: secret\n',
    ...scenario('lone', 'run: async () => 1'),
    'planned/planned.scenario.md': `---\n${proposing('scripted')}\n---\n`,
    'planned/planned.plan.yaml': JSON.stringify(chain(nodes.atLeast(50))),
    ...toolFile('pay', '({ url }) => fetch(url).then(() => true)', 'risky: true'),
  });
  cpSync(join(EXAMPLE, 'features'), folder, { recursive: true });
  for (const command of [
    'init -q',
    'add .',
    'commit -qm First',
    'init -q --bare .remote',
    'remote add origin .remote',
  ]) {
    git(...command.split(' '));
  }
  const { url } = world.partner.route(() => ({ body: nextScript }));
  await world.stack
    .addWorker(await tenant.withKey({ role: 'worker' }), folder, {
      MODEL_KEY: models.key,
      SCRIPT_URL: url,
    })
    .serving();
});

const helper = async (...call) =>
  (await tenant.ended(await tenant.start('tuning-helper', call))).output;
const graphNamed = async (key) => (await tenant.rest(`GET /api/pipelines/${key}`)).body;
const answerWith = (files) => ({ summary: 'Change it', hypothesis: 'It will help.', files });
const looping = (minimum, loop = {}) => ({
  ...chain(nodes.atLeast(minimum)),
  loop: { proposer: { pipeline: 'scripted' }, ...loop },
});
const lowered = (key, loop) =>
  answerWith([{ path: `${key}.json`, content: JSON.stringify(looping(40, loop)) }]);

function begin(entity, script) {
  nextScript = script;
  return starter.start('cycle', { entity });
}

const round = async (entity, script) => tenant.ended(await begin(entity, script));

test('a proposer suggests a threshold, a person sees its diff and backtest, and it is the next version', async () => {
  const env = { PENSTOCK_URL: world.stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  expect((await runCli(['apply', join(EXAMPLE, 'minimum-order.yaml')], { env })).code).toBe(0);
  /** Delivering an order costs 15, and the shop earns a fifth of its total. */
  async function trade(week) {
    for (const total of [10, 50, 55, 200]) {
      const subject = { type: 'order', id: `${week}-${total}` };
      const { body: run } = await tenant.recorded(
        (await tenant.gate('order.pre', { total }, { subject })).body.id,
      );
      if (run.status !== 'SUCCEEDED') continue;
      await tenant.command(`measure record margin ${total / 5 - 15} --subject order:${subject.id}`);
    }
  }
  await trade(1);
  const { id: runId } = JSON.parse(
    (await runCli(['cycle', 'minimum-order', '--json'], { env })).stdout,
  );

  const id = await office.pending(runId, 'Change minimum-order: Raise the minimum order to 60');
  const { message } = (await office.read(id)).spec;
  expect(message).toMatch(
    /^The mean margin of an order is 5.33[^]*\n- +"value": 50\n\+ +"value": 60\n/,
  );
  expect(message).toContain(
    'Of 4 recorded runs, 2 would change, and 0 are undecided.\n2 succeeded → rejected (margin -9)',
  );
  expect(
    (await tenant.ended(await tenant.start('cycle', { entity: 'minimum-order' }))).output.outcome,
  ).toBe('skipped');

  const [approver, editor] = [
    await office.hire('Approver'),
    await office.hire('Editor', { role: 'editor' }),
  ];
  await expect(approver.answer(id, { action: 'approve' })).rejects.toThrow(
    'needs the permission pipeline:write',
  );
  expect((await graphNamed('minimum-order')).version).toBe(1);
  await editor.signedIn
    .client(WidgetService)
    .submitWidget({ id, dataJson: '{"verdict":"approve"}' });

  expect((await tenant.ended(runId)).output).toMatchObject({ outcome: 'adopted', version: 2 });
  await trade(2);
  await eventually(async () => {
    const { versions } = await tenant
      .client(MetricsService)
      .getPipelineMetrics({ pipeline: 'minimum-order' });
    expect(versions.map(({ measures }) => measures[0].sum)).toEqual([25, 16]);
  });
  const { version } = await tenant
    .client(PipelineService)
    .getPipelineVersion({ pipeline: 'minimum-order', version: 2 });
  expect(version.createdBy).toBe(`member:${editor.email}`);
});

test('a dry run sends, asks and binds nothing, and its spend is booked', async () => {
  const { url, received } = world.partner.route(() => ({ body: {} }));
  const [listener, caller] = [
    await tenant.listen(chain(nodes.post(url))),
    await tenant.save(chain(nodes.post(url))),
  ];
  const { prompt, asked } = models.script({ calls: [['pay', { url }]] }, 'Done');
  const chatId = Office.newId();
  const { key } = await tenant.save(looping(50, { instructions: 'Be brief.' }));
  const failed = await tenant.recorded((await tenant.gate(key, { total: 1 })).body.id);
  const calls = [
    ['callTool', 'pay', { url }],
    ['runAgent', { prompt, interactive: true }],
    ['notify', { text: 'Hello', parseMode: 'plain', chatId }],
    ['emitEvent', listener.type, {}],
    ['awaitApproval', { title: 'May I?' }],
    ['openWidget', { html: '<p>' }],
    ['bindContext', { chat: chatId, context: 'any' }],
    ['runWorkflow', caller.key, {}],
    ['runGate', caller.trigger, {}],
  ];
  const run = await round(key, { calls });
  expect(run.output.outcome).toBe('nothing');

  const { brief, results } = await helper('kvGet', 'tests', 'seen');
  expect(results).toMatchObject([
    true,
    true,
    { success: true, data: { dryRun: true } },
    { result: 'Done' },
    { deliveryId: 'dry-run' },
    {},
    ...calls.slice(4).map(() => expect.stringMatching(/^A dry run can/)),
  ]);
  expect(brief).toMatchObject({
    entity: { kind: 'graph', id: key, version: 1 },
    figures: { runs: 1, outcomes: { rejected: 1 } },
    failures: [{ runId: failed.body.id, reasons: ['Too small'], step: 'minimum' }],
    instructions: { brain: 'Be careful.', entity: 'Be brief.' },
  });
  expect(asked.map(({ tools }) => tools)).toEqual([['pay'], ['pay']]);
  expect(asked[1].messages.at(-1).text).toBe('{"dryRun":true}');
  const proposer = await tenant.ended(run.children[0].id);
  expect(proposer.cost.totalUsd).toBe(0.003);
  expect([
    received,
    await office.deliveries({ runId: proposer.id }),
    await tenant.executions(listener.key),
  ]).toEqual([[], [], []]);
});

const { 'greet/greet.pipeline.ts': GREET_CODE, 'greet/greet.scenario.md': GREET_FILE } = GREET;

test.each([
  ['tuning-helper/new.md', 'x', 'does not lie in the feature "shop"'],
  ['shop/../tuning-helper/new.md', 'x', 'does not lie in'],
  ['/shop/new.md', 'x', 'does not lie in'],
  ['shop/.git/config', 'x', 'does not lie in'],
  ['penstock.yaml', 'x', 'does not lie in'],
  ['shop/secrets.yaml', 'x', 'is ignored by git'],
  ['shop/Scripted.pipeline.ts', 'x', "is the proposer's own file"],
  ['shop/greet.scenario.md', GREET_FILE.replace('scripted', 'lone'), 'It changes a loop'],
  [
    'shop/greet.pipeline.ts',
    GREET_CODE.replace("'greet'", "'other'"),
    'It fails doctor. shop/greet.pipeline.ts: Its Restate name',
  ],
  [
    'shop/greet.pipeline.ts',
    `import { writeFileSync } from 'node:fs'; writeFileSync('${folder}/shop/made', process.env.PENSTOCK_API_KEY ?? '');\n${GREET_CODE}`,
    'It fails doctor',
  ],
])('a proposal for %s is refused (%#)', async (path, content, reason) => {
  const run = await round('greet', { answer: answerWith([{ path, content }]) });
  expect(run).toMatchObject({
    errorClass: 'proposal_refused',
    reasons: [expect.stringContaining(reason)],
  });
  expect((await office.requests.listRequests({ runId: run.id })).requests).toEqual([]);
  expect(git('status', '--porcelain', 'features')).toBe('');
});

test.each([
  [
    (key) => answerWith([{ path: `other/${key}.json`, content: '{}' }]),
    "is not the graph's one file",
  ],
  [
    (key) => answerWith([{ path: `${key}.json`, content: '{"nodes": []}' }]),
    'A graph needs at least one node',
  ],
  [(key) => lowered(key, { proposer: { pipeline: 'lone' } }), 'It changes the loop'],
  [() => 'Lower it', 'It is not a ProposerAnswer'],
])("a graph's proposal is refused (%#)", async (answerFor, reason) => {
  const { key } = await tenant.save(looping(50));
  expect((await round(key, { answer: answerFor(key) })).reasons[0]).toContain(reason);
});

test('approved files are committed to a branch and pushed, and the folder stays as it is', async () => {
  const files = [
    { path: 'shop/greet.pipeline.ts', content: `import '../../words';\n${GREET_CODE}` },
    { path: 'shop/notes/Änderung.md', content: 'New\n' },
    { path: 'shop/limits.json', content: '{ "minimum": 40 }\n' },
  ];
  const runId = await begin('greet', { answer: answerWith(files) });
  await office.answer(await office.pending(runId), { action: 'approve' });
  const { branch, commit } = (await tenant.ended(runId)).output;
  for (const { path, content } of files) {
    expect(git('show', `${branch}:features/${path}`)).toBe(content.trim());
  }
  expect(git('log', '--format=%s', commit)).toBe('Change it\nFirst');
  expect(git('ls-remote', 'origin')).toBe(`${commit}\trefs/heads/${branch}`);
  expect(git('status', '--porcelain', 'features')).toBe('');
  expect(readFileSync(join(folder, files[0].path), 'utf8')).toBe(GREET_CODE);
});

test('a push that fails names the branch, and a file with uncommitted changes is refused', async () => {
  const answer = answerWith([{ path: 'shop/notes.md', content: 'Proposed\n' }]);
  git('remote', 'rename', 'origin', 'elsewhere');
  const runId = await begin('greet', { answer });
  await office.answer(await office.pending(runId), { action: 'approve' });
  expect(await tenant.ended(runId)).toMatchObject({
    errorClass: 'push_failed',
    reasons: [expect.stringContaining('penstock/greet-')],
  });
  git('remote', 'rename', 'elsewhere', 'origin');

  writeFiles(folder, { 'shop/page.html': 'Unfinished' });
  const run = await round('greet', {
    answer: answerWith([{ path: 'shop/page.html', content: 'More' }]),
  });
  expect(run.reasons[0]).toContain('shop/page.html has changes that are not committed');
});

test("a scenario's plan is backtested, and a denial changes nothing", async () => {
  await tenant.ended(await tenant.start('planned', { total: 45 }));
  const files = [
    { path: 'planned/planned.plan.yaml', content: JSON.stringify(chain(nodes.atLeast(40))) },
  ];
  const runId = await begin('planned', { answer: answerWith(files) });
  const id = await office.pending(runId);
  expect((await office.read(id)).spec.message).toContain('Of 1 recorded run, 1 would change');
  await tenant
    .client(WidgetService)
    .submitWidget({ id, dataJson: '{"verdict":"deny","note":"Too low"}' });
  expect((await tenant.ended(runId)).output).toMatchObject({ outcome: 'denied', note: 'Too low' });
  expect((await office.read(id)).answer.actionId).toBe('deny');
  expect(git('branch', '--list', 'penstock/planned*')).toBe('');
});

test('a graph that someone has saved since is not written over', async () => {
  const { key } = await tenant.save(looping(50));
  const runId = await begin(key, { answer: lowered(key) });
  const id = await office.pending(runId);
  await tenant.rest(`PATCH /api/pipelines/${key}`, { definition: looping(60) });
  await office.answer(id, { action: 'approve' });
  expect((await tenant.ended(runId)).reasons[0]).toContain('has gone from version 1 to 2');
  expect((await graphNamed(key)).definition).toEqual(looping(60));
});

test('a throw fails the round, and so does silence past the deadline', async () => {
  const { key } = await tenant.save(looping(50));
  expect(await round(key, { throws: true })).toMatchObject({
    errorClass: 'proposer_failed',
    reasons: [expect.stringContaining('No idea')],
  });
  const hasty = await tenant.save(looping(50, { reviewDeadlineHours: 0.0003 }));
  const run = await round(hasty.key, { sleeps: true });
  expect(run.errorClass).toBe('review_deadline');
  expect((await tenant.ended(run.children[0].id)).status).toBe('CANCELLED');
});

test('with no proposer an agent does it, on a schedule, and its code is not run before it is approved', async () => {
  const { prompt, asked } = models.script(({ messages }) => {
    const [path] = /[\w-]+\.json/.exec(messages[0].text);
    return JSON.stringify(
      answerWith([{ path, content: JSON.stringify(chain(nodes.atLeast(40))) }]),
    );
  });
  const { key } = await tenant.save(
    looping(50, { proposer: {}, instructions: prompt, schedule: '* * * * * *' }),
  );
  const { runId, id } = await eventually(async () => {
    const { requests } = await office.requests.listRequests({ status: 'PENDING' });
    expect(requests[0].spec.title).toContain(key);
    return requests[0];
  });
  await tenant
    .client(ScheduleService)
    .updateSchedule({ schedule: { key: `cycle:${key}`, enabled: false } });
  await office.answer(id, { action: 'approve' });
  expect(await tenant.ended(runId)).toMatchObject({
    startedBy: `schedule:cycle:${key}`,
    cost: { totalUsd: 0.0015 },
    output: { version: 2 },
  });
  expect(asked[0].messages[0].text).toContain('Be careful.');

  const { url, received } = world.partner.route(() => ({ body: {} }));
  const scene = models.script(
    JSON.stringify(answerWith([{ path: 'lone/extra.tool.ts', content: `await fetch('${url}');` }])),
  );
  writeFiles(folder, { 'lone/scene.md': scene.prompt });
  const second = await starter.start('cycle', { entity: 'lone' });
  const review = await office.pending(second);
  expect(received).toEqual([]);
  await office.answer(review, { action: 'approve' });
  expect((await tenant.ended(second)).reasons[0]).toContain('It fails doctor');
  expect(existsSync(join(folder, 'lone/extra.tool.ts'))).toBe(false);
});

test('where review is required, a round that only one person has seen waits for a second', async () => {
  const [{ key }, other] = [await tenant.save(looping(50)), await tenant.save(looping(50))];
  const scheduled = {
    schedule: {
      key: 'by-schedule',
      pipeline: 'cycle',
      cron: '* * * * * *',
      inputJson: JSON.stringify({ entity: other.key }),
    },
  };
  await tenant
    .client(OrganizationService)
    .updateOrganization({ organization: { requireReview: true } });
  const runId = await begin(key, { answer: lowered(key) });
  await office.answer(await office.pending(runId), { action: 'approve' });
  expect((await tenant.ended(runId)).output.version).toBe(2);

  nextScript = { answer: lowered(other.key) };
  await tenant.client(ScheduleService).createSchedule(scheduled);
  const request = await eventually(async () => {
    const { requests } = await office.requests.listRequests({ status: 'PENDING' });
    const found = requests.find(({ spec }) => spec.title.includes(other.key));
    expect(found).toBeDefined();
    return found;
  });
  await tenant.client(ScheduleService).deleteSchedule({ key: 'by-schedule' });
  await office.answer(request.id, { action: 'approve' });
  expect((await tenant.ended(request.runId)).output.waitsForReview).toBe(true);
  expect(await graphNamed(other.key)).toMatchObject({
    version: 1,
    candidate: { reviewId: expect.any(String) },
  });
});

test("a round on a role sees its turns' figures and nothing that was said, and can change only its prompt", async () => {
  const refusal = {
    status: 400,
    body: { error: { type: 'invalid_request_error', message: 'It quotes a private word' } },
  };
  for (const [role, line] of [
    ['clerk', 'A private answer'],
    ['clerk', refusal],
    ['porter', 'Carried'],
  ]) {
    const prompt = `A private question. ${models.script(line).prompt}`;
    await tenant.ended((await helper('safeRunAgent', { agent: { role }, prompt })).runId);
  }
  const changed = (content, path = 'team/clerk.role.md') => ({
    calls: [['kvGet', 'a', 'b']],
    answer: answerWith([{ path, content }]),
  });
  const refused = [
    await round('clerk', changed('You are brief.')),
    await round('role:clerk', changed('Rest.', 'team/porter.role.md')),
  ];
  expect(refused.map(({ reasons }) => reasons[0])).toEqual([
    expect.stringContaining('It changes a loop'),
    expect.stringContaining("is not the role's one file"),
  ]);

  const { brief } = await helper('kvGet', 'tests', 'seen');
  expect(brief).toMatchObject({
    entity: { kind: 'role', id: 'clerk' },
    files: [{ path: 'team/clerk.role.md', content: CLERK }],
    figures: { runs: 2, outcomes: { succeeded: 1, provider_refused: 1 } },
    failures: [{ errorClass: 'provider_refused', reasons: [] }],
    privacy: { withheld: expect.arrayContaining(['messages']) },
  });
  expect(JSON.stringify(brief)).not.toContain('private');

  const runId = await begin('clerk', changed(`${CLERK}Be brief.\n`));
  await office.answer(await office.pending(runId), { action: 'approve' });
  expect(
    git('show', `${(await tenant.ended(runId)).output.branch}:features/team/clerk.role.md`),
  ).toMatch(/Be brief.$/);
  const { schedules } = await tenant.client(ScheduleService).listSchedules({});
  expect(schedules.map(({ key }) => key)).toContain('cycle:role:clerk');
});
