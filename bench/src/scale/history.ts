import assert from 'node:assert/strict';
import {
  MetricsService,
  OrganizationService,
  RunService,
  RunStatus,
  timestampOf,
} from '@penstock/api';
import { firstIdAt } from '@penstock/service-kit';
import { Tenant, type Stack } from '@penstock/test-harness';
import { median, recorded, type Study } from '../cases';
import { GRAPH, overRest } from '../targets';

const DAY_MS = 86_400_000;
const DAYS = 10;
const SIZES = [100_000, 1_000_000];
const READS = 41;

/** Reads of history at two sizes, and then the gate while half of the larger is being removed. */
export const historyStudy: Study = async ({ stack, send }) => {
  const tenant = await Tenant.create(stack);
  const { id } = await tenant.save(GRAPH.definition, GRAPH);
  const gate = overRest(stack.dev.urls?.gate ?? stack.dev.url, `Bearer ${tenant.apiKey}`);
  await send(gate, 50, 5000);
  await recorded(stack, id, 5000);
  await spreadOverDays(stack, id);

  const runs = tenant.client(RunService);
  const metrics = tenant.client(MetricsService);
  const list = async (search: Parameters<typeof runs.listRuns>[0]) =>
    assert.notEqual((await runs.listRuns({ pageSize: 50, ...search })).runs.length, 0);
  const reads = {
    'The latest runs': () => list({}),
    "A pipeline's runs": () => list({ pipeline: id }),
    'Failed runs': () => list({ status: RunStatus.FAILED }),
    'Search by subject': () => list({ subjectType: 'order', subjectId: 'o77777' }),
    'Search by correlation id': () => list({ correlationId: 'c77777' }),
    'Several statuses': () => list({ statuses: ['ERRORED', 'CANCELLED', 'KILLED'] }),
    'An error class': () => list({ errorClass: 'http' }),
    "A violation's code": () => list({ violationCode: 'MIN_TOTAL' }),
    "A subject's key": () => list({ subjectKeys: { code: 'e77777' } }),
    'The start of an id': () => list({ idPrefix: firstIdAt(Date.now() - DAY_MS).slice(0, 6) }),
    'Runs until a time': () => list({ until: timestampOf(new Date(Date.now() - 5 * DAY_MS)) }),
    'One customer': () => list({ pipeline: id, where: ['customer=c7777'] }),
    'Half of the totals': () => list({ pipeline: id, where: ['total>50000'] }),
    'One total in 200': () => list({ pipeline: id, where: ['total>99500'] }),
    'One customer, and half of the totals': () =>
      list({ where: ['customer=c7777', 'total<90000'] }),
    Metrics: () => metrics.getPipelineMetrics({ pipeline: id, since: { seconds: 0n } }),
  };

  const rows = Object.keys(reads).map((name): Record<string, unknown> => ({ case: name }));
  for (const [index, size] of SIZES.entries()) {
    await addRuns(stack, id, SIZES[index - 1] ?? 5000, size);
    for (const [row, read] of Object.values(reads).entries()) {
      Object.assign(rows[row] ?? {}, { [`ms with ${size}`]: await timeOf(read) });
    }
  }

  const [stored] = await stack.sql<{ bytes: number }>(
    `select (sum(pg_total_relation_size(relid)) / ${SIZES.at(-1)})::int as bytes from pg_partition_tree('observability.runs')`,
  );
  rows.push({ case: 'A stored run, with its indexes', bytes: stored?.bytes });

  const latencyOf = async (name: string) => {
    const { p50Ms, p99Ms } = await send(gate, 1, 2000);
    return { case: name, 'p50 ms': p50Ms, 'p99 ms': p99Ms };
  };
  const alone = await latencyOf('The gate');
  await startRetention(tenant);
  const beside = await latencyOf('The gate, during retention');
  const old = firstIdAt(Date.now() - (DAYS / 2 + 0.1) * DAY_MS);
  const left = await stack.sql('select from observability.runs where id < $1 limit 1', [old]);
  assert.equal(left.length, 1, 'Retention had ended before the gate was measured');
  return [...rows, alone, beside];
};

async function timeOf(read: () => Promise<unknown>): Promise<number> {
  const times = [];
  for (let count = 0; count < READS; count++) {
    const since = performance.now();
    await read();
    times.push(performance.now() - since);
  }
  return Number(median(times).toFixed(1));
}

/** Gives each earlier day its partition, and each of its hours the rollups of this one. */
async function spreadOverDays(stack: Stack, pipelineId: string): Promise<void> {
  const today = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  for (let day = today - DAYS * DAY_MS; day < today; day += DAY_MS) {
    const name = new Date(day).toISOString().slice(0, 10).replaceAll('-', '_');
    for (const table of ['runs', 'run_values']) {
      await stack.sql(
        `create table observability.${table}_${name} partition of observability.${table}
         for values from ('${firstIdAt(day)}') to ('${firstIdAt(day + DAY_MS)}')`,
      );
    }
  }
  await stack.sql(
    `insert into observability.rollups
     select pipeline_id, hour - back * interval '1 h', version, node, bin, organization_id, count, failed, total_ms
     from observability.rollups, generate_series(1, ${24 * DAYS}) as back where pipeline_id = $1
     on conflict do nothing`,
    [pipelineId],
  );
}

/** Copies of one real run, under new ids and labels. One in a hundred has failed, and a customer has ten. */
async function addRuns(stack: Stack, pipelineId: string, from: number, to: number): Promise<void> {
  await stack.sql(
    `insert into observability.runs
       (id, organization_id, pipeline_id, kind, status, error_class, subject_type, subject_id, correlation_id, trace_id, document)
     select (lpad(to_hex($2::bigint - (n - ${from}) * $3::bigint), 12, '0') || '7000a' || left(md5(n::text), 15))::uuid,
       organization_id, pipeline_id, kind, case when n % 100 = 0 then 'FAILED' else status end,
       case n % 200 when 0 then 'http' when 100 then 'rejected' end, 'order', 'o' || n, 'c' || n, md5(n::text)::uuid, document
     from (select * from observability.runs where pipeline_id = $1 limit 1) as model,
       generate_series(${from + 1}::bigint, ${to}) as n`,
    [pipelineId, Date.now() - 60_000, Math.floor(((DAYS - 0.01) * DAY_MS) / (to - from))],
  );
  await stack.sql(
    `insert into observability.run_values
     select organization_id, id, pipeline_id, name, value, number
     from (select *, substr(subject_id, 2)::bigint as n from observability.runs where subject_id like 'o%') as run,
       lateral (values
         ('index.customer', 'c' || n / 10, null),
         ('index.total', (n * 7919 % 100000)::text, n * 7919 % 100000),
         ('key.code', 'e' || n, null),
         ('violation', case when error_class = 'rejected' then 'MIN_TOTAL' end, null)
       ) as given (name, value, number)
     where n > ${from} and value is not null`,
  );
  await stack.sql('vacuum analyze observability.runs, observability.run_values');
}

/** Another organization keeps its runs for longer, so no day can be dropped whole. */
async function startRetention(tenant: Tenant): Promise<void> {
  await tenant.client(OrganizationService).updateOrganization({
    organization: { retentionDays: DAYS / 2 },
    updateMask: { paths: ['retention_days'] },
  });
  // Deleting a pipeline starts a sweep at once.
  const { id } = await tenant.save(GRAPH.definition);
  await tenant.rest(`DELETE /api/pipelines/${id}`);
}
