import { create, fromBinary } from '@bufbuild/protobuf';
import { EventSchema } from '@penstock/api';
import { eventually, startBackends, useParts } from '@penstock/test-harness';
import {
  Bus,
  consumeEvents,
  CREATE_JOBS_TABLE,
  Database,
  ForwardMigration,
  Outbox,
  traceIdOf,
} from '..';
import { traceFrom } from '../telemetry/trace';
import { STREAM } from './stream';

class CreateJobs extends ForwardMigration {
  name = 'CreateJobs1798675200000';
  sql = CREATE_JOBS_TABLE;
}

const keep = useParts();
const TRACE_ID = 'ab'.repeat(16);
const trace = traceFrom((name) =>
  name === 'traceparent' ? `00-${TRACE_ID}-${'cd'.repeat(8)}-01` : undefined,
);

const eventOf = (id) =>
  create(EventSchema, {
    id,
    organizationId: 'acme',
    type: 'pipeline:run.completed',
    detail: { case: 'runChanged', value: { runJson: 'x'.repeat(10_000) } },
  });

async function start(env) {
  const context = await keep(await startBackends()).context(env);
  const { closers } = context;
  const schema = { name: 'sample', entities: [], migrations: [CreateJobs] };
  const database = closers.add(new Database(context, schema));
  const bus = closers.add(new Bus(context));
  const outbox = closers.add(new Outbox(context, { database, bus }));
  await eventually(() => expect(database.isOpen && bus.session).toBeTruthy());
  const consume = (handle) =>
    closers.add(consumeEvents(context, bus, { name: 'reader', isReady: () => true, handle }));
  return { database, bus, outbox, consume };
}

test('a full stream loses nothing: events wait in Postgres until a consumer has made room', async () => {
  const { database, bus, outbox, consume } = await start({ PENSTOCK_STREAM_MAX_BYTES: '200KiB' });
  await bus.session.manager.consumers.add(STREAM, {
    durable_name: 'never-reads',
    ack_policy: 'explicit',
  });
  const ids = Array.from({ length: 40 }, (_, index) => `event-${index}`);
  for (const id of ids) await outbox.send([{ event: eventOf(id), trace }]);
  expect((await database.query('select id from jobs')).length).toBeGreaterThan(0);

  const delivered = [];
  consume(async (batch) => void delivered.push(...batch));
  await eventually(() =>
    expect(new Set(delivered.map(({ payload }) => fromBinary(EventSchema, payload).id))).toEqual(
      new Set(ids),
    ),
  );
  expect(
    new Set(delivered.map(({ subject, trace: its }) => `${subject} ${traceIdOf(its)}`)),
  ).toEqual(new Set([`penstock.events.acme.pipeline.run.completed ${TRACE_ID}`]));
});

test('a stream that someone deleted is made again', async () => {
  const { bus, outbox, consume } = await start();
  const seen = [];
  consume(async (batch) => void seen.push(...batch));
  await bus.session.manager.streams.delete(STREAM);
  await outbox.send([{ event: eventOf('after'), trace }]);
  await eventually(() => expect(seen).toHaveLength(1));
});

test('a batch that fails comes again, and an outbox at its limit refuses', async () => {
  const { outbox, consume } = await start({
    PENSTOCK_STREAM_MAX_BYTES: '15KiB',
    PENSTOCK_OUTBOX_LIMIT: '1',
  });
  await outbox.send([{ event: eventOf('on the stream'), trace }]);
  await outbox.send([{ event: eventOf('in the outbox'), trace }]);
  await expect(outbox.send([{ event: eventOf('one too many'), trace }])).rejects.toThrow(
    'limit of 1 messages',
  );

  const seen = [];
  consume(async (batch) => {
    seen.push(...batch.map(({ payload }) => fromBinary(EventSchema, payload).id));
    if (seen.length === 1) throw new Error('Not now');
  });
  await eventually(() => expect(seen).toEqual(['on the stream', 'on the stream', 'in the outbox']));
});
