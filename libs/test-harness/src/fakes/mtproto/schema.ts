import { createRequire } from 'node:module';
import { unzipSync } from 'node:zlib';
import {
  __tlReaderMap,
  __tlWriterMap,
  TlBinaryReader,
  TlBinaryWriter,
} from '@mtcute/node/utils.js';

// mtcute can read only what a server sends. Readers for what a client sends are made from its schema.

interface Entry {
  id: number;
  name: string;
  arguments: {
    name: string;
    type: string;
    typeModifiers?: { predicate?: string; isVector?: boolean };
  }[];
}

const GZIP_PACKED = 0x3072cfa1;
const PRIMITIVES = [
  'int',
  'int53',
  'long',
  'double',
  'string',
  'bytes',
  'int128',
  'int256',
] as const;

const load = createRequire(import.meta.url);
const entries: Entry[] = [
  ...load('@mtcute/core/tl/api-schema.json').e,
  ...load('@mtcute/core/tl/mtp-schema.json'),
];

function readValue(reader: TlBinaryReader, type: string): unknown {
  if (type === '#') return reader.uint();
  if (type === 'true') return true;
  return reader[PRIMITIVES.find((each) => each === type) ?? 'object']();
}

function readEntry(reader: TlBinaryReader, entry: Entry) {
  const object: Record<string, unknown> = { _: entry.name };
  for (const { name, type, typeModifiers: { predicate, isVector } = {} } of entry.arguments) {
    const [flags, bit] = predicate?.split('.') ?? [];
    if (flags && !(Number(object[flags]) & (1 << Number(bit)))) continue;
    object[camelCase(name)] = isVector
      ? reader.vector(() => readValue(reader, type))
      : readValue(reader, type);
  }
  return object;
}

const readers = {
  ...Object.fromEntries(
    entries.map((entry) => [entry.id, (reader: TlBinaryReader) => readEntry(reader, entry)]),
  ),
  ...__tlReaderMap,
  [GZIP_PACKED]: (reader: TlBinaryReader) => decode(unzipSync(reader.bytes())),
};

// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller knows the protocol's step
export function decode<T>(bytes: Uint8Array): T {
  return TlBinaryReader.deserializeObject<T>(readers, bytes);
}

export function encode(value: { _: string } | true): Buffer {
  if (value === true) return Buffer.from('b5757299', 'hex');
  return Buffer.from(TlBinaryWriter.serializeObject(__tlWriterMap, value));
}

/** An object of a type whose members are all needed, and matter to no test. */
export function blank(name: string): { _: string } {
  const members = entries.find((each) => each.name === name)?.arguments ?? [];
  const blanks: Record<string, unknown> = { int: 0, string: '', Bool: false };
  const needed = members.filter(({ typeModifiers }) => !typeModifiers?.predicate);
  return {
    _: name,
    ...Object.fromEntries(needed.map((each) => [camelCase(each.name), blanks[each.type]])),
  };
}

function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
