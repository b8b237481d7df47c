import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, runCli, scenario, scratchFolder, writeFiles } from '@penstock/test-harness';

const folder = scratchFolder();
const RUN = 'run: async () => 1';
const IMPORT = "import { restate } from 'penstock/sdk';\n";
const service = (name: string) =>
  `${IMPORT}export default restate.service({ name: '${name}', handlers: { ${RUN} } });\n`;
/** A feature whose primary is this text. */
const withPrimary = (name: string, text: string) => ({
  ...scenario(name, RUN),
  [`${name}/${name}.pipeline.ts`]: text,
});
const withFile = (name: string, text: string | Uint8Array) => ({
  ...scenario(name, RUN),
  [`${name}/${name}.scenario.md`]: text,
});
const withSettings = (name: string, frontmatter: string, kind?) =>
  scenario(name, RUN, { frontmatter, kind });

const PLAN = 'nodes: [{ id: start, type: start }]';
const TOOL = `import { z } from 'zod';\nexport default { description: 'A', input: z.object({}), run() {} };`;

const SERVED = {
  'files at any depth, and an auxiliary': [
    ['deep', 'deepLedger'],
    {
      'f/a/b/deep.scenario.md': 'Text only.',
      'f/c/deep.pipeline.ts': service('deep'),
      'f/deep-ledger.pipeline.ts': service('deepLedger'),
    },
  ],
  'code with imports of its own, a known config, and its own node_modules': [
    ['imports'],
    {
      ...withPrimary(
        'imports',
        `import { a } from './a.js';\nimport b from 'b';\nimport { z } from 'zod';\nz.literal(3).parse(a + b);\nconsole.log('Loaded');\nexport const pipelineConfig = { opsSurface: null };\n${service('imports')}`,
      ),
      'imports/a.ts': 'export const a: number = 1;',
      'imports/node_modules/b/index.js': 'module.exports = 2;',
      'imports/node_modules/b/not.pipeline.ts': 'Not looked at',
    },
  ],
  'a file as Windows saves it': [
    ['windows'],
    withFile('windows', '\ufeff---\r\non: event.A\r\nschedule: 0 3 * * *\r\n---\r\nText'),
  ],
  'a pipeline file, which outranks a plan': [
    ['ranked'],
    { ...scenario('ranked', RUN), 'ranked/ranked.plan.yaml': '' },
  ],
  'the plan of a scenario that chooses it': [
    ['planned'],
    {
      ...withSettings('planned', 'execution: { engine: workflow }'),
      'planned/planned.plan.yaml': `\ufeff${PLAN}\r\n`,
    },
  ],
  'nothing of a feature that is not enabled': [
    [],
    { ...withPrimary('hidden', 'Not ( loaded'), 'hidden/FEATURE.md': '---\nenabled: false\n---\n' },
  ],
  'nothing of a scenario without code, where there is no model': [
    [],
    { 'prose/prose.scenario.md': 'An agent does this.' },
  ],
  'the first of two with one name': [
    ['twin'],
    { 'a/twin.scenario.md': '', 'a/twin.pipeline.ts': service('twin') },
  ],
};

