import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timestampMs } from '@bufbuild/protobuf/wkt';
import { eventually, EVERY_SECOND, scheduledGraph, useStack } from '@penstock/test-harness';

const stack = useStack({ split: true });

test('three replicas fire each due time once', async () => {
  const { tenant, graph, create, overview, firesAtLeast } = await scheduledGraph(stack);
  const replicas = await Promise.all([stack.addRunner(), stack.addRunner()]);
  await create('tick', EVERY_SECOND, { inputJson: '{"kind":"tick"}' });
  const times = (await firesAtLeast('tick', 5)).map(({ at }) => Date.parse(at));
  expect(times).toEqual(times.map((_, index) => times[0] + 1000 * index));

  const [{ lastRunId, lastDueAt, nextDueAt }] = (await overview()).schedules;
  expect(timestampMs(nextDueAt)).toBeGreaterThan(timestampMs(lastDueAt));
  expect(await tenant.ended(lastRunId)).toMatchObject({
    status: 'SUCCEEDED',
    input: { kind: 'tick' },
    startedBy: 'schedule:tick',
    dueAt: new Date(timestampMs(lastDueAt)).toISOString(),
    late: false,
  });
  await tenant.rest(`DELETE /api/pipelines/${graph.id}`);
  await eventually(async () => expect((await overview()).schedules).toEqual([]));
  await Promise.all(replicas.map(({ child }) => child.close()));
});

test('three replicas in New York fire a skipped time, a repeated time and a missed time once each', async () => {
  const { create, fires } = await scheduledGraph(stack);
  await create('spring', '30 2 * * *', { timezone: 'America/New_York' });
  await create('autumn', '30 1 * * *', { timezone: 'America/New_York' });
  await create('pulse', EVERY_SECOND);
  await stack.kill(['runner']);
  await stack.sql('delete from executor.schedule_fires');
  await stack.sql(`update registry.schedules set active_since = '2027-03-14T06:50Z'`);

  // The replicas' clock runs on from whatever instant is put in a file.
  const [offsetFile, preload] = ['offset', 'clock.cjs'].map((name) => join(stack.folder, name));
  const readOffset = `Number(require('fs').readFileSync(${JSON.stringify(offsetFile)}, 'utf8'))`;
  writeFileSync(preload, `const { now } = Date; Date.now = () => now() + ${readOffset};`);
  const setClock = (instant) => {
    writeFileSync(`${offsetFile}.new`, String(Date.parse(instant) - Date.now()));
    renameSync(`${offsetFile}.new`, offsetFile);
  };
  /** Jumps to just before an instant, and waits until the replicas have ticked past it. */
  async function pass(instant) {
    setClock(new Date(Date.parse(instant) - 2000).toISOString());
    await eventually(async () => {
      const past = Date.parse((await fires('pulse')).at(-1).at) - Date.parse(instant);
      expect(past > 0 && past < 600_000).toBe(true);
    });
  }
  setClock('2027-03-14T06:50Z');
  await Promise.all(
    [1, 2, 3].map(() => stack.addRunner({ env: { NODE_OPTIONS: `--require=${preload}` } })),
  );

  for (const instant of ['2027-03-14T07:00Z', '2027-03-14T07:30Z']) await pass(instant);
  expect((await fires('spring')).map(({ at }) => at)).toEqual(['2027-03-14T07:00:00.000Z']);

  for (const instant of ['2027-11-07T05:00Z', '2027-11-07T05:30Z', '2027-11-07T06:30Z']) {
    await pass(instant);
  }
  expect(await fires('autumn')).toMatchObject([
    { at: '2027-11-06T05:30:00.000Z', late: true },
    { at: '2027-11-07T05:30:00.000Z' },
  ]);
});
