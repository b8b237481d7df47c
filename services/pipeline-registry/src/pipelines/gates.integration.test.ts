import { ConfigurationService, PipelineService } from '@penstock/api';
import { chain, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();

const QUICK = chain(nodes.atLeast(1));
const DURABLE = chain(nodes.atLeast(1), {
  id: 'say',
  type: 'notify',
  config: { text: 'Hi', parseMode: 'plain' },
});
const REFUSED = {
  status: 400,
  body: {
    violations: [{ path: 'nodes[1].type', message: expect.stringContaining('gate: false') }],
  },
};

async function organization() {
  const tenant = await Tenant.create(stack);
  const configuration = tenant.client(ConfigurationService);
  return {
    tenant,
    create: (fields) =>
      tenant.rest('POST /api/pipelines', {
        key: 'g',
        trigger: 'cart.pre',
        definition: QUICK,
        ...fields,
      }),
    change: (fields) => tenant.rest('PATCH /api/pipelines/g', fields),
    apply: (content, more = {}) =>
      configuration.applyConfiguration({
        files: [{ path: 'g.yaml', contentJson: JSON.stringify(content) }],
        ...more,
      }),
    exported: async () =>
      JSON.parse((await configuration.exportConfiguration({})).resources[0].contentJson),
  };
}

test.concurrent(
  'a gate is refused a durable-only node when it is created, changed or tested',
  async () => {
    const { tenant, create, change } = await organization();
    expect(await create({ definition: DURABLE })).toMatchObject(REFUSED);
    expect(await create({ definition: DURABLE, trigger: 'check', gate: true })).toMatchObject(
      REFUSED,
    );
    expect(await create({})).toMatchObject({ status: 201, body: { gate: true } });
    expect(await change({ definition: DURABLE })).toMatchObject(REFUSED);
    expect(
      await tenant.rest('POST /api/pipelines/g/test', { input: {}, definition: DURABLE }),
    ).toMatchObject(REFUSED);

    const unreachable = { nodes: [{ id: 'start', type: 'start' }, DURABLE.nodes[1]] };
    expect((await change({ definition: unreachable })).body.warnings).toHaveLength(1);
    expect((await tenant.gate('cart.pre', {})).body.status).toBe('SUCCEEDED');
  },
);

test.concurrent('no new trigger, setting or rollback makes a gate of a durable graph', async () => {
  const { tenant, create, change } = await organization();
  expect((await create({ trigger: 'event.Paid', definition: DURABLE })).body.gate).toBe(false);
  expect(await change({ trigger: 'cart.pre' })).toMatchObject(REFUSED);
  expect(await change({ gate: true })).toMatchObject(REFUSED);

  expect((await change({ trigger: 'cart.pre', gate: false })).body.gate).toBe(false);
  expect((await change({ name: 'Cart' })).body.gate).toBe(false);
  expect(await change({ gate: null })).toMatchObject(REFUSED);
  const { body: saved } = await change({ gate: null, definition: QUICK });
  expect(saved).toMatchObject({ gate: true, version: 2 });
  expect((await change(saved)).body.etag).toBe(saved.etag);

  const rollback = tenant.client(PipelineService).rollbackPipeline({ pipeline: 'g', version: 1 });
  await expect(rollback).rejects.toThrow('This pipeline is a gate');
  expect((await change({ trigger: 'event.Paid' })).body.gate).toBe(false);
});

test.concurrent('a file has a gate only where its trigger does not imply it', async () => {
  const { apply, exported } = await organization();
  const file = { key: 'g', trigger: 'cart.pre', definition: DURABLE };
  await expect(apply(file)).rejects.toThrow('g.yaml: definition.nodes[1].type');
  await apply({ ...file, gate: false });
  expect(await exported()).toEqual({ ...file, gate: false });

  await apply({ ...file, gate: true, definition: QUICK });
  expect(await exported()).toEqual({ ...file, definition: QUICK });
  expect(await apply({ ...file, gate: true, definition: QUICK })).toMatchObject({ unchanged: 1 });
});

test.concurrent(
  'a stored graph that a save would refuse runs, and can be renamed and pruned',
  async () => {
    const { tenant, create, change, apply, exported } = await organization();
    const copy = {
      id: 'copy',
      type: 'transform',
      config: { set: [{ target: 'max', from: 'vars.MAX' }] },
    };
    const definition = chain(copy, nodes.wait(0));
    const { id } = (await create({})).body;
    await stack.sql(
      'update registry.pipeline_versions set definition = $2 where pipeline_id = $1',
      [id, JSON.stringify(definition)],
    );

    expect(await change({ name: 'Old' })).toMatchObject({ status: 200, body: { gate: true } });
    const run = await tenant.ended(await tenant.start('g', { vars: { MAX: 7 } }));
    expect(run).toMatchObject({ status: 'SUCCEEDED', output: { max: 7 } });

    await expect(apply(await exported(), { dryRun: true })).rejects.toThrow(
      /\$root\.vars\.MAX.*gate: false/s,
    );
    const { changes } = await apply({ kind: 'variables', values: { A: 'a' } }, { prune: true });
    expect(changes.map(({ action }) => action)).toEqual(['create', 'prune']);
  },
);

test.concurrent('a save passes on the warning for a validate that continues', async () => {
  const { create } = await organization();
  const { status, body } = await create({
    definition: chain({ ...nodes.atLeast(1), onError: 'continue' }),
  });
  expect(status).toBe(201);
  expect(body.warnings).toEqual([expect.stringContaining('nodes[0].onError: With "continue"')]);
});
