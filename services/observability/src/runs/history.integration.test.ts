import {
  AuditService,
  MetricsService,
  RunService,
  RunStatus,
  SecretService,
  timestampOf,
  VariableService,
} from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

async function record(trigger, input, labels) {
  const { body } = await tenant.gate(trigger, input, labels);
  await tenant.recorded(body.id);
  return body;
}

const executionsOf = async (id, query = '') =>
  (await tenant.rest(`GET /api/pipelines/${id}/executions?${query}`)).body;

test('runs are searched by pipeline, status, subject, correlation id, trace and time', async () => {
  const orders = await tenant.save(chain(nodes.atLeast(50)));
  const refunds = await tenant.save(chain(nodes.atLeast(0)));
  const small = await record(orders.trigger, { total: 1 }, { subject: { type: 'order', id: '7' } });
  const large = await record(orders.trigger, { total: 99 }, { correlationId: "cart' or true --" });
  const refund = await record(
    refunds.trigger,
    { total: 1 },
    { subject: { type: 'refund', id: '7' } },
  );

  for (const [search, expected] of [
    [{}, [refund, large, small]],
    [{ pipeline: orders.key }, [large, small]],
    [{ status: RunStatus.FAILED }, [small]],
    [{ pipeline: orders.id, status: RunStatus.SUCCEEDED }, [large]],
    [{ subjectId: '7' }, [refund, small]],
    [{ subjectType: 'order', subjectId: '7' }, [small]],
    [{ correlationId: "cart' or true --" }, [large]],
    [{ traceId: refund.traceId }, [refund]],
    [{ since: timestampOf(large.startedAt), until: timestampOf(refund.startedAt) }, [large]],
  ]) {
    const { runs } = await tenant.client(RunService).listRuns(search);
    expect(runs.map(({ id }) => id)).toEqual(expected.map(({ id }) => id));
  }
});

test('executions page newest first, with steps, and each names its version', async () => {
  const { id, trigger } = await tenant.save(chain(nodes.atLeast(50)));
  const runs = [await record(trigger, { total: 1 }), await record(trigger, { total: 2 })];
  await tenant.rest(`PATCH /api/pipelines/${id}`, { definition: chain(nodes.atLeast(60)) });
  runs.push((await tenant.gate(trigger, { total: 3 })).body);
  await tenant.recorded(runs[2].id);

  const first = await executionsOf(id, 'pageSize=2');
  const last = await executionsOf(id, `pageToken=${first.nextPageToken}`);
  expect([...first.executions, ...last.executions]).toEqual(runs.toReversed());
  expect(last).toMatchObject({ executions: [{ version: 1 }], nextPageToken: null });
});

test('a large step output is stored apart and read whole, and a page of large runs ends early', async () => {
  const copy = { id: 'copy', type: 'transform', config: { set: [{ target: 'b', from: 'a' }] } };
  const { id, trigger } = await tenant.save(chain(copy));
  const a = 'é'.repeat(600_000);
  await record(trigger, { a });
  const run = await record(trigger, { a });

  expect((await tenant.recorded(run.id)).body).toEqual(run);
  const page = await executionsOf(id);
  expect(page.executions).toHaveLength(1);
  expect(page.executions[0].steps[0].output).toEqual({ $omitted: { bytes: 1_200_008 } });
  expect((await executionsOf(id, `pageToken=${page.nextPageToken}`)).executions).toHaveLength(1);
  expect((await tenant.client(RunService).listRuns({})).runs).toHaveLength(2);
});

test('metrics count runs and failures by version and step', async () => {
  const loop = {
    id: 'loop',
    type: 'for-each',
    config: { items: 'items', as: 'item', definition: chain(nodes.set('a', 1, 'odd\0id')) },
  };
  const { id, trigger } = await tenant.save(chain(nodes.atLeast(50), loop));
  for (const total of [1, 50, 60, 70]) await record(trigger, { total, items: [1, 2] });

  const metrics = await tenant.client(MetricsService).getPipelineMetrics({ pipeline: id });
  expect(metrics.runs).toMatchObject({ count: 4n, rejected: 1n, failed: 0n, failureRate: 0 });
  expect(metrics.runs.p99Ms).toBeGreaterThan(0);
  expect(metrics.versions).toMatchObject([
    {
      version: 1,
      runs: { count: 4n },
      steps: [
        { nodeId: 'loop', measure: { count: 3n, failed: 0n } },
        { nodeId: 'loop/odd\0id', measure: { count: 6n, failed: 0n } },
        { nodeId: 'minimum', measure: { count: 4n, rejected: 1n, failed: 0n } },
      ],
    },
  ]);
  for (const filter of [{ version: 2 }, { until: timestampOf('2020-01-01') }]) {
    const none = await tenant
      .client(MetricsService)
      .getPipelineMetrics({ pipeline: id, ...filter });
    expect(none).toMatchObject({ runs: { count: 0n }, versions: [] });
  }
});

test('deleting a pipeline removes its history, and a new one under its key starts empty', async () => {
  const { id, key, trigger } = await tenant.save(chain(nodes.atLeast(50)));
  const run = await record(trigger, { total: 1 });
  await tenant.rest(`DELETE /api/pipelines/${id}`);
  await eventually(async () => {
    expect((await tenant.rest(`GET /api/runs/${run.id}`)).status).toBe(404);
    expect(
      await stack.sql('select id from observability.runs where pipeline_id = $1', [id]),
    ).toEqual([]);
  });
  await tenant.save(chain(nodes.atLeast(50)), { key });
  expect((await executionsOf(key)).executions).toEqual([]);
});

test('every change is in the audit log, with its actor and without secrets', async () => {
  const { id } = await tenant.save(chain(nodes.atLeast(50)));
  await tenant.rest(`PATCH /api/pipelines/${id}`, { enabled: false });
  await tenant.rest(`PATCH /api/pipelines/${id}`, { key: 'Refused' });
  await tenant
    .client(SecretService)
    .setSecret({ name: 'KEY', value: 'hunter2', hosts: ['erp.example'] });
  await tenant.client(VariableService).setVariable({ name: 'REGION', value: 'south' });
  await tenant.rest(`DELETE /api/pipelines/${id}`);

  const actor = `key:${tenant.keyId}`;
  const audit = tenant.client(AuditService);
  await eventually(async () =>
    expect((await audit.listAuditEntries({})).entries).toMatchObject([
      { action: 'pipeline.deleted', actor, target: id },
      { action: 'variable.set', actor, target: 'REGION' },
      { action: 'secret.set', actor, detailJson: '{"hosts":["erp.example"]}' },
      {
        action: 'pipeline.updated',
        actor,
        detailJson: expect.stringContaining('"changed":["enabled"]'),
      },
      { action: 'pipeline.created', actor },
      { action: 'key.created', actor: 'operator' },
      { action: 'organization.created', actor: 'operator' },
    ]),
  );
  expect((await audit.listAuditEntries({ target: id, pageSize: 2 })).entries).toHaveLength(2);
});
