import { Code } from '@connectrpc/connect';
import { AuditService, DurableRunService, RunStatus } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
const HOUR_MS = 3_600_000;
let tenant;
let runs;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  runs = tenant.client(DurableRunService);
});

const statusAfter = async (control) => RunStatus[(await control).run.status];

/** Starts a graph, and waits until it rests. */
async function resting(definition, input) {
  const graph = await tenant.save(definition);
  const id = await tenant.start(graph.key, input);
  const row = await eventually(async () => {
    const [found] = await stack.sql(
      `select * from executor.runs where id = $1 and stage = 'resting'`,
      [id],
    );
    expect(found).toBeDefined();
    return found;
  });
  return { id, graph, invocation: `/invocations/${row.invocation_id}` };
}

describe.each([
  ['cancelRun', 'CANCELLED', 'run.cancelled'],
  ['killRun', 'KILLED', 'run.killed'],
])('%s', (method, status, action) => {
  test('stops a run and its children, whatever their onError, and is audited once', async () => {
    const route = partner.route();
    const line = (node) => chain({ ...node, onError: 'continue' }, nodes.post(route.url));
    const child = await tenant.save(line(nodes.wait(HOUR_MS)), { concurrency: { limit: 1 } });
    const { id } = await resting(
      chain(nodes.forEach(line(nodes.child(child.key)), { concurrency: 2 })),
      { items: [1, 2] },
    );
    await eventually(async () =>
      expect((await tenant.reaches(id, 'RUNNING')).children).toHaveLength(2),
    );

    expect(await statusAfter(runs[method]({ id }))).toBe(status);
    expect(await statusAfter(runs[method]({ id }))).toBe(status);
    await eventually(async () => {
      const run = await tenant.ended(id);
      expect(run).toMatchObject({ status, deadLetter: null, children: [{ status }, { status }] });
      expect(run.steps.map((step) => step.status)).toEqual(['FAILED', 'FAILED', 'FAILED']);
    });
    expect(route.received).toEqual([]);
    const { entries } = await tenant.client(AuditService).listAuditEntries({ target: id });
    expect(entries).toMatchObject([{ action, actor: `key:${tenant.keyId}` }]);
  });

  test('stops a run that is queued, paused or in a request', async () => {
    const route = partner.heldRoute();
    const { key } = await tenant.save(chain(nodes.post(route.url)), { concurrency: { limit: 2 } });
    const [sending, paused, queued] = [
      await tenant.start(key),
      await tenant.start(key),
      await tenant.start(key),
    ];
    await eventually(() => expect(route.received).toHaveLength(2));
    await runs.pauseRun({ id: paused });
    for (const id of [queued, paused, sending]) {
      expect(await statusAfter(runs[method]({ id }))).toBe(status);
    }
    expect(route.received).toHaveLength(2);
  });

  test('stops a run that is in a request in Restate', async () => {
    const [held, next] = [partner.heldRoute(), partner.route()];
    const line = [nodes.wait(1), nodes.request(held.url), nodes.post(next.url)];
    const id = await tenant.start((await tenant.save(chain(...line))).key);
    await eventually(() => expect(held.received).toHaveLength(1));
    await runs[method]({ id });
    // A cancellation may have to wait for the request.
    held.release();
    expect([(await tenant.ended(id)).status, next.received]).toEqual([status, []]);
  });
});

test('a final status never changes', async () => {
  const { id } = await tenant.runDurably(chain(nodes.set('a', 1)));
  for (const method of ['cancelRun', 'killRun', 'pauseRun', 'resumeRun']) {
    await expect(runs[method]({ id })).rejects.toMatchObject({ code: Code.FailedPrecondition });
  }
});

test("a child that is stopped fails its parent's step", async () => {
  const child = await tenant.save(chain(nodes.wait(HOUR_MS)));
  const { id } = await resting(chain(nodes.child(child.key)));
  const [{ id: childId }] = await eventually(async () => {
    const found = await tenant.executions(child.key);
    expect(found).toHaveLength(1);
    return found;
  });
  await runs.killRun({ id: childId });
  expect(await tenant.ended(id)).toMatchObject({ status: 'FAILED', errorClass: 'child' });
});

test.each([
  ['an eager run', []],
  ['a run in Restate', [nodes.wait(1)]],
])(
  '%s that is paused in a request goes no further, and does not send it again',
  async (_, before) => {
    const [first, second] = [partner.heldRoute(), partner.route()];
    const id = await tenant.start(
      (await tenant.save(chain(...before, nodes.request(first.url), nodes.post(second.url)))).key,
    );
    await eventually(() => expect(first.received).toHaveLength(1));
    expect(await statusAfter(runs.pauseRun({ id }))).toBe('PAUSED');
    await tenant.reaches(id, 'PAUSED');
    first.release();
    await tenant.runDurably(chain(nodes.wait(100)));
    expect(second.received).toEqual([]);

    await runs.resumeRun({ id });
    const run = await tenant.ended(id);
    expect(run.timeline.map(({ status }) => status)).toEqual([
      'QUEUED',
      'RUNNING',
      'PAUSED',
      'RUNNING',
      'SUCCEEDED',
    ]);
    expect([first.received.length, second.received.length, run.output.reply.body]).toEqual([
      1,
      1,
      { ok: true },
    ]);
  },
);

