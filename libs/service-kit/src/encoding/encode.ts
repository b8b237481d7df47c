import {
  ScalarType,
  toBinary,
  type DescField,
  type DescMessage,
  type MessageShape,
} from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt';
import { ProtoWriter } from './proto-writer';

// oxlint-disable-next-line typescript/no-explicit-any -- a descriptor says what each value is
type Write = (writer: ProtoWriter, value: any) => void;

const compiled = new WeakMap<DescMessage, Write>();

/**
 * Gives the same bytes as protobuf-es's `toBinary`, several times as fast. It reads a message's
 * descriptor once, and not for each message. The message is trusted to fit its type.
 */
export function encode<Desc extends DescMessage>(desc: Desc, message: MessageShape<Desc>): Buffer {
  const writer = new ProtoWriter();
  writerOf(desc)(writer, message);
  return writer.finish();
}

function writerOf(desc: DescMessage): Write {
  let write = compiled.get(desc);
  if (!write) compiled.set(desc, (write = compileMessage(desc)));
  return write;
}

/** A message that has a rarer kind of field, or fields that this release does not know, is left to the library. */
function compileMessage(desc: DescMessage): Write {
  const byLibrary: Write = (writer, message) => writer.raw(toBinary(desc, message));
  const fields = desc.fields
    .toSorted((left, right) => left.number - right.number)
    .map(compileField);
  if (!fields.every((write) => write !== undefined)) return byLibrary;
  return (writer, message) => {
    if (message.$unknown) return byLibrary(writer, message);
    for (const write of fields) write(writer, message);
  };
}

function compileField(field: DescField): Write | undefined {
  const write = compileValue(field);
  if (!write) return undefined;
  const name = field.localName;
  if (field.fieldKind === 'list') {
    return (writer, message) => {
      for (const value of message[name]) write(writer, value);
    };
  }
  if (field.oneof) {
    const oneof = field.oneof.localName;
    return (writer, message) => message[oneof].case === name && write(writer, message[oneof].value);
  }
  if (field.presence === FeatureSet_FieldPresence.IMPLICIT) {
    // An empty text, a zero and `false` are left out. The doubles -0 and NaN are not.
    const isZero = (value: unknown) => !value && !Object.is(value, -0) && !Number.isNaN(value);
    return (writer, message) => isZero(message[name]) || write(writer, message[name]);
  }
  return (writer, message) => message[name] === undefined || write(writer, message[name]);
}

function compileValue(field: DescField): Write | undefined {
  const { number, message } = field;
  if (field.fieldKind === 'map' || (field.fieldKind === 'list' && field.packed)) return undefined;
  if (message) {
    // These are held as plain values, and not as messages.
    if (/^google\.protobuf\.(?:Struct|\w+Value)$/.test(message.typeName)) return undefined;
    return (writer, value) => {
      const start = writer.begin(number);
      writerOf(message)(writer, value);
      writer.end(start);
    };
  }
  switch (field.scalar ?? ScalarType.INT32) {
    case ScalarType.STRING:
      return (writer, value) => writer.string(number, value);
    case ScalarType.DOUBLE:
      return (writer, value) => writer.double(number, value);
    case ScalarType.BOOL:
      return (writer, value) => writer.integer(number, Number(value));
    case ScalarType.INT32:
    case ScalarType.UINT32:
    case ScalarType.INT64:
      return (writer, value) => writer.integer(number, value);
    default:
      return undefined;
  }
}
