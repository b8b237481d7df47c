import { Code } from '@connectrpc/connect';
import { PipelineService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const graph = (minimum) => chain(nodes.atLeast(minimum));
const create = (fields, headers) =>
  tenant.rest(
    'POST /api/pipelines',
    { key: 'a', trigger: 't', definition: graph(50), ...fields },
    headers,
  );
const patch = (fields, headers) => tenant.rest('PATCH /api/pipelines/a', fields, headers);

test('a pipeline is created, read by id or key, and deleted', async () => {
  const created = await create({ name: 'Minimum' });
  expect(created).toMatchObject({
    status: 201,
    body: {
      key: 'a',
      name: 'Minimum',
      trigger: 't',
      enabled: true,
      version: 1,
      warnings: [],
      definition: graph(50),
    },
  });
  const { warnings: _, ...stored } = created.body;
  expect((await tenant.rest(`GET /api/pipelines/${stored.id}`)).body).toEqual(stored);
  expect((await tenant.rest('GET /api/pipelines/a')).body).toEqual(stored);

  expect((await tenant.rest(`DELETE /api/pipelines/${stored.id}`)).status).toBe(204);
  expect(await tenant.rest('GET /api/pipelines/a')).toMatchObject({
    status: 404,
    body: { code: 'NOT_FOUND', violations: [] },
  });
});

test('the faults of the fields and of the definition come together', async () => {
  const { status, body } = await create({
    key: 'No Spaces',
    trigger: 'order.pre ',
    definition: { nodes: [] },
  });
  expect(status).toBe(400);
  expect(body.violations.map(({ path }) => path)).toEqual(['key', 'trigger', 'nodes']);
});

test('a key in use is refused, also when creations race', async () => {
  const statuses = (await Promise.all([create(), create(), create()])).map(({ status }) => status);
  expect(statuses.toSorted((left, right) => left - right)).toEqual([201, 409, 409]);
  await create({ key: 'b' });
  expect((await patch({ key: 'b' })).status).toBe(409);
});

test('the version goes up only when the meaning changes', async () => {
  await create();
  const moved = chain({ position: { x: 5, y: 6 }, ...nodes.atLeast(50) });
  for (const change of [
    {},
    { name: 'New' },
    { enabled: false },
    { trigger: 'u' },
    { definition: moved },
  ]) {
    expect((await patch(change)).body).toMatchObject({ ...change, version: 1 });
  }
  const read = await tenant.rest('GET /api/pipelines/a');
  expect(read.body).toMatchObject({ name: 'New', enabled: false, definition: moved });
  expect((await patch(read.body)).body.etag).toBe(read.body.etag);
  expect((await patch({ definition: graph(60) })).body).toMatchObject({
    version: 2,
    enabled: false,
  });
});

test('old versions are kept, and a rollback is the next version', async () => {
  await create();
  await patch({ definition: graph(60) });
  const pipelines = tenant.client(PipelineService);
  const { pipeline } = await pipelines.rollbackPipeline({ pipeline: 'a', version: 1 });
  expect(pipeline.version).toBe(3);
  expect(JSON.parse(pipeline.definitionJson)).toEqual(graph(50));

  const first = await pipelines.listPipelineVersions({ pipeline: 'a', pageSize: 2 });
  const rest = await pipelines.listPipelineVersions({
    pipeline: 'a',
    pageToken: first.nextPageToken,
  });
  expect([...first.versions, ...rest.versions]).toMatchObject(
    [3, 2, 1].map((version) => ({ version, createdBy: `key:${tenant.keyId}` })),
  );
  const second = await pipelines.getPipelineVersion({ pipeline: 'a', version: 2 });
  expect(JSON.parse(second.version.definitionJson)).toEqual(graph(60));
});

test('a stale etag is refused', async () => {
  const { etag } = (await create()).body;
  expect((await patch({ name: 'First', etag })).status).toBe(200);
  expect(await patch({ name: 'Second', etag })).toMatchObject({
    status: 409,
    body: { code: 'ABORTED' },
  });
  expect(
    (await tenant.rest('DELETE /api/pipelines/a', undefined, { 'if-match': `"${etag}"` })).status,
  ).toBe(409);
});

test('a mask limits an update, and a misspelt one is refused', async () => {
  await create({ name: 'Old' });
  const update = (paths) =>
    tenant
      .client(PipelineService)
      .updatePipeline({ pipeline: { id: 'a', trigger: 'ignored' }, updateMask: { paths } });
  expect((await update(['name'])).pipeline).toMatchObject({
    name: '',
    trigger: 't',
    enabled: true,
  });
  await expect(update(['nam'])).rejects.toMatchObject({ code: Code.InvalidArgument });
});

test('an idempotency key gives the first answer, and only for the same request', async () => {
  const headers = { 'idempotency-key': 'once' };
  const [first, second] = await Promise.all([create({}, headers), create({}, headers)]);
  expect(first.status).toBe(201);
  expect(second).toEqual(first);
  expect((await create({ key: 'other' }, headers)).status).toBe(409);
});

test('of the graphs on a trigger the smallest key runs, and a save warns of it', async () => {
  await create({ key: 'a_z' });
  // By code point "-" comes before "_". Most locales would compare "z" with "b".
  expect((await create({ key: 'a-z' })).body.warnings).toEqual([
    expect.stringContaining('Only "a-z" runs'),
  ]);
  expect((await create({ key: 'ab' })).body.warnings).toEqual([
    expect.stringContaining('Only "a-z" runs'),
  ]);
  expect((await create({ key: 'a', enabled: false })).body.warnings).toEqual([]);
  expect((await tenant.gate('t', { total: 99 })).body.pipelineKey).toBe('a-z');

  expect((await patch({ enabled: true })).body.warnings).toEqual([
    expect.stringContaining('Only "a" runs'),
  ]);
  await eventually(async () =>
    expect((await tenant.gate('t', { total: 99 })).body.pipelineKey).toBe('a'),
  );
});

test('the list pages by key, without definitions', async () => {
  for (const key of ['c', 'a', 'b']) await create({ key });
  const first = (await tenant.rest('GET /api/pipelines?pageSize=2')).body;
  const last = (await tenant.rest(`GET /api/pipelines?pageToken=${first.nextPageToken}`)).body;
  expect([...first.pipelines, ...last.pipelines].map(({ key }) => key)).toEqual(['a', 'b', 'c']);
  expect(last.nextPageToken).toBeNull();
  expect(first.pipelines[0]).not.toHaveProperty('definition');

  for (const query of ['pageToken=made-up', 'pageSize=-1', 'pageSize=many']) {
    expect((await tenant.rest(`GET /api/pipelines?${query}`)).status).toBe(400);
  }
});

test('code problems page, with errors first', async () => {
  const stored = ['a', 'b', 'c'].map((file) => ({ file, message: 'No', warning: file !== 'c' }));
  await stack.sql('insert into registry.code_problems values ($1, $2)', [
    tenant.organization.id,
    JSON.stringify(stored),
  ]);
  const { listCodeProblems } = tenant.client(PipelineService);
  const first = await listCodeProblems({ pageSize: 2 });
  const last = await listCodeProblems({ pageToken: first.nextPageToken });
  expect([...first.problems, ...last.problems].map(({ file }) => file)).toEqual(['c', 'a', 'b']);
  expect(last.nextPageToken).toBe('');
});

test.each(['%00', "'%20or%201=1--", 'x'.repeat(3000)])(
  'an odd id is no internal error',
  async (id) => {
    for (const route of [
      `/api/pipelines/${id}`,
      `/api/pipelines/${id}/executions`,
      `/api/runs/${id}`,
    ]) {
      expect([400, 404]).toContain((await tenant.rest(`GET ${route}`)).status);
    }
  },
);

test.each([
  ['pipeline:run.faild', '"pipeline:run.failed"'],
  ['event.OrderConfirmed', '"order.post"'],
])('a save under %s, which would stay silent, warns', async (trigger, remedy) => {
  const owner = await Tenant.create(stack);
  const { body } = await owner.rest('POST /api/pipelines', {
    key: 'a',
    trigger,
    definition: chain(nodes.set('a', 1)),
  });
  expect(body.warnings).toEqual([expect.stringContaining(remedy)]);
});
