import { create, toBinary } from '@bufbuild/protobuf';
import { ROOT_CONTEXT } from '@opentelemetry/api';
import { EventSchema, NOT_DURABLE, PIPELINE_DELETED, RunKind, timestampOf } from '@penstock/api';
import { Database } from '@penstock/service-kit';
import { eventually, SEEDED, startBackends, useParts } from '@penstock/test-harness';
import fc from 'fast-check';
import { v7 as uuid } from 'uuid';
import { sweep } from '../retention/retention';
import { DAY_MS } from '../runs/partitions';
import { readRun } from '../runs/read';
import { schema } from '../schema/schema';
import { Intake } from './intake';
import { Projection } from './projection';

const keep = useParts();
const NOW = Date.parse('2027-03-01T12:00:00Z');
const [ACME, OTHER] = [uuid(), uuid()];
const PIPELINES = { [ACME]: uuid(), [OTHER]: uuid() };

let context;
let database;
let projection;

beforeAll(async () => {
  context = await keep(await startBackends()).context();
  database = keep(new Database(context, schema));
  projection = new Projection(database, () => {});
  await eventually(() => database.query('select 1'));
});

beforeEach(() =>
  database.query(
    'truncate runs, run_parts, step_outputs, rollups, audit_entries, deleted_pipelines',
  ),
);

function runEvent({ organizationId = ACME, daysAgo = 0, output = null } = {}) {
  const id = uuid({ msecs: NOW - daysAgo * DAY_MS });
  const steps = [{ nodeId: 'a', status: 'SUCCEEDED', durationMs: 1, output }];
  const run = {
    id,
    pipelineId: PIPELINES[organizationId],
    version: 1,
    kind: 'GATE',
    status: 'SUCCEEDED',
    steps,
  };
  const detail = { case: 'runChanged', value: { runJson: JSON.stringify(run) } };
  return create(EventSchema, { id, organizationId, detail });
}

function changeEvent(action, daysAgo = 0) {
  const msecs = NOW - daysAgo * DAY_MS;
  return create(EventSchema, {
    id: uuid({ msecs }),
    organizationId: ACME,
    occurredAt: timestampOf(new Date(msecs)),
    detail: { case: 'changeMade', value: { action, target: PIPELINES[ACME] } },
  });
}

const column = async (text) => (await database.query(text)).map((row) => Object.values(row)[0]);
const countedRuns = () =>
  column(`select coalesce(sum(count), 0)::int from rollups where node = ''`);
const sweepWith = (runDays) =>
  sweep(database, { now: NOW, runDays, auditDays: 365 }, new AbortController().signal);

test('an event counts once, however often and on however many replicas it comes', async () => {
  const events = [runEvent(), runEvent({ daysAgo: 1 }), changeEvent('pipeline.updated')];
  await Promise.all([
    projection.apply([...events, ...events]),
    projection.apply(events.toReversed()),
  ]);
  await projection.apply(events);
  expect(await column('select count(*)::int from runs')).toEqual([2]);
  expect(await countedRuns()).toEqual([2]);
  expect(await column('select action from audit_entries')).toEqual(['pipeline.updated']);
});

test("a run that comes after its pipeline's deletion is hidden, and then removed", async () => {
  const late = runEvent();
  await projection.apply([changeEvent(PIPELINE_DELETED)]);
  await projection.apply([late]);
  expect(await database.use((sql) => readRun(sql, ACME, late.id))).toBeUndefined();

  await sweepWith({ [ACME]: 30 });
  expect(await column('select id from runs')).toEqual([]);
  expect(await countedRuns()).toEqual([0]);
});

test('an event that cannot be applied is parked, holds up no other, and is tried at the next start', async () => {
  const good = runEvent();
  const payloads = [Buffer.from('not protobuf'), toBinary(EventSchema, good)];
  const intake = keep(new Intake(context, database, projection));
  await intake.take(payloads.map((payload) => ({ subject: 's', payload, trace: ROOT_CONTEXT })));
  expect(await column('select id from runs')).toEqual([good.id]);
  expect(await column(`select encode(payload, 'escape') from parked_events`)).toEqual([
    'not protobuf',
  ]);

  const understoodNow = runEvent();
  await database.query('update parked_events set payload = $1', [
    toBinary(EventSchema, understoodNow),
  ]);
  keep(new Intake(context, database, projection));
  await eventually(async () => expect(await column('select id from parked_events')).toEqual([]));
  expect(await column('select id from runs')).toContain(understoodNow.id);
});

