import { Code } from '@connectrpc/connect';
import {
  ApiError,
  AuditService,
  ConfigurationService,
  PipelineService,
  ScheduleService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { chain, eventually, nodes, scenario, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const graph = (key, more = {}) => ({
  key,
  trigger: key,
  definition: chain(nodes.set('by', key)),
  ...more,
});
const schedule = { kind: 'schedule', key: 'leap', pipeline: 'a', cron: '0  0 29 2 *' };
const webhook = { kind: 'webhook', key: 'erp', scheme: 'token' };
const connection = { kind: 'connection', name: 'erp', baseUrl: 'https://erp.example' };
const variables = { kind: 'variables', values: { A: '1' } };
const ALL = [schedule, webhook, connection, variables, graph('a')];

function apply(contents, options = {}, caller = tenant) {
  const files = contents.map((content, index) => ({
    path: `${index}.yaml`,
    contentJson: JSON.stringify(content),
  }));
  return caller.client(ConfigurationService).applyConfiguration({ files, ...options });
}

const actionsOf = ({ changes }) =>
  changes.map(({ action, resource }) => `${action} ${resource.kind} ${resource.name}`);

const exported = async (caller = tenant) =>
  (await caller.client(ConfigurationService).exportConfiguration({})).resources;

const ranAt = async (trigger) => (await tenant.gate(trigger, {})).body.output.by;

/** Oldest first. A change of its own marks the end, so that none can still be on its way. */
async function audited() {
  await tenant.client(VariableService).setVariable({ name: 'END', value: '' });
  return eventually(async () => {
    const { entries } = await tenant.client(AuditService).listAuditEntries({});
    expect(entries[0].target).toBe('END');
    const own = entries.slice(1).filter(({ actor }) => actor !== 'operator');
    return own.map(({ action }) => action).toReversed();
  });
}

test('a second apply changes nothing: no version, no revision and no audit entry', async () => {
  await apply(ALL);
  const state = async () => [
    await stack.sql('select max(revision) from registry.changes where topic like $1', [
      `%${tenant.organization.id}%`,
    ]),
    await tenant.client(PipelineService).listPipelines({}),
  ];
  const before = await state();
  const spelt = { ...schedule, timezone: 'UTC', input: {}, enabled: true };
  expect(await apply(ALL.with(0, spelt), { prune: true })).toMatchObject({
    changes: [],
    unchanged: 5,
  });
  expect(await state()).toEqual(before);
  expect(await audited()).toEqual([
    'variable.set',
    'connection.created',
    'pipeline.created',
    'webhook.created',
    'schedule.created',
  ]);
});

test('a dry run makes every check and keeps nothing', async () => {
  const { changes } = await apply(ALL, { dryRun: true });
  expect(changes.map(({ action, url, secret }) => action + url + secret)).toEqual(
    ALL.map(() => 'create'),
  );
  await expect(apply([schedule], { dryRun: true })).rejects.toThrow(
    '0.yaml: pipeline: There is no',
  );
  expect(await exported()).toEqual([]);
  expect(await audited()).toEqual([]);
});

test.each([
  [{ ...schedule, kind: 'shedule' }, 'kind: Unknown kind "shedule". Did you mean "schedule"?'],
  [{ ...schedule, kind: undefined }, 'kind: A file has'],
  [{ ...schedule, timzone: 'UTC' }, 'timzone: Unknown key "timzone". Did you mean "timezone"?'],
  [{ ...schedule, cron: 'daily' }, 'cron: A cron expression'],
  [{ ...schedule, input: [] }, 'input: The input must be a JSON object'],
  [{ ...schedule, pipeline: 'none' }, 'pipeline: There is no pipeline'],
  [graph('a'), 'key: The graph "a" is also in 0.yaml'],
  [graph('b', { enabeld: false }), 'enabeld: Unknown key'],
  [graph('b', { definition: chain({ id: 'a', type: 'iff' }) }), 'definition.nodes[0].type: '],
  [chain(nodes.atLeast(1)), 'This is a bare definition'],
  [[graph('b')], 'A file must hold one object'],
  [{ ...webhook, secret: 'hunter2' }, 'secret: A secret does not belong in a file'],
  [{ ...webhook, eventTypeField: 'type' }, 'eventTypePrefix: '],
  [
    { ...connection, auth: { secret: 'NONE', bearer: {} } },
    'auth.secret: There is no secret "NONE"',
  ],
  [{ ...connection, auth: { secret: 'A', bearer: {}, basic: {} } }, 'auth: Give exactly one'],
  [{ ...connection, baseUrl: 'https://{{vars.A}}' }, 'baseUrl: Only graphs read variables'],
  [{ kind: 'variables', values: { B: 1.1 } }, 'values.B: This must be text. Put it in quotes'],
  [{ kind: 'variables', values: { B: '\0' } }, 'values.B: This cannot hold a NUL'],
  [variables, 'values.A: The variable "A" is also in 1.yaml'],
])('%j changes nothing, and is refused with its file and field', async (bad, fault) => {
  await expect(apply([graph('a'), variables, bad])).rejects.toMatchObject({
    code: Code.InvalidArgument,
    message: expect.stringContaining(`2.yaml: ${fault}`),
  });
  expect(await exported()).toEqual([]);
});

test('the faults of several files are named together', async () => {
  const error = await apply([graph('A'), graph('b'), { ...webhook, scheme: 'x' }]).catch(
    (it) => it,
  );
  expect(ApiError.received(error).violations.map(({ path }) => path)).toEqual([
    '0.yaml: key',
    '2.yaml: scheme',
  ]);
});

test('graphs can call each other and swap triggers, and only a new meaning is a new version', async () => {
  const calling = (key, other) => graph(key, { definition: chain(nodes.child(other)) });
  await apply([graph('a'), graph('b'), calling('c', 'd'), calling('d', 'c')]);
  expect(await ranAt('a')).toBe('a');
  const swap = [graph('a', { trigger: 'b' }), graph('b', { trigger: 'a' }), graph('c')];
  expect((await apply(swap)).warnings).toEqual([]);
  await eventually(async () => expect([await ranAt('a'), await ranAt('b')]).toEqual(['b', 'a']));
  const { pipelines } = await tenant.client(PipelineService).listPipelines({});
  expect(pipelines.map(({ version }) => version)).toEqual([1, 1, 2, 1]);
});

test('a graph that is shadowed, or reads a variable that is not set, is warned of', async () => {
  const definition = chain(nodes.status('{{vars.A}} {{vars.B}}'));
  const { warnings } = await apply([
    graph('a'),
    graph('b', { trigger: 'a', definition }),
    variables,
  ]);
  expect(warnings.filter((each) => each.startsWith('1.yaml'))).toEqual([
    expect.stringContaining('Only "a" runs'),
    '1.yaml: This reads {{vars.B}}, which is not set.',
  ]);
});

test('pruning disables, and a file that comes back enables, with the same URL and secret', async () => {
  const { url, secret } = (await apply(ALL)).changes.find((each) => each.url);
  const headers = { authorization: `Bearer ${secret}` };
  const answers = (status) =>
    eventually(async () =>
      expect((await fetch(url, { method: 'POST', headers })).status).toBe(status),
    );
  await answers(202);
  expect(actionsOf(await apply([graph('b')]))).toEqual(['create graph b']);

  const pruned = await apply([graph('b')], { prune: true });
  expect(actionsOf(pruned)).toEqual(['prune graph a', 'prune webhook erp', 'prune schedule leap']);
  expect(pruned.kept.map(({ kind }) => kind)).toEqual(['variable', 'connection']);
  await answers(404);
  expect(await ranAt('a')).toBeUndefined();
  const leap = await tenant.client(ScheduleService).getSchedule({ key: 'leap' });
  expect(leap.schedule.enabled).toBe(false);
  expect((await apply([graph('b')], { prune: true })).changes).toEqual([]);

  await tenant.rest('PATCH /api/pipelines/b', { enabled: false });
  const back = await apply([...ALL.with(1, { ...webhook, eventType: 'Paid' }), graph('b')]);
  expect(back.changes.map((each) => each.action + each.secret)).toEqual(Array(4).fill('update'));
  await answers(202);
  expect([await ranAt('a'), await ranAt('b')]).toEqual(['a', 'b']);

  await tenant.client(WebhookService).updateWebhook({ webhook: { key: 'erp', enabled: false } });
  await answers(404);
  await expect(apply([{ ...webhook, scheme: 'github' }])).rejects.toThrow('0.yaml: scheme: ');
  await expect(apply([], { prune: true })).rejects.toThrow('would disable everything');
});

test('code pipelines and their schedules are left alone', async () => {
  const frontmatter = "schedule: '0 0 29 2 *'";
  const features = stack.features(scenario('report', 'run: async () => 1', { frontmatter }));
  await stack.addWorker(tenant, features).serving();
  const schedules = tenant.client(ScheduleService);
  await eventually(() => schedules.getSchedule({ key: 'scenario:report' }));
  const { kind: _, ...byHand } = { ...schedule, pipeline: 'report' };
  await schedules.createSchedule({ schedule: byHand });

  const answer = await apply([graph('a')], { prune: true });
  expect([actionsOf(answer), answer.kept]).toMatchObject([['create graph a'], [{ name: 'leap' }]]);
  expect((await exported()).map((each) => [each.resource.name, each.runsCode])).toEqual([
    ['a', false],
    ['leap', true],
  ]);
  await expect(apply([graph('report')])).rejects.toThrow("is a code pipeline's name");
});

test('a key needs secret:write only to change a connection', async () => {
  const editor = await tenant.withKey({ role: 'editor' });
  await expect(apply(ALL, {}, editor)).rejects.toMatchObject({
    code: Code.PermissionDenied,
    message: expect.stringMatching(/2\.yaml: .* secret:write/),
  });
  expect(await exported()).toEqual([]);
  await apply([connection]);
  expect((await apply(ALL, {}, editor)).changes).toHaveLength(4);

  const blind = await tenant.withKey({ permissions: ['pipeline:write'] });
  await expect(apply(ALL, { dryRun: true }, blind)).rejects.toThrow('pipeline:read');
});

test('concurrent applies take turns, so one of them holds throughout', async () => {
  const keys = ['a', 'b', 'c', 'd'];
  const answers = await Promise.all(
    ['1', '2', '3', '4'].map((name) => apply(keys.map((key) => graph(key, { name })))),
  );
  expect(answers.flatMap(actionsOf).filter((each) => each.startsWith('create'))).toHaveLength(4);
  const { pipelines } = await tenant.client(PipelineService).listPipelines({});
  expect(new Set(pipelines.map(({ name }) => name)).size).toBe(1);
});

test('1,000 files apply at once, and past the limit none do', async () => {
  const many = (length) => Array.from({ length }, (_, index) => graph(`g${index}`));
  await expect(apply(many(5001))).rejects.toThrow('at most 5000');
  expect((await apply(many(1000))).changes).toHaveLength(1000);
  expect(await apply(many(1000))).toMatchObject({ changes: [], unchanged: 1000 });
  expect(await ranAt('g999')).toBe('g999');
});
