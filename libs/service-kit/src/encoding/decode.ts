import {
  create,
  fromBinary,
  ScalarType,
  type DescField,
  type DescMessage,
  type MessageShape,
} from '@bufbuild/protobuf';
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { compiledOnce, hasOnlyCommonFields, type Described } from './fields';

/** Reads a message that ends at a position. Gives `undefined` if it is not a usual one. */
type ReadMessage = (reader: BinaryReader, end: number) => Described;

/**
 * Gives the same message as protobuf-es's `fromBinary`, several times as fast. It leaves that to deal
 * with anything unusual, such as a field that this release does not know, or one that comes twice.
 */
export function decode<Desc extends DescMessage>(
  desc: Desc,
  bytes: Uint8Array,
): MessageShape<Desc> {
  return readerOf(desc)(new BinaryReader(bytes), bytes.length) ?? fromBinary(desc, bytes);
}

const readerOf = compiledOnce((desc): ReadMessage => {
  if (!hasOnlyCommonFields(desc)) return () => undefined;
  const empty: Described = create(desc);
  const lists = desc.fields.filter(({ fieldKind }) => fieldKind === 'list');
  const fields = new Map(desc.fields.map((field) => [tagOf(field), compileField(field)]));
  return (reader, end) => {
    const message = Object.assign({}, empty);
    for (const { localName } of lists) message[localName] = [];
    for (const { localName } of desc.oneofs) message[localName] = { case: undefined };
    while (reader.pos < end) {
      if (!fields.get(reader.uint32())?.(reader, message)) return undefined;
    }
    return reader.pos === end ? message : undefined;
  };
});

function tagOf({ number, message, scalar }: DescField): number {
  if (message || scalar === ScalarType.STRING) return (number << 3) | WireType.LengthDelimited;
  return (number << 3) | (scalar === ScalarType.DOUBLE ? WireType.Bit64 : WireType.Varint);
}

/** The reader sets a field of a message, and says whether that went as usual. */
function compileField(field: DescField): (reader: BinaryReader, message: Described) => boolean {
  const read = compileValue(field);
  const { localName: name, oneof, fieldKind } = field;
  return (reader, message) => {
    const value = read(reader);
    if (value === undefined) return false;
    if (fieldKind === 'list') message[name].push(value);
    else if (oneof) {
      if (message[oneof.localName].case) return false;
      message[oneof.localName] = { case: name, value };
    } else if (fieldKind === 'message' && message[name]) return false;
    else message[name] = value;
    return true;
  };
}

function compileValue({ message, scalar }: DescField): (reader: BinaryReader) => Described {
  if (message && !hasOnlyCommonFields(message)) {
    return (reader) => fromBinary(message, reader.bytes());
  }
  if (message) return (reader) => readerOf(message)(reader, reader.uint32() + reader.pos);
  switch (scalar) {
    case ScalarType.STRING:
      return (reader) => reader.string(true);
    case ScalarType.DOUBLE:
      return (reader) => reader.double();
    case ScalarType.BOOL:
      return (reader) => reader.bool();
    case ScalarType.UINT32:
      return (reader) => reader.uint32();
    case ScalarType.INT64:
      return (reader) => reader.int64();
    default:
      return (reader) => reader.int32();
  }
}
