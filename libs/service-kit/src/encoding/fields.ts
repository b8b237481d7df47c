import { ScalarType, type DescField, type DescMessage } from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt';

// What the compiled encoders and the decoder have in common. Each reads a message's descriptor once,
// where protobuf-es reads it anew for each message, and leaves rarer kinds of field to protobuf-es.

/** A message or a field's value, whose descriptor says what it is. */
// oxlint-disable-next-line typescript/no-explicit-any -- there is no type for "whatever this describes"
export type Described = any;

const COMMON_SCALARS = new Set([
  ScalarType.STRING,
  ScalarType.BOOL,
  ScalarType.DOUBLE,
  ScalarType.INT32,
  ScalarType.UINT32,
  ScalarType.INT64,
]);

/** protobuf-es holds these as plain values, and not as messages. */
const UNWRAPPED = /^google\.protobuf\.(?:Struct|\w*Value)$/;

export function hasOnlyCommonFields({ fields }: DescMessage): boolean {
  return fields.every((field) => {
    if (field.fieldKind === 'map' || (field.fieldKind === 'list' && field.packed)) return false;
    if (field.message) return !UNWRAPPED.test(field.message.typeName);
    return field.scalar === undefined || COMMON_SCALARS.has(field.scalar);
  });
}

/** Compiles each message's descriptor when it is first needed, so that a message may hold itself. */
export function compiledOnce<T>(compile: (desc: DescMessage) => T): (desc: DescMessage) => T {
  const compiled = new WeakMap<DescMessage, T>();
  return (desc) => {
    let known = compiled.get(desc);
    if (!known) compiled.set(desc, (known = compile(desc)));
    return known;
  };
}

/** The reader gives a field's value, or `undefined` if the field is to be left out. */
export function presentValueOf(field: DescField): (message: Described) => Described {
  const name = field.localName;
  if (field.fieldKind === 'list') {
    return (message) => (message[name]?.length > 0 ? message[name] : undefined);
  }
  if (field.oneof) {
    const oneof = field.oneof.localName;
    return (message) => (message[oneof]?.case === name ? message[oneof].value : undefined);
  }
  if (field.presence !== FeatureSet_FieldPresence.IMPLICIT) {
    return (message) => message[name] ?? undefined;
  }
  if (field.scalar !== ScalarType.DOUBLE) return (message) => message[name] || undefined;
  // The doubles -0 and NaN are not left out.
  return (message) => (Object.is(message[name], 0) ? undefined : message[name]);
}
