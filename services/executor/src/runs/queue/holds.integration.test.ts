import { DurableRunService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

const stagesOf = async (pipelineId) =>
  (
    await stack.sql('select stage from executor.runs where pipeline_id = $1 order by position', [
      pipelineId,
    ])
  ).map(({ stage }) => stage);

test.concurrent(
  'a held pipeline keeps its runs queued, and a release lets them go in order',
  async () => {
    const tenant = await Tenant.create(stack);
    const erp = partner.route();
    const { id, key, type } = await tenant.listen(chain(nodes.post(erp.url, '{{n}}')), {
      concurrency: { limit: 1 },
    });
    expect((await tenant.command(`pipeline hold ${key}`)).stdout).toContain('held');
    const ids = [];
    for (const n of [1, 2, 3, 4]) ids.push(await tenant.publish(type, { n }));
    await eventually(async () => expect((await stagesOf(id))[0]).toBe('on_hold'));
    await tenant.client(DurableRunService).cancelRun({ id: ids[0] });
    await eventually(async () => expect((await stagesOf(id))[1]).toBe('on_hold'));
    expect((await tenant.runDurably(chain(nodes.set('other', 1)))).status).toBe('SUCCEEDED');
    expect(erp.received).toEqual([]);

    await tenant.rest(`PATCH /api/pipelines/${key}`, { held: false });
    await tenant.ended(await tenant.publish(type, { n: 5 }));
    expect(erp.received.map(({ body }) => Number(body))).toEqual([2, 3, 4, 5]);
  },
);

test.concurrent('a hold outlasts a save, and does not stop a gate', async () => {
  const tenant = await Tenant.create(stack);
  const { id, key, trigger } = await tenant.save(chain(nodes.set('a', 1)), { gate: true });
  const held = await tenant.rest(`PATCH /api/pipelines/${key}`, { held: true });
  expect(held.body.warnings).toEqual([expect.stringContaining('Gate calls are still answered')]);
  const file = { ...held.body, held: false, definition: chain(nodes.set('a', 2)) };
  const saved = await tenant.command('pipeline save - --json', { stdin: JSON.stringify(file) });
  expect(JSON.parse(saved.stdout)).toMatchObject({ version: 2, held: true });

  const runId = await tenant.start(key);
  await eventually(async () => expect(await stagesOf(id)).toEqual(['on_hold']));
  expect((await tenant.gate(trigger, {})).body.status).toBe('SUCCEEDED');
  await tenant.command(`pipeline release ${key}`);
  expect((await tenant.ended(runId)).output).toEqual({ a: 2 });
});
