import { create, fromBinary, ScalarType, toBinary, toJsonString } from '@bufbuild/protobuf';
import * as api from '@penstock/api';
import fc from 'fast-check';
import { decode } from './decode';
import { encode } from './encode';
import { encodeJson } from './encode-json';

const texts = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ minLength: 50, maxLength: 140 }),
  fc.nat(20_000).map((length) => 'é'.repeat(length)),
);

const SCALARS = {
  [ScalarType.STRING]: texts,
  [ScalarType.BOOL]: fc.boolean(),
  [ScalarType.INT32]: fc.integer(),
  [ScalarType.UINT32]: fc.nat(2 ** 32 - 1),
  [ScalarType.INT64]: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  [ScalarType.UINT64]: fc.bigInt(0n, 2n ** 64n - 1n),
  [ScalarType.DOUBLE]: fc.double(),
  [ScalarType.BYTES]: fc.uint8Array(),
};

function valuesOf(field, depth) {
  const one = field.message
    ? messagesOf(field.message, depth - 1)
    : field.enum
      ? fc.constantFrom(...field.enum.values.map(({ number }) => number))
      : SCALARS[field.scalar];
  if (field.fieldKind === 'list') return fc.array(one, { maxLength: 2 });
  if (field.fieldKind === 'map') return fc.dictionary(fc.constantFrom('a', 'b'), one);
  return field.oneof ? one.map((value) => ({ case: field.localName, value })) : one;
}

function messagesOf(desc, depth) {
  // JSON can hold only the times that make sense.
  if (/Timestamp$|Duration$/.test(desc.typeName) && desc.typeName.startsWith('google.')) {
    return fc.record({ seconds: fc.bigInt(0n, 2n ** 32n), nanos: fc.nat(999_999_999) });
  }
  const members = (depth === 0 ? [] : desc.members).map((member) => [
    member.localName,
    fc.oneof(...(member.fields ?? [member]).map((field) => valuesOf(field, depth))),
  ]);
  return fc.record(Object.fromEntries(members), { requiredKeys: [] });
}

const services = Object.values(api).filter((each) => each?.kind === 'service');
const messages = new Set([
  api.EventSchema,
  ...services.flatMap(({ methods }) => methods.flatMap(({ input, output }) => [input, output])),
]);

function outcomeOf(work) {
  try {
    return work();
  } catch {
    return 'refused';
  }
}

test('every request, answer and event is written and read as protobuf-es would', () => {
  expect(messages.size).toBeGreaterThan(200);
  for (const desc of messages) {
    const isAlike = (init) => {
      const message = create(desc, init);
      const bytes = Buffer.from(toBinary(desc, message));
      expect([encode(desc, init).equals(bytes), encode(desc, message).equals(bytes)]).toEqual([
        true,
        true,
      ]);
      expect(decode(desc, bytes)).toStrictEqual(fromBinary(desc, bytes));
      expect(outcomeOf(() => encodeJson(desc, init))).toBe(
        outcomeOf(() => toJsonString(desc, message)),
      );
    };
    fc.assert(fc.property(messagesOf(desc, 4), isAlike), { seed: 19, numRuns: 8 });
  }
});

test('damaged or joined messages are read, or refused, as protobuf-es would', () => {
  const events = messagesOf(api.EventSchema, 3).map((init) => encode(api.EventSchema, init));
  const isAlike = (parts, at, byte) => {
    const bytes = Buffer.concat(parts);
    if (byte !== null) bytes[at % bytes.length] = byte;
    expect(outcomeOf(() => decode(api.EventSchema, bytes))).toStrictEqual(
      outcomeOf(() => fromBinary(api.EventSchema, bytes)),
    );
  };
  const [parts, bytes] = [fc.array(events, { maxLength: 2 }), fc.option(fc.nat(255))];
  fc.assert(fc.property(parts, fc.nat(), bytes, isAlike), { seed: 20, numRuns: 400 });
});

test('fields that this release does not know are kept', () => {
  const bytes = Buffer.from([0x0a, 1, 0x41, 0x78, 7]);
  expect(encode(api.EventSchema, decode(api.EventSchema, bytes))).toEqual(bytes);
});