const BROKEN = [
  [
    'sketch/sketch.plan.yaml',
    null,
    'Did you mean "agent"?',
    {
      'sketch/sketch.scenario.md': '',
      'sketch/sketch.plan.yaml': 'nodes: [{ id: a, type: agnt }]',
    },
  ],
  [
    'tools/shapeless.tool.ts',
    null,
    'must be defineTool',
    { 'tools/shapeless.tool.ts': 'export const a = 1;' },
  ],
  ['tools/run_kill.tool.ts', null, 'that of a built-in tool', { 'tools/run_kill.tool.ts': TOOL }],
  ['tools/a b.tool.ts', null, 'Use up to 64 letters', { 'tools/a b.tool.ts': TOOL }],
  ['team/odd.role.md', 2, 'modelRef', { 'team/odd.role.md': '---\nmodelRef: [a]\n---\n' }],
  [
    'grasping/grasping.scenario.md',
    2,
    'or the start of a name',
    withSettings('grasping', 'tools: ["*_all"]'),
  ],
  [
    'syntax/syntax.pipeline.ts',
    2,
    'does not load',
    withPrimary('syntax', `${IMPORT}export default {{`),
  ],
  [
    'throws/throws.pipeline.ts',
    2,
    'does not load: No key',
    withPrimary('throws', `${IMPORT}throw new Error('No key');`),
  ],
  [
    'exits/exits.pipeline.ts',
    null,
    'ended its process (exit code 3)',
    withPrimary('exits', 'process.exit(3);'),
  ],
  [
    'lacks/lacks.pipeline.ts',
    1,
    "Cannot find module './none'",
    withPrimary('lacks', `import './none';\n${service('lacks')}`),
  ],
  [
    'share-a/share-a.pipeline.ts',
    null,
    '(in shared.ts:1)',
    {
      ...withPrimary('share-a', `import '../shared';\n${service('share-a')}`),
      'shared.ts': 'throw new Error("No");',
    },
  ],
  [
    'share-b/share-b.pipeline.ts',
    null,
    '(in shared.ts:1)',
    withPrimary('share-b', `import '../shared';\n${service('share-b')}`),
  ],
  [
    'bare/bare.pipeline.ts',
    null,
    'default export must be',
    withPrimary('bare', service('bare').replace('export default', 'export const bare =')),
  ],
  [
    'plain/plain.pipeline.ts',
    null,
    'default export must be',
    withPrimary('plain', 'export default { name: "plain" };'),
  ],
  [
    'named/named.pipeline.ts',
    null,
    'must be its scenario\'s id, "named"',
    withPrimary('named', service('other')),
  ],
  [
    'copy/copy.pipeline.ts',
    null,
    'its own copy of the Restate SDK',
    withPrimary(
      'copy',
      service('copy').replace(IMPORT, "import * as restate from '@restatedev/restate-sdk';\n"),
    ),
  ],
  [
    'config/config.pipeline.ts',
    null,
    'unknown key "retries"',
    withPrimary('config', `${service('config')}export const pipelineConfig = { retries: 1 };`),
  ],
  [
    'b/twin.pipeline.ts',
    null,
    'is in use by a/twin.pipeline.ts',
    { 'b/twin.scenario.md': '', 'b/twin.pipeline.ts': service('twin') },
  ],
  ...[
    'agent',
    'agent-limiter',
    'workflow-run',
    'planning-run',
    'cycle',
    'pipeline-step',
    'penstock-x',
  ].map((name) => [`${name}/${name}.pipeline.ts`, null, 'is reserved', scenario(name, RUN)]),
  [
    'aux/aux-log.pipeline.ts',
    1,
    'does not load',
    { ...scenario('aux', RUN), 'aux/aux-log.pipeline.ts': '{{' },
  ],
  [
    'stray/stray.pipeline.ts',
    null,
    'belongs to no scenario',
    { 'stray/stray.pipeline.ts': service('stray') },
  ],
  [
    'dashed/dashed.pipeline.ts',
    null,
    'The name of a handler',
    scenario('dashed', "'a-b': async () => 1"),
  ],
  [
    'events/a.events.ts',
    1,
    'does not load',
    { ...scenario('events', RUN), 'events/a.events.ts': '{{' },
  ],
  ['yaml/yaml.scenario.md', 3, 'not valid YAML', withSettings('yaml', 'name: A\nname: B')],
  ['open/open.scenario.md', 1, 'no "---" to close it', withFile('open', '---\non: event.A\n')],
  [
    'wide/wide.scenario.md',
    null,
    'not UTF-8',
    withFile('wide', Buffer.from('---\non: event.A\n---\n', 'utf16le')),
  ],
  ['cron/cron.scenario.md', 2, 'five fields', withSettings('cron', 'schedule: daily')],
  [
    'zone/zone.scenario.md',
    2,
    'IANA time zone',
    withSettings('zone', 'schedule: { cron: 0 3 * * *, timezone: Mars }'),
  ],
  [
    'policy/policy.scenario.md',
    2,
    'Did you mean "pause"?',
    withSettings('policy', 'execution: { onCodeChange: paus }'),
  ],
  [
    'schema/schema.scenario.md',
    2,
    'not a JSON Schema',
    withSettings('schema', 'inputSchema: { schema: { type: text } }'),
  ],
  [
    'keyless/keyless.pipeline.ts',
    null,
    'needs a pipeline.targetKey',
    withSettings('keyless', 'schedule: 0 3 * * *', 'object'),
  ],
  [
    'runless/runless.pipeline.ts',
    null,
    'handler named "run"',
    scenario('runless', 'go: async () => 1', { frontmatter: 'on: event.A' }),
  ],
  [
    'engine/engine.scenario.md',
    null,
    'there is no engine.pipeline.ts',
    { 'engine/engine.scenario.md': '---\nexecution: { engine: pipeline }\n---' },
  ],
  [
    'feature/FEATURE.md',
    2,
    'enabled',
    { ...scenario('feature', RUN), 'feature/FEATURE.md': '---\nenabled: no\n---' },
  ],
];

