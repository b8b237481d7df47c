import { randomUUID } from 'node:crypto';
import { MetricsService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  scenario,
  scratchFolder,
  Tenant,
  useStack,
  writeFiles,
} from '@penstock/test-harness';

const stack = useStack();

const subject = { type: 'order', id: '1' };

/** Waits until a pipeline's measures are these, each as "version name count sum". */
const expectMeasures = (tenant, pipeline, expected) =>
  eventually(async () => {
    const { versions } = await tenant.client(MetricsService).getPipelineMetrics({ pipeline });
    const lines = versions.flatMap(({ version, measures }) =>
      measures.map(({ name, count, sum }) => `v${version} ${name} ${count} ${sum}`),
    );
    expect(lines).toEqual(expected);
  });

test.concurrent(
  "a subject's measure counts for its last run in each pipeline, even if it outruns the record",
  async () => {
    const tenant = await Tenant.create(stack);
    const [gate, other] = [
      await tenant.save(chain(nodes.atLeast(70))),
      await tenant.save(chain(nodes.set('a', 1))),
    ];
    await tenant.recorded((await tenant.gate(gate.key, { total: 60 }, { subject })).body.id);
    await tenant.rest(`PATCH /api/pipelines/${gate.key}`, { definition: chain(nodes.atLeast(50)) });
    await tenant.gate(gate.key, { total: 60 }, { subject });
    const { body: run } = await tenant.gate(other.key, {}, { subject });
    await tenant.rest('POST /api/measures', { name: 'paid', value: 60, subject });
    await tenant.rest('POST /api/measures', { name: 'paid', value: 5, runId: run.id });
    await expectMeasures(tenant, gate.key, ['v2 paid 1 60']);
    await expectMeasures(tenant, other.key, ['v1 paid 2 65']);
  },
);

test.concurrent.each([
  [{ name: 'paid', value: 1 }, 400],
  [{ name: 'paid', value: '1', subject }, 400],
  [{ name: 'a b', value: 1, subject }, 400],
  [{ name: 'paid', value: 1, subject, runId: randomUUID() }, 400],
  [{ name: 'paid', value: 1, runId: '00000000-0000-7000-8000-000000000000' }, 404],
])('a faulty measure is refused (%#)', async (measure, status) => {
  expect((await Tenant.demo(stack).rest('POST /api/measures', measure)).status).toBe(status);
});

test.concurrent(
  "the node records a measure for the run's subject, or else for the run",
  async () => {
    const tenant = await Tenant.create(stack);
    const { key } = await tenant.save(
      chain({ id: 'note', type: 'record-measure', config: { name: 'paid', from: 'total' } }),
    );
    await tenant.start(key, { total: 10.5 }, { subject });
    await tenant.start(key, { total: 2 });
    expect((await tenant.ended(await tenant.start(key, { total: 'much' }))).errorClass).toBe(
      'invalid_value',
    );
    await expectMeasures(tenant, key, ['v1 paid 2 12.5']);
  },
);

test.concurrent(
  "code records measures with the helper, and with a scenario's measure",
  async () => {
    const tenant = await Tenant.create(stack);
    const files = scenario(
      'quote',
      `run: async (ctx, { total }) => { await sdk.recordMeasure(ctx, { name: 'quoted', value: total }); return { fee: 3 }; }`,
      {
        frontmatter: 'measureAfter: 1s',
      },
    );
    files['quote/quote.pipeline.ts'] +=
      `export const measure = async ({ input, output, definitionHash }) => ({ margin: input.total - output.fee, hash: definitionHash.length });`;
    const folder = scratchFolder();
    writeFiles(folder, files);
    await stack.addWorker(await tenant.withKey({ role: 'worker' }), folder).serving();

    const run = await tenant.ended(await tenant.start('quote', { total: 10 }));
    await expectMeasures(tenant, 'quote', ['v1 hash 1 64', 'v1 margin 1 7', 'v1 quoted 1 10']);
    await eventually(async () => {
      const [measuring] = await tenant.executions('penstock-measure');
      expect(Date.parse(measuring.startedAt) - Date.parse(run.finishedAt)).toBeGreaterThan(900);
    });
  },
);
