import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';

const stack = useStack();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const penstock = (line, options) => tenant.command(line, options);

const json = async (line, options) =>
  JSON.parse((await penstock(`${line} --json`, options)).stdout);

function save(key, definition, more) {
  writeFileSync(
    join(stack.folder, `${key}.json`),
    JSON.stringify({ key, trigger: `event.${key}`, definition, ...more }),
  );
  return json(`pipeline save ${key}.json`);
}

test('a run is started, awaited and found again by its key, and the exit code tells how it stands', async () => {
  expect(await save('check', chain(nodes.atLeast(5)), { concurrency: { limit: 3 } })).toMatchObject(
    { concurrency: { limit: 3 } },
  );
  const run = await json('pipeline run check {"total":9} --idempotency-key good --wait');
  expect(run).toMatchObject({
    status: 'SUCCEEDED',
    input: { total: 9 },
    steps: [{ nodeId: 'minimum' }],
  });
  expect(await json(`run get ${run.id}`)).toEqual(run);
  expect(await penstock('pipeline run check --idempotency-key bad --wait')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('✗ minimum'),
  });

  expect(await penstock('pipeline status good --name check')).toMatchObject({
    code: 0,
    stdout: '{\n  "total": 9\n}\n',
  });
  expect((await penstock('pipeline status bad --name check')).code).toBe(1);
  expect((await penstock('pipeline status none --name check')).code).toBe(4);
  expect((await penstock('pipeline run none')).code).toBe(2);
});

test('a live run is watched and controlled', async () => {
  await save('slow', chain(nodes.wait(3_600_000)));
  const { id } = await json('pipeline run slow --idempotency-key k');
  const watching = penstock(`run watch ${id}`);
  expect((await penstock('pipeline status k --name slow')).code).toBe(3);
  expect((await json(`run pause ${id}`)).status).toBe('PAUSED');
  expect((await json(`run resume ${id}`)).status).toBe('RUNNING');
  expect(await json('pipeline reconcile')).toEqual({ compared: 1, differences: [] });
  const rerun = await json(`run reset ${id}`);
  expect(await watching).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('KILLED (killed)  slow v1'),
  });
  expect((await json(`run cancel ${rerun.id}`)).status).toBe('CANCELLED');
  expect(await penstock(`run kill ${rerun.id}`)).toMatchObject({
    code: 1,
    stderr: 'The run has already ended as CANCELLED.\n',
  });
});

test('an event becomes a dead letter, which is replayed once its graph is fixed', async () => {
  await save('paid', chain({ id: 'no', type: 'fail', config: { message: 'Broken' } }));
  await penstock('org update --alias Settled=event.paid');
  const failed = await json(
    'event publish Settled {"n":1} --subject order:5 --subject-key code=A --wait',
  );
  expect((await penstock('dlq list')).stdout).toMatch(
    new RegExp(`${failed.id}.*paid v1 +failed +Broken`),
  );
  for (const vague of [
    ['dlq', 'discard'],
    ['dlq', 'discard', '--pipeline', '', '--since', '2h'],
  ]) {
    expect((await penstock(vague)).code).toBe(2);
  }

  await save('paid', chain(nodes.status('Paid')));
  const [{ runId }] = await json('dlq replay --pipeline paid');
  expect((await json(`run watch ${runId}`)).status).toBe('SUCCEEDED');
  expect(await json(`dlq replay ${failed.id}`)).toEqual([
    { deadLetterId: failed.id, runId, startedEarlier: true, refusal: null },
  ]);
  expect(await json('dlq discard --all')).toEqual({ discarded: [] });
  expect(await json('subject get order:5')).toMatchObject({
    keys: { code: 'A' },
    statusHistory: [{ name: 'Paid', runId }],
  });
  expect((await penstock('event publish Unheard --id e --wait')).stdout).toContain(
    'No enabled pipeline',
  );
  expect(await penstock('event publish Unheard --id e --wait --pipeline piad')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has started no run of "piad"'),
  });
});

test('a webhook is created, changed, rotated and deleted', async () => {
  const { url } = await json('webhook create erp --scheme token --event-type A --secret-file -', {
    stdin: 'first\r\n',
  });
  const statusWith = async (secret) =>
    (await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${secret}` } })).status;
  expect(await statusWith('first')).toBe(202);
  await penstock(['webhook', 'update', 'erp', '--event-type', '', '--delivery-id-field', 'id']);
  const { secret } = await json('webhook rotate erp --overlap 0s');
  await eventually(async () =>
    expect([await statusWith('first'), await statusWith(secret)]).toEqual([401, 202]),
  );
  expect(await json('webhook list')).toMatchObject([
    { key: 'erp', url, eventType: null, deliveryIdField: 'id' },
  ]);
  await penstock('webhook delete erp');
  expect((await penstock('webhook get erp')).code).toBe(2);
});

test('a schedule is set, replaced, braked and deleted', async () => {
  await save('report', chain(nodes.set('a', 1)));
  const set = (cron, ...more) =>
    penstock(['schedule', 'set', 'nightly', '--pipeline', 'report', '--cron', cron, ...more]);
  await set('0 1 * * *', '--input', '{"a":1}');
  expect((await set(' 30  2 29 2 * ', '--timezone', 'Asia/Kolkata')).stdout).toBe(
    'nightly runs report at "30 2 29 2 *" in Asia/Kolkata, on {}.\n',
  );
  expect((await set('0 1 * * *', '--pipeline', 'raport')).stderr).toContain('no pipeline "raport"');
  expect((await json('schedule get nightly')).input).toEqual({});
  expect(await json('schedule list')).toMatchObject([
    { nextDueAt: expect.stringMatching(/-02-28T21:00:00/), lastDueAt: null },
  ]);
  await penstock('schedule brake');
  expect((await penstock('schedule list')).stdout).toContain('braked');
  await penstock('schedule delete nightly');
  expect(await json('schedule list')).toEqual([]);
});