const doctor = async (name: string) => {
  const { code, stdout } = await runCli([
    'doctor',
    '--check',
    'pipelines',
    '--json',
    '--features',
    join(folder, name),
  ]);
  return { code, ...JSON.parse(stdout) };
};

let report;

beforeAll(async () => {
  const all = join(folder, 'all');
  for (const [, files] of Object.values(SERVED)) writeFiles(all, files);
  for (const [, , , files] of BROKEN) writeFiles(all, files);
  for (const name of ['restate-sdk', 'restate-sdk-core']) {
    const path = `node_modules/@restatedev/${name}`;
    cpSync(join(ROOT, path), join(all, 'copy', path), { recursive: true });
  }
  report = await doctor('all');
});

afterAll(() => rmSync(folder, { recursive: true }));

test('what is sound is served beside what is not, and doctor exits 1', () => {
  const names = Object.values(SERVED).flatMap(([served]) => served);
  expect(new Set(report.pipelines.map(({ name }) => name))).toEqual(new Set(names));
  expect([report.code, report.problems.length]).toEqual([1, BROKEN.length]);
});

test.each(BROKEN)('%s is listed with its cause', (file, line, message) => {
  expect(report.problems.filter((problem) => problem.file === file)).toEqual([
    {
      file,
      line,
      message: expect.stringContaining(message),
      warning: false,
    },
  ]);
});

test('a likely mistake is pointed at, also through a link, and stops nothing', async () => {
  const handler = 'run: async (ctx) => Promise.all([ctx.sleep(1)])';
  writeFiles(
    join(folder, 'real'),
    scenario('doubtful', handler, { frontmatter: 'shedule: daily\non: Paid' }),
  );
  writeFiles(folder, { 'linked/penstock.yaml': '' });
  symlinkSync(join(folder, 'real/doubtful'), join(folder, 'linked/doubtful'));
  expect(await doctor('linked')).toMatchObject({
    code: 0,
    pipelines: [{ name: 'doubtful' }],
    problems: [
      { file: 'doubtful/doubtful.pipeline.ts', line: 9, warning: true },
      { message: expect.stringContaining('Did you mean "event.Paid"?') },
      { line: 2, message: expect.stringContaining('Did you mean "schedule"?') },
    ],
  });
});

test('a setting or a file that would have no effect is pointed to its place', async () => {
  writeFiles(join(folder, 'misplaced'), {
    ...withSettings('kept', 'onCodeChange: pause'),
    'kept/kept.plan.yml': PLAN,
    'kept/stray.scenario.md': '',
    'kept/stray.plan.yaml':
      'nodes: [{ id: a, type: agent, config: { prompt: A, skills: [verse] } }]',
    'penstock.yaml': 'notify: { level: none }',
    'penstock.yml': '',
  });
  const { code, problems } = await doctor('misplaced');
  expect([code, ...problems.map(({ file, message }) => `${file}: ${message}`)]).toEqual([
    0,
    expect.stringMatching(/^kept\/kept.plan.yml: It is not read/),
    expect.stringMatching(/^kept\/kept.scenario.md: .* execution: { onCodeChange }/),
    'kept/stray.plan.yaml: nodes[0].config: Unknown skill "verse".',
    expect.stringMatching(/^penstock.yaml: .* penstock channel status SURFACE --level/),
    expect.stringMatching(/^penstock.yml: It is not read/),
  ]);
});

test('a folder that is not there is a wrong call', async () => {
  const { code, stderr } = await runCli(['doctor'], { cwd: folder });
  expect([code, stderr]).toEqual([2, expect.stringContaining('There is no folder features')]);
});
