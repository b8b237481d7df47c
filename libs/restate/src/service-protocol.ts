import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { Journal } from '@penstock/api';
import { invocationBytes } from './ids';

// As much of Restate's service protocol as it takes to play a journal to an SDK, and to read what
// the SDK says to it.

const HEADER_BYTES = 8;

const START = 0x0000;
const SUSPENSION = 0x0001;
const ERROR = 0x0002;
const COMMAND = 0x0400;
const OUTPUT = 0x0401;
const NOTIFICATION = 0x8000;

/** A command's type is `COMMAND` plus this, and that of its completion `NOTIFICATION` plus this. */
const OFFSETS = new Map(
  Object.entries({
    Input: 0x00,
    Output: 0x01,
    GetLazyState: 0x02,
    SetState: 0x03,
    ClearState: 0x04,
    ClearAllState: 0x05,
    GetLazyStateKeys: 0x06,
    GetEagerState: 0x07,
    GetEagerStateKeys: 0x08,
    GetPromise: 0x09,
    PeekPromise: 0x0a,
    CompletePromise: 0x0b,
    Sleep: 0x0c,
    Call: 0x0d,
    OneWayCall: 0x0e,
    CallInvocationId: 0x0e,
    SendSignal: 0x10,
    Run: 0x11,
    AttachInvocation: 0x12,
    GetInvocationOutput: 0x13,
    CompleteAwakeable: 0x14,
    Signal: 0x7bff,
  }),
);

/** The protocol version for a journal whose invocation has not reached a deployment yet. */
const LATEST_PROTOCOL = 7;

/** The request in which Restate would have a service replay the journal. */
export function replayRequest(service: string, journal: Journal, signal?: AbortSignal): Request {
  const version = journal.protocolVersion || LATEST_PROTOCOL;
  return new Request(`http://check/invoke/${service}/${journal.handler}`, {
    method: 'POST',
    headers: { 'content-type': `application/vnd.restate.invocation.v${version}` },
    body: replayOf(journal),
    signal,
  });
}

/** The entry that an SDK's error points at. Only commands count, from 0 for the input. */
export function commandAt({ entries }: Journal, index: number | undefined) {
  const entry = entries.filter(({ type }) => type.startsWith('Command'))[index ?? -1];
  return entry && { type: entry.type.replace('Command: ', ''), name: entry.name };
}

function replayOf(journal: Journal): Buffer {
  const { invocationId, entries, key, idempotencyKey } = journal;
  const start = new BinaryWriter();
  start.tag(1, WireType.LengthDelimited).bytes(invocationBytes(invocationId));
  start.tag(2, WireType.LengthDelimited).string(invocationId);
  start.tag(3, WireType.Varint).uint32(entries.length);
  // It is given no state, and finds in the journal what it has read.
  start.tag(5, WireType.Varint).bool(true);
  start.tag(6, WireType.LengthDelimited).string(key);
  if (idempotencyKey) start.tag(12, WireType.LengthDelimited).string(idempotencyKey);
  return Buffer.concat([
    ...frame(START, start.finish()),
    ...entries.flatMap(({ type, raw }) => frame(typeOf(type), raw)),
  ]);
}

function typeOf(entryType: string): number {
  const [family, name = ''] = entryType.split(': ');
  const offset = OFFSETS.get(name);
  if (offset === undefined) {
    throw new RangeError(`Its journal holds the unknown entry "${entryType}"`);
  }
  return (family === 'Command' ? COMMAND : NOTIFICATION) + offset;
}

function frame(type: number, message: Uint8Array): Uint8Array[] {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt16BE(type);
  header.writeUInt32BE(message.length, 4);
  return [header, message];
}

/** How an SDK ended an attempt. */
export type Ending =
  | { kind: 'suspension'; awaiting: string[] }
  | { kind: 'error'; code: number; message: string; commandIndex: number | undefined }
  | { kind: 'end'; hasFailed: boolean };

export function endingOf(output: Buffer): Ending {
  let hasFailed = false;
  for (let at = 0; at < output.length;) {
    const type = output.readUInt16BE(at);
    const end = at + HEADER_BYTES + output.readUInt32BE(at + 4);
    const fields = fieldsOf(output.subarray(at + HEADER_BYTES, end));
    at = end;
    if (type === OUTPUT) hasFailed = fields.bytes(15).length > 0;
    if (type === SUSPENSION) {
      return { kind: 'suspension', awaiting: fields.bytes(4).flatMap(leavesOf) };
    }
    if (type === ERROR) {
      const message = new TextDecoder().decode(fields.bytes(2)[0]);
      return {
        kind: 'error',
        code: fields.numbers(1)[0] ?? 0,
        message,
        commandIndex: fields.numbers(4)[0],
      };
    }
  }
  return { kind: 'end', hasFailed };
}

/** What a future waits for, named as in Restate's own JSON. */
function leavesOf(future: Uint8Array): string[] {
  const fields = fieldsOf(future);
  return [
    ...fields.numbers(1).map((id) => `CompletionId ${id}`),
    ...fields.numbers(2).map((index) => `SignalIndex ${index}`),
    ...fields.bytes(3).map((name) => `SignalName ${new TextDecoder().decode(name)}`),
    ...fields.bytes(4).flatMap(leavesOf),
  ];
}

/** The same, of a `suspended_waiting_future_json`. */
export function leavesIn(futureJson: string): Set<string> {
  const leaves = new Set<string>();
  JSON.parse(futureJson, (name, value: unknown) => {
    if (typeof value === 'string' || typeof value === 'number') leaves.add(`${name} ${value}`);
    return value;
  });
  return leaves;
}

function fieldsOf(message: Uint8Array) {
  const reader = new BinaryReader(message);
  const fields: { number: number; value: Uint8Array | number }[] = [];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (type === WireType.LengthDelimited) fields.push({ number, value: reader.bytes() });
    else if (type === WireType.Varint) fields.push({ number, value: Number(reader.uint64()) });
    else reader.skip(type);
  }
  const valuesOf = (wanted: number) =>
    fields.filter(({ number }) => number === wanted).map(({ value }) => value);
  return {
    bytes: (number: number) => valuesOf(number).filter((value) => typeof value !== 'number'),
    numbers: (number: number) =>
      valuesOf(number).flatMap((value) => (typeof value === 'number' ? value : unpacked(value))),
  };
}

function unpacked(bytes: Uint8Array): number[] {
  const reader = new BinaryReader(bytes);
  const numbers = [];
  while (reader.pos < reader.len) numbers.push(reader.uint32());
  return numbers;
}
