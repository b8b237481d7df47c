import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { EventBatchSchema, EventSchema } from '@penstock/api';
import fc from 'fast-check';
import { NO_TRACE, traceFrom, traceHeaders } from '../telemetry/trace';
import { LARGEST_MESSAGE_BYTES, packEvents, unpackEvents } from './batches';
import { subjectOf } from './stream';

const HEADERS = {
  traceparent: `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`,
  tracestate: 'shop=1',
  baggage: 'region=south',
};

function traced(id, { runId = id, type = 'completed', organizationId = 'acme', bytes = 10 } = {}) {
  const detail = { case: 'runChanged', value: { runId, runJson: 'x'.repeat(bytes) } };
  const event = create(EventSchema, { id, organizationId, type: `pipeline:run.${type}`, detail });
  return { event, trace: NO_TRACE };
}

const eventsIn = ({ payload }) =>
  fromBinary(EventBatchSchema, payload).events.map(({ event }) => event);
const idsIn = (message) => eventsIn(message).map(({ id }) => id);

test('events of one organization and type share a message', () => {
  const messages = packEvents([
    traced('a1', { runId: 'a', type: 'queued' }),
    traced('a2', { runId: 'a', type: 'started' }),
    traced('b1', { runId: 'b', type: 'queued' }),
    traced('b2', { runId: 'b', type: 'started' }),
    traced('c1', { type: 'queued', organizationId: 'other' }),
  ]);
  expect(messages.map((message) => [message.subject, ...idsIn(message)])).toEqual([
    ['penstock.events.acme.pipeline.run.queued', 'a1', 'b1'],
    ['penstock.events.acme.pipeline.run.started', 'a2', 'b2'],
    ['penstock.events.other.pipeline.run.queued', 'c1'],
  ]);
});

test('each event is in one message of its subject, in the order of its run and of its subject', () => {
  const options = fc.record({
    runId: fc.constantFrom('a', 'b', 'c'),
    type: fc.constantFrom('queued', 'started', 'completed'),
    bytes: fc.constantFrom(10, 10, 100_000, 300_000),
  });
  const holds = (all) => {
    const given = all.map((each, index) => traced(String(index), each));
    const messages = packEvents(given);
    for (const message of messages) {
      const events = eventsIn(message);
      expect(new Set(events.map(subjectOf))).toEqual(new Set([message.subject]));
      expect(events.length === 1 || message.payload.length <= LARGEST_MESSAGE_BYTES).toBe(true);
    }
    for (const keyOf of [subjectOf, ({ detail }) => detail.value.runId]) {
      const sorted = (events) =>
        events
          .toSorted((left, right) => keyOf(left).localeCompare(keyOf(right)))
          .map(({ id }) => id);
      expect(sorted(messages.flatMap(eventsIn))).toEqual(sorted(given.map(({ event }) => event)));
    }
  };
  fc.assert(fc.property(fc.array(options, { maxLength: 12 }), holds), { seed: 19, numRuns: 60 });
});

test('only the very same events give a message the same id', () => {
  const idOf = (...ids) => packEvents(ids.map((id) => traced(id)))[0].id;
  expect(idOf('a', 'b')).toBe(idOf('a', 'b'));
  expect(new Set([idOf('a'), idOf('a', 'b'), idOf('a', 'c', 'b')]).size).toBe(3);
});

test('each event keeps its own trace', () => {
  const first = { ...traced('a'), trace: traceFrom((name) => HEADERS[name]) };
  const [{ payload }] = packEvents([first, traced('b')]);
  expect(fromBinary(EventBatchSchema, payload).events[0]).toMatchObject(HEADERS);
  expect(unpackEvents(payload).map(({ trace }) => traceHeaders(trace))).toEqual([HEADERS, {}]);
});

test.each([
  ['an event as release 0.1.0 wrote it', toBinary(EventSchema, traced('a').event)],
  ['a batch that is cut short', packEvents([traced('a'), traced('b')])[0].payload.subarray(0, -3)],
  ['nothing', new Uint8Array()],
])('%s is given whole, with the trace in its headers', (_, payload) => {
  const events = unpackEvents(payload, (name) => HEADERS[name]);
  expect(events.map((each) => [each.payload, traceHeaders(each.trace)])).toEqual([
    [payload, HEADERS],
  ]);
});
