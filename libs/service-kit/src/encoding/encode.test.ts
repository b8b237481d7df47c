import { create, fromBinary, ScalarType, toBinary } from '@bufbuild/protobuf';
import * as api from '@penstock/api';
import fc from 'fast-check';
import { encode } from './encode';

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
  const members = (depth === 0 ? [] : desc.members).map((member) => [
    member.localName,
    fc.oneof(...(member.fields ?? [member]).map((field) => valuesOf(field, depth))),
  ]);
  return fc.record(Object.fromEntries(members), { requiredKeys: [] });
}

const services = Object.values(api).filter((each) => each?.kind === 'service');
const answers = services.flatMap(({ methods }) => methods.map(({ output }) => output));

test('every answer and event has the bytes that protobuf-es would give it', () => {
  expect(answers.length).toBeGreaterThan(100);
  for (const desc of new Set([api.EventSchema, ...answers])) {
    const isAlike = (init) => {
      const message = create(desc, init);
      return encode(desc, message).equals(toBinary(desc, message));
    };
    fc.assert(fc.property(messagesOf(desc, 4), isAlike), { seed: 19, numRuns: 15 });
  }
});

test('fields that this release does not know are kept', () => {
  const bytes = Buffer.from([0x0a, 1, 0x41, 0x78, 7]);
  expect(encode(api.EventSchema, fromBinary(api.EventSchema, bytes))).toEqual(bytes);
});
