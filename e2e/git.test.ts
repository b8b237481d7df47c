import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import {
  ConnectionService,
  PipelineService,
  ScheduleService,
  SecretService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { ExactNumber } from '@penstock/json';
import { chain, nodes, ROOT, runCli, Tenant, usePartner, writeFiles } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const penstock = (line, cwd, { apiKey } = tenant) =>
  runCli(line.split(' '), { cwd, env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: apiKey } });

async function json(line, cwd, caller) {
  const { code, stdout, stderr } = await penstock(`${line} --json`, cwd, caller);
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).toSorted();
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

const limit = (key, minimum = 50) =>
  JSON.stringify({ key, trigger: key, definition: chain(nodes.atLeast(minimum)) });

const keysOf = async () =>
  (await tenant.client(PipelineService).listPipelines({})).pipelines.map(({ key }) => key);

test('what one organization exports behaves the same in another, and holds no secret', async () => {
  const erp = partner.route();
  const other = await Tenant.create(stack);
  for (const each of [tenant, other]) {
    const secret = { name: 'ERP', value: 'hunter2-hunter2', hosts: [partner.host] };
    await each.client(SecretService).setSecret(secret);
  }
  const auth = { secret: 'ERP', scheme: { case: 'header', value: { name: 'x-key' } } };
  for (const name of ['erp', 'ERP', 'nul']) {
    const connection = { name, baseUrl: erp.url, auth };
    await tenant.client(ConnectionService).createConnection({ connection });
  }
  await tenant.client(VariableService).setVariable({ name: 'ZIP', value: '01310' });
  const body = { id: new ExactNumber('1234567890123456789'), country: 'NO', zip: '{{vars.ZIP}}' };
  const send = nodes.request('/orders', { connection: 'erp', method: 'POST', body });
  await tenant.save(chain(send), { key: 'send', trigger: 'erp.paid', concurrency: { limit: 1 } });
  const schedule = { key: 'leap', pipeline: 'send', cron: '0 0 29 2 *', timezone: 'Asia/Tokyo' };
  await tenant.client(ScheduleService).createSchedule({ schedule });
  const webhook = { key: 'erp', scheme: 'token', eventType: 'erp.paid' };
  await tenant.client(WebhookService).createWebhook({ webhook, secret: 'hunter2-token' });

  const folder = stack.features({});
  await json('export first', folder);
  const exported = filesIn(join(folder, 'first'));
  expect(Object.keys(exported)).toEqual([
    'connections/ERP.yaml',
    'connections/erp-2.yaml',
    'connections/nul_.yaml',
    'graphs/send.yaml',
    'schedules/leap.yaml',
    'variables.yaml',
    'webhooks/erp.yaml',
  ]);
  expect(JSON.stringify(exported)).not.toMatch(/hunter2|api\/hooks/);
  expect(await json('apply first --prune', folder)).toMatchObject({ changes: [], unchanged: 7 });

  const { changes } = await json('apply first', folder, other);
  await json('export second', folder, other);
  expect(filesIn(join(folder, 'second'))).toEqual(exported);

  await tenant.gate('erp.paid', {});
  const { url, secret } = changes.find(({ kind }) => kind === 'webhook');
  const headers = { authorization: `Bearer ${secret}` };
  const { id } = await (await fetch(url, { method: 'POST', headers, body: '{}' })).json();
  expect((await other.ended(await other.runOfEvent(id))).status).toBe('SUCCEEDED');
  const sent = ['hunter2-hunter2', '{"id":1234567890123456789,"country":"NO","zip":"01310"}'];
  expect(erp.received.map((each) => [each.headers['x-key'], each.body])).toEqual([sent, sent]);
});

test('graph files apply as they are, wherever they lie, and other files are passed over', async () => {
  const folder = stack.features({
    'all/a/deep/one.JSON': `\ufeff${limit('one')}\r\n`,
    'all/README.md': '# Rules',
    'all/package.json': '{}',
    'all/.github/ci.yaml': 'on: push',
    'all/._one.json': '\0',
    'all/node_modules/x/y.json': '[]',
    'two.yml': `kind: graph\nkey: two\ntrigger: two\ndefinition: { nodes: [{ id: a, type: start }] }`,
  });
  symlinkSync(join(ROOT, 'examples/orders/pipelines'), join(folder, 'all/orders'));
  symlinkSync('..', join(folder, 'all/a/loop'));
  await json('apply all all/a two.yml', folder);
  expect(await keysOf()).toEqual(['check-order', 'fulfil-order', 'one', 'two']);
});

