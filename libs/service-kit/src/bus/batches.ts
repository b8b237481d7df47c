import type { MessageInitShape } from '@bufbuild/protobuf';
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { EventBatchSchema, EventSchema, TracedEventSchema, type Event } from '@penstock/api';
import { derivedId } from '../database/ids';
import { encodeInto } from '../encoding/encode';
import { ProtoWriter } from '../encoding/proto-writer';
import { traceFrom, traceHeaders, type Trace } from '../telemetry/trace';
import { subjectOf, type Message } from './stream';

/** Well under the 1 MB that NATS takes, so that one event cannot hold up many. */
export const LARGEST_MESSAGE_BYTES = 256 * 1024;

/** About what an event takes besides its run. */
const ENTRY_BYTES = 768;
/** A text is written into more room than it turns out to need. */
const SPARE_BYTES = 12 * 1024;

const EVENTS_FIELD = EventBatchSchema.field.events.number;
const EVENT_FIELD = TracedEventSchema.field.event.number;
const HEADER_FIELDS = TracedEventSchema.fields.filter(({ number }) => number !== EVENT_FIELD);

/** An event as a plain object, which costs less to make than a message. */
export type NewEvent = MessageInitShape<typeof EventSchema> &
  Pick<Event, 'id' | 'organizationId' | 'type'>;

export interface TracedEvent {
  event: NewEvent;
  trace: Trace;
}

/** An event that has been read from the stream. */
export interface ReceivedEvent extends TracedEvent {
  event: Event;
}

/** An event that has not been decoded yet. */
export interface PackedEvent {
  payload: Uint8Array;
  /** The trace that it was sent in. */
  trace: Trace;
}

interface Batch {
  position: number;
  subject: string;
  ids: string[];
  writer: ProtoWriter;
}

/**
 * Puts events into as few `EventBatch` messages as it can, since most of what an event costs is paid
 * for its message. Events share one if they have the same subject. Those of one run keep their
 * order, and so do those of one subject. The same events always give the same messages.
 */
export function packEvents(events: TracedEvent[]): Message[] {
  const batches: Batch[] = [];
  const latestOfSubject = new Map<string, Batch>();
  const latestOfRun = new Map<string, Batch>();
  const open = (subject: string) => {
    // The first is likely to get all of the events.
    const writer = new ProtoWriter(batches.length === 0 ? expectedBytes(events) : undefined);
    const batch: Batch = { position: batches.length, subject, ids: [], writer };
    batches.push(batch);
    latestOfSubject.set(subject, batch);
    return batch;
  };

  for (const traced of events) {
    const { event } = traced;
    const [subject, runId] = [subjectOf(event), runIdOf(event)];
    let batch = latestOfSubject.get(subject);
    if (!batch || batch.position < (latestOfRun.get(runId)?.position ?? 0)) batch = open(subject);
    const { writer } = batch;
    const before = writer.length;
    writeEntry(writer, traced);
    if (before > 0 && writer.length > LARGEST_MESSAGE_BYTES) {
      batch = open(subject);
      batch.writer.raw(writer.cut(before));
    }
    latestOfRun.set(runId, batch);
    batch.ids.push(event.id);
  }
  return batches.map(({ subject, ids, writer }) => ({
    id: derivedId(subject, ids.join()),
    subject,
    payload: writer.finish(),
  }));
}

function runIdOf({ detail }: NewEvent): string {
  return (detail?.value && 'runId' in detail.value && detail.value.runId) || '';
}

/** Only a guess, which saves growing and moving what has been written. */
function expectedBytesOf({ detail }: NewEvent): number {
  const text = detail?.case === 'runChanged' ? detail.value.runJson : undefined;
  return ENTRY_BYTES + (text?.length ?? 0);
}

function expectedBytes(events: TracedEvent[]): number {
  const sum = events.reduce((bytes, { event }) => bytes + expectedBytesOf(event), 0);
  return Math.min(sum + SPARE_BYTES, LARGEST_MESSAGE_BYTES);
}

function writeEntry(writer: ProtoWriter, { event, trace }: TracedEvent): void {
  const expected = expectedBytesOf(event);
  const entry = writer.begin(EVENTS_FIELD, expected);
  const start = writer.begin(EVENT_FIELD, expected);
  encodeInto(writer, EventSchema, event);
  writer.end(start, expected);
  const headers = traceHeaders(trace);
  for (const { name, number } of HEADER_FIELDS) {
    if (headers[name]) writer.string(number, headers[name]);
  }
  writer.end(entry, expected);
}

/**
 * The events in a message. One that is no batch is given whole, with the trace that its `header`s
 * name. Release 0.1.0 wrote each event so, and whoever decodes it finds out if it is something else.
 */
export function unpackEvents(
  payload: Uint8Array,
  header: (name: string) => string | undefined = () => undefined,
): PackedEvent[] {
  try {
    const reader = new BinaryReader(payload);
    const events: PackedEvent[] = [];
    while (reader.pos < reader.len && reader.tag()[0] === EVENTS_FIELD) {
      events.push(readEntry(reader.bytes()));
    }
    if (events.length > 0) return events;
  } catch {
    // It only began like a batch.
  }
  return [{ payload, trace: traceFrom(header) }];
}

function readEntry(entry: Uint8Array): PackedEvent {
  const reader = new BinaryReader(entry);
  const headers: Record<string, string> = {};
  let payload = entry.subarray(0, 0);
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    const name = HEADER_FIELDS.find((field) => field.number === number)?.name;
    if (number === EVENT_FIELD) payload = reader.bytes();
    else if (name) headers[name] = reader.string();
    else reader.skip(wireType);
  }
  return { payload, trace: traceFrom((name) => headers[name]) };
}
