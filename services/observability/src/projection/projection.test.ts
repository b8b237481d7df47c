import { create, toBinary } from '@bufbuild/protobuf';
import { ROOT_CONTEXT } from '@opentelemetry/api';
import { EventSchema, PIPELINE_DELETED, timestampOf } from '@penstock/api';
import { Database } from '@penstock/service-kit';
import { eventually, startBackends, useParts } from '@penstock/testing';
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
  database.query('truncate runs, step_outputs, rollups, audit_entries, deleted_pipelines'),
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
  const detail = { case: 'runEnded', value: { runJson: JSON.stringify(run) } };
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
