import {
  create,
  ScalarType,
  toJson,
  type DescField,
  type DescMessage,
  type MessageInitShape,
} from '@bufbuild/protobuf';
import { compiledOnce, hasOnlyCommonFields, presentValueOf, type Described } from './fields';

type Convert = (value: Described) => unknown;

/** Gives the same text as protobuf-es's `toJsonString`, and takes a message as `encode` does. */
export function encodeJson<Desc extends DescMessage>(desc: Desc, message: MessageInitShape<Desc>) {
  return JSON.stringify(converterOf(desc)(message));
}

const converterOf = compiledOnce((desc): Convert => {
  // Timestamps, durations and the like have JSON forms of their own.
  if (!hasOnlyCommonFields(desc) || desc.typeName.startsWith('google.protobuf.')) {
    return (message) => toJson(desc, create(desc, message));
  }
  const fields = desc.fields
    .toSorted((left, right) => left.number - right.number)
    .map((field) => ({
      name: field.jsonName,
      read: presentValueOf(field),
      convert: compileField(field),
    }));
  return (message) => {
    const json: Record<string, unknown> = {};
    for (const { name, read, convert } of fields) {
      const value = read(message);
      if (value !== undefined) json[name] = convert(value);
    }
    return json;
  };
});

function compileField(field: DescField): Convert {
  const convert = compileValue(field);
  return field.fieldKind === 'list' ? (list) => list.map(convert) : convert;
}

function compileValue({ message, enum: choices, scalar }: DescField): Convert {
  if (message) return (value) => converterOf(message)(value);
  if (choices) return (value) => choices.value[value]?.name ?? value;
  if (scalar === ScalarType.INT64) return String;
  if (scalar !== ScalarType.DOUBLE) return (value) => value;
  return (value) => (Number.isFinite(value) ? value : String(value));
}