test("retention follows each organization's days, and takes outputs and rollups along", async () => {
  const output = 'x'.repeat(100_000);
  const kept = [
    runEvent({ daysAgo: 6.9, output }),
    runEvent({ organizationId: OTHER, daysAgo: 29 }),
  ];
  const expired = [
    runEvent({ daysAgo: 7.1, output }),
    runEvent({ organizationId: OTHER, daysAgo: 40 }),
    ...Array.from({ length: 2500 }, () => runEvent({ daysAgo: 8 })),
  ];
  await projection.apply([
    ...kept,
    ...expired,
    changeEvent('recent', 300),
    changeEvent('ancient', 400),
  ]);
  await sweepWith({ [ACME]: 7, [OTHER]: 30 });

  expect(await column('select id from runs order by id desc')).toEqual(kept.map(({ id }) => id));
  expect(await column('select run_id from step_outputs')).toEqual([kept[0].id]);
  expect(await countedRuns()).toEqual([2]);
  expect(await column('select action from audit_entries')).toEqual(['recent']);
  expect(await column(`select to_regclass('runs_2027_01_20')`)).toEqual([null]);
  expect(await column(`select to_regclass('runs_2027_01_31')`)).toEqual(['runs_2027_01_31']);
});

/** The events of one durable run, made in the order of its life. */
function durableRun(daysAgo = 0) {
  const msecs = NOW - daysAgo * DAY_MS;
  const ids = { runId: uuid({ msecs }), pipelineId: PIPELINES[ACME] };
  const event = (type, detail, at = msecs) =>
    create(EventSchema, {
      id: uuid(),
      organizationId: ACME,
      type,
      occurredAt: timestampOf(new Date(at)),
      detail,
    });
  let revision = 0;
  return {
    id: ids.runId,
    becomes(status, { type = 'pipeline:run.progress', at, ...more } = {}) {
      const run = {
        ...NOT_DURABLE,
        id: ids.runId,
        pipelineId: ids.pipelineId,
        version: 1,
        kind: 'DURABLE',
      };
      const runJson = JSON.stringify({
        ...run,
        status,
        input: null,
        reasons: [],
        steps: [],
        ...more,
      });
      const value = { ...ids, kind: RunKind.DURABLE, revision: ++revision, runJson };
      return event(type, { case: 'runChanged', value }, at);
    },
    reports(place, status, attempts = []) {
      const stepsJson = JSON.stringify([
        { nodeId: place.join('.'), status, durationMs: 1, output: null, attempts, place },
      ]);
      return event('pipeline:step', {
        case: 'stepsChanged',
        value: { ...ids, version: 1, stepsJson },
      });
    },
  };
}

test('a durable run reads the same whatever the order, batching and repeats of its events', () => {
  const batches = fc.array(fc.array(fc.nat(10), { maxLength: 6 }), { maxLength: 4 });
  const order = fc.shuffledSubarray([...Array(11).keys()], { minLength: 11 });
  const property = fc.asyncProperty(batches, order, async (early, all) => {
    await database.query('truncate rollups');
    const run = durableRun();
    const events = [
      run.becomes('QUEUED', { input: { total: 7 } }),
      run.becomes('RUNNING'),
      run.reports([0], 'RUNNING'),
      run.reports([0, 10, 0], 'SUCCEEDED'),
      run.reports([0, 2, 0], 'RUNNING'),
      run.reports([0, 2, 0], 'RETRYING', [{}]),
      run.reports([0, 2, 0], 'SUCCEEDED', [{}, {}]),
      run.reports([0], 'SUCCEEDED'),
      run.reports([1], 'FAILED'),
      run.becomes('FAILED', { deadLetter: 'OPEN' }),
      run.becomes('FAILED', { deadLetter: 'DISCARDED', type: 'pipeline:run.settled' }),
    ];
    for (const batch of [...early, all]) {
      await projection.apply(batch.map((index) => events[index]));
    }

    const read = await database.use((sql) => readRun(sql, ACME, run.id));
    expect(read).toMatchObject({ status: 'FAILED', deadLetter: 'DISCARDED', input: { total: 7 } });
    expect(read.timeline.map(({ status }) => status)).toEqual(['QUEUED', 'RUNNING', 'FAILED']);
    expect(read.steps.map(({ nodeId, status }) => `${nodeId} ${status}`)).toEqual([
      '0 SUCCEEDED',
      '0.2.0 SUCCEEDED',
      '0.10.0 SUCCEEDED',
      '1 FAILED',
    ]);
    expect(await column('select sum(count)::int from rollups group by node')).toEqual([
      1, 1, 1, 1, 1,
    ]);
  });
  return fc.assert(property, { ...SEEDED, numRuns: 20 });
});

test('retention spares live runs and open dead letters, and counts from the end', async () => {
  const [live, open, endedLately, endedLongAgo] = [40, 41, 42, 42].map(durableRun);
  await projection.apply([
    live.becomes('RUNNING'),
    open.becomes('FAILED', { deadLetter: 'OPEN' }),
    endedLately.becomes('SUCCEEDED', { at: NOW - DAY_MS }),
    endedLongAgo.becomes('SUCCEEDED'),
  ]);
  await sweepWith({ [ACME]: 30 });
  const kept = [live.id, open.id, endedLately.id];
  expect(await column('select id from runs order by id desc')).toEqual(kept);
  expect(await column('select run_id from run_parts order by 1 desc')).toEqual(kept);
});
