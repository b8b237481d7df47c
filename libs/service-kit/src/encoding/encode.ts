import {
  create,
  ScalarType,
  toBinary,
  type DescField,
  type DescMessage,
  type MessageInitShape,
} from '@bufbuild/protobuf';
import { compiledOnce, hasOnlyCommonFields, presentValueOf, type Described } from './fields';
import { ProtoWriter } from './proto-writer';

type Write = (writer: ProtoWriter, value: Described) => void;

/**
 * Gives the same bytes as protobuf-es's `toBinary`, several times as fast. The message may be a plain
 * object that lacks some fields, and is trusted to fit its type.
 */
export function encode<Desc extends DescMessage>(desc: Desc, message: MessageInitShape<Desc>) {
  const writer = new ProtoWriter();
  encodeInto(writer, desc, message);
  return writer.finish();
}

/** The same, after what a writer has already. */
export function encodeInto<Desc extends DescMessage>(
  writer: ProtoWriter,
  desc: Desc,
  message: MessageInitShape<Desc>,
): void {
  writerOf(desc)(writer, message);
}

const writerOf = compiledOnce((desc): Write => {
  const byLibrary: Write = (writer, message) => writer.raw(toBinary(desc, create(desc, message)));
  if (!hasOnlyCommonFields(desc)) return byLibrary;
  const fields = desc.fields
    .toSorted((left, right) => left.number - right.number)
    .map((field) => ({ read: presentValueOf(field), write: compileField(field) }));
  return (writer, message) => {
    // It has fields that this release does not know.
    if (message.$unknown) return byLibrary(writer, message);
    for (const { read, write } of fields) {
      const value = read(message);
      if (value !== undefined) write(writer, value);
    }
  };
});

function compileField(field: DescField): Write {
  const write = compileValue(field);
  if (field.fieldKind !== 'list') return write;
  return (writer, list) => {
    for (const value of list) write(writer, value);
  };
}

function compileValue({ number, message, scalar }: DescField): Write {
  if (message) {
    let write: Write | undefined;
    // The next message is likely to be about as long as the last.
    let expectedBytes = 0;
    return (writer, value) => {
      const expected = expectedBytes;
      const start = writer.begin(number, expected);
      (write ??= writerOf(message))(writer, value);
      expectedBytes = writer.length - start;
      writer.end(start, expected);
    };
  }
  switch (scalar) {
    case ScalarType.STRING:
      return (writer, value) => writer.string(number, value);
    case ScalarType.DOUBLE:
      return (writer, value) => writer.double(number, value);
    case ScalarType.BOOL:
      return (writer, value) => writer.integer(number, Number(value));
    default:
      return (writer, value) => writer.integer(number, value);
  }
}