test('a queued run that is paused keeps its place, and starts only when it is resumed', async () => {
  const route = partner.heldRoute();
  const { key } = await tenant.save(chain(nodes.post(route.url, '{{n}}')), {
    concurrency: { limit: 1 },
  });
  const ids = [
    await tenant.start(key, { n: 0 }),
    await tenant.start(key, { n: 1 }),
    await tenant.start(key, { n: 2 }),
  ];
  expect(await statusAfter(runs.pauseRun({ id: ids[1] }))).toBe('PAUSED');
  route.release();
  await tenant.ended(ids[0]);
  expect(route.received).toHaveLength(1);
  await runs.resumeRun({ id: ids[1] });
  await tenant.ended(ids[2]);
  expect(route.received.map(({ body }) => body)).toEqual(['0', '1', '2']);
});

test('a reset kills a run, and starts it over on the whole input, with the same starter', async () => {
  const route = partner.route();
  const input = { text: 'x'.repeat(300_000) };
  const { id, graph } = await resting(chain(nodes.post(route.url), nodes.wait(HOUR_MS)), input);
  await tenant.rest(`PATCH /api/pipelines/${graph.id}`, {
    definition: chain(nodes.post(route.url)),
  });
  const operator = (await tenant.withKey({ role: 'operator' })).client(DurableRunService);
  const { run } = await operator.resetRun({ id, idempotencyKey: 'k' });
  expect((await operator.resetRun({ id, idempotencyKey: 'k' })).run.id).toBe(run.id);

  await eventually(async () =>
    expect(await tenant.ended(run.id)).toMatchObject({
      status: 'SUCCEEDED',
      version: 2,
      rerunOf: id,
      input,
      startedBy: `key:${tenant.keyId}`,
    }),
  );
  expect(await tenant.ended(id)).toMatchObject({ status: 'KILLED', reruns: [{ id: run.id }] });
  expect(new Set(route.keys()).size).toBe(2);
});

test('deleting a pipeline cancels its live runs, and removes them', async () => {
  const child = await tenant.save(chain(nodes.wait(HOUR_MS)));
  const { id, graph, invocation } = await resting(chain(nodes.child(child.key)));
  await eventually(async () => expect(await tenant.executions(child.key)).toHaveLength(1));
  await tenant.rest(`DELETE /api/pipelines/${graph.id}`);
  await eventually(async () =>
    expect(await tenant.executions(child.key)).toMatchObject([{ status: 'CANCELLED' }]),
  );
  expect(await stack.restate('PATCH', `${invocation}/cancel`)).toContain('already completed');
  expect((await tenant.rest(`GET /api/runs/${id}`)).status).toBe(404);
  await eventually(async () =>
    expect(await stack.sql('select from executor.runs where id = $1', [id])).toEqual([]),
  );
});

describe('the reconciler', () => {
  test('follows what is done to a run at Restate itself', async () => {
    const { id, invocation } = await resting(chain(nodes.wait(HOUR_MS)));
    for (const [verb, status] of [
      ['pause', 'PAUSED'],
      ['resume', 'RUNNING'],
      ['kill', 'KILLED'],
    ]) {
      await stack.restate('PATCH', `${invocation}/${verb}`);
      expect((await tenant.reaches(id, status)).status).toBe(status);
    }
  });

  test('makes a dead letter of a run that Restate has lost', async () => {
    const { type } = await tenant.listen(chain(nodes.wait(HOUR_MS)));
    const id = await tenant.publish(type);
    await tenant.reaches(id, 'RUNNING');
    expect(await runs.reconcileRuns({})).toMatchObject({ compared: 1, differences: [] });
    const unknown = 'inv_1fTQqC1dr9De2VqMKUHXwcLZCCjw0qp1sH';
    await stack.sql('update executor.runs set invocation_id = $2 where id = $1', [id, unknown]);
    expect(await tenant.ended(id)).toMatchObject({
      status: 'FAILED',
      errorClass: 'lost',
      deadLetter: 'OPEN',
    });
  });
});

describe('a replay that would take another path', () => {
  /** Stands for a release that decides a condition differently. */
  async function rewrite(graph, from, to) {
    const text =
      'update registry.pipeline_versions set definition = replace(definition, $2, $3) where pipeline_id = $1';
    await stack.sql(text, [graph.id, from, to]);
    await tenant.rest(`PATCH /api/pipelines/${graph.id}`, { name: to });
  }

  async function diverged() {
    const route = partner.heldRoute();
    const decide = {
      id: 'if',
      type: 'if',
      config: { conditions: { field: 'total', op: 'gte', value: 5 } },
    };
    const run = await resting(chain(decide, nodes.wait(1), nodes.post(route.url)), { total: 9 });
    await runs.pauseRun({ id: run.id });
    route.release();
    await rewrite(run.graph, '"gte"', '"lte"');
    await runs.resumeRun({ id: run.id });
    await eventually(async () =>
      expect((await tenant.reaches(run.id, 'PAUSED')).lastFailure).toContain(
        'another path than its journal',
      ),
    );
    return run;
  }

  test('pauses the run, which goes on once that is mended', async () => {
    const { id, graph } = await diverged();
    await rewrite(graph, '"lte"', '"gte"');
    await runs.resumeRun({ id });
    expect(await tenant.ended(id)).toMatchObject({
      status: 'SUCCEEDED',
      steps: [{ branch: 'then' }, {}, {}],
    });
  });

  test('can still be cancelled', async () => {
    const { id } = await diverged();
    await runs.cancelRun({ id });
    expect((await tenant.ended(id)).status).toBe('CANCELLED');
  });
});

test("the runner's endpoint answers only what Restate has signed, and is not on the public port", async () => {
  expect((await fetch(`${stack.dev.restate.endpointUrl}/discover`)).status).toBe(401);
  expect(
    (await fetch(`${stack.dev.restate.endpointUrl}/invoke/penstock-graph/run`, { method: 'POST' }))
      .status,
  ).toBe(401);
  expect((await fetch(`${stack.dev.url}/discover`)).status).toBe(404);
});