test('one folder serves two organizations, and the diff shows what changes', async () => {
  const greet = chain(nodes.status('Sent to {{vars.PLACE}}'));
  const folder = stack.features({
    'shared/greet.json': JSON.stringify({ key: 'greet', trigger: 'greet', definition: greet }),
    'staging/vars.yaml': 'kind: variables\nvalues: { PLACE: staging }',
    'production/vars.yaml': 'kind: variables\nvalues: { PLACE: production }',
  });
  await json('apply shared staging', folder);
  expect((await tenant.gate('greet', {})).body.statusEntries[0].name).toBe('Sent to staging');
  expect((await penstock('apply shared production --dry-run', folder)).stdout).toBe(
    `update variable PLACE (production/vars.yaml)
 kind: variables
 values:
-  PLACE: staging
+  PLACE: production

Dry run, so nothing was changed. It would be: 0 created, 1 updated, 0 pruned, 1 unchanged.
`,
  );
  expect(await json('export shared staging', folder)).toMatchObject({ created: [], updated: [] });
});

test.each([
  ['key: [', 'bad.yaml: This is not valid YAML: line 1'],
  [limit('bad').replace('gte', 'gtee'), 'bad.yaml: definition.nodes[0].config.conditions.op: '],
])('a file of %j changes nothing, and is named', async (content, fault) => {
  const folder = stack.features({ 'a.json': limit('a'), 'bad.yaml': content });
  const { code, stderr } = await penstock('apply .', folder);
  expect([code, stderr]).toEqual([1, expect.stringContaining(fault)]);
  expect(await keysOf()).toEqual([]);
});

test.each([
  ['empty', 'There is no JSON or YAML file in empty'],
  ['missing', 'Cannot read missing'],
  ['broken', 'Cannot read broken/a.yaml'],
])('pruning by a folder that is %s is refused', async (path, cause) => {
  const { trigger } = await tenant.save(chain(nodes.atLeast(50)));
  const folder = stack.features({ 'empty/README.md': '', 'broken/b.json': limit('b') });
  symlinkSync('nowhere', join(folder, 'broken/a.yaml'));
  const { code, stderr } = await penstock(`apply broken/b.json ${path} --prune`, folder);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect((await tenant.gate(trigger, { total: 1 })).body.status).toBe('FAILED');
});

test('an export brings files up to date where they are, and loses nothing', async () => {
  const mine = `# Finance asked for this.\nkey: limit\ntrigger: old\nenabled: true\ndefinition:\n  nodes: [{ id: a, type: start }]\n`;
  const written = {
    'graphs/new.yaml': limit('same'),
    'mine/limit.yml': mine,
    'vars.json': '{ "kind": "variables", "values": { "A": "1" } }',
  };
  const folder = stack.features(written);
  await json('apply .', folder);
  const later = { 'draft.json': limit('draft'), 'notes.yaml': 'todo: more' };
  writeFiles(folder, later);
  await tenant.rest('PATCH /api/pipelines/limit', { trigger: 'new' });
  await tenant.save(chain(nodes.atLeast(1)), { key: 'new' });
  await tenant.client(VariableService).setVariable({ name: 'B', value: '2' });

  const { replaced, warnings } = await json('export .', folder);
  expect(filesIn(folder)).toEqual({
    ...written,
    ...later,
    'graphs/new-2.yaml': expect.stringMatching(/^key: new\n/),
    'mine/limit.yml': mine
      .replace('old', 'new')
      .replace('[{ id: a, type: start }]', '[ { id: a, type: start } ]'),
    'vars.json': `${JSON.stringify({ kind: 'variables', values: { A: '1', B: '2' } }, null, 2)}\n`,
    '.replaced/.gitignore': '*\n',
    [`${replaced}/1-limit.yml`]: mine,
    [`${replaced}/2-vars.json`]: written['vars.json'],
  });
  expect(warnings).toEqual([expect.stringMatching(/^notes/), expect.stringMatching(/^draft/)]);

  writeFiles(folder, { 'draft.json': null, 'notes.yaml': null });
  expect(await json('apply .', folder)).toMatchObject({ changes: [], unchanged: 5 });

  writeFiles(folder, { 'mine/limit.yml': `${mine}nmae: Typo` });
  const before = filesIn(folder);
  expect((await penstock('export .', folder)).stderr).toContain(
    'mine/limit.yml: nmae: Unknown key',
  );
  expect(filesIn(folder)).toEqual(before);
});
