import {
  clone,
  create,
  createFileRegistry,
  fromBinary,
  type FileRegistry,
} from '@bufbuild/protobuf';
import { protoCamelCase } from '@bufbuild/protobuf/reflect';
import * as wkt from '@bufbuild/protobuf/wkt';
import type { DescriptorProto, FileDescriptorProto } from '@bufbuild/protobuf/wkt';

/** Descriptors often leave these out, or have them in a form that has lost their JSON mapping. */
const WELL_KNOWN = [
  wkt.file_google_protobuf_any,
  wkt.file_google_protobuf_descriptor,
  wkt.file_google_protobuf_duration,
  wkt.file_google_protobuf_empty,
  wkt.file_google_protobuf_field_mask,
  wkt.file_google_protobuf_struct,
  wkt.file_google_protobuf_timestamp,
  wkt.file_google_protobuf_wrappers,
].map(({ proto }) => proto);

/** Reads what `buf build` or `protoc --descriptor_set_out` writes. It throws if that is not whole. */
export function readDescriptorSet(bytes: Uint8Array): FileRegistry {
  return linkDescriptors(fromBinary(wkt.FileDescriptorSetSchema, bytes).file);
}

/**
 * Makes usable types of some files' descriptors, in any order. It goes by the types that they refer to,
 * since the reflection of gRPC for Node lists no imports, and gives names relative to where they stand.
 */
export function linkDescriptors(given: FileDescriptorProto[]): FileRegistry {
  const files = [...WELL_KNOWN, ...given.filter((file) => file.package !== 'google.protobuf')].map(
    (file) => clone(wkt.FileDescriptorProtoSchema, file),
  );
  const homes = new Map<string, FileDescriptorProto>();
  for (const file of files) {
    const scope = scopeOf(file);
    for (const { name } of file.enumType) homes.set(`${scope}.${name}`, file);
    for (const [name, message] of messagesIn(file.messageType, scope)) {
      homes.set(name, file);
      for (const inner of message.enumType) homes.set(`${name}.${inner.name}`, file);
    }
  }

  const ordered = new Set<FileDescriptorProto>();
  const begun = new Set<FileDescriptorProto>();
  function link(file: FileDescriptorProto): void {
    if (begun.has(file)) return;
    begun.add(file);
    const resolve = (name: string, scope: string) => {
      const whole = candidatesFor(name, scope).find((each) => homes.has(each));
      const home = homes.get(whole ?? '');
      if (!whole || !home) {
        throw new Error(
          `${file.name} refers to ${name.replace(/^\./, '')}, which is not described`,
        );
      }
      link(home);
      return whole;
    };
    for (const [name, message] of messagesIn(file.messageType, scopeOf(file))) {
      message.extension = [];
      for (const field of message.field) {
        field.jsonName ||= protoCamelCase(field.name);
        if (field.typeName) field.typeName = resolve(field.typeName, name);
      }
    }
    for (const method of file.service.flatMap((service) => service.method)) {
      method.inputType = resolve(method.inputType, scopeOf(file));
      method.outputType = resolve(method.outputType, scopeOf(file));
    }
    Object.assign(file, { dependency: [], extension: [] });
    ordered.add(file);
  }
  files.forEach(link);
  return createFileRegistry(create(wkt.FileDescriptorSetSchema, { file: [...ordered] }));
}

const scopeOf = (file: FileDescriptorProto) => (file.package ? `.${file.package}` : '');

/** Some messages and all that are nested in them, each with its whole name. */
function* messagesIn(
  messages: DescriptorProto[],
  scope: string,
): Generator<[string, DescriptorProto]> {
  for (const message of messages) {
    yield [`${scope}.${message.name}`, message];
    yield* messagesIn(message.nestedType, `${scope}.${message.name}`);
  }
}

/** A name is looked for in its own scope first, and then in each around that. */
function candidatesFor(name: string, scope: string): string[] {
  if (name.startsWith('.')) return [name];
  const parts = scope.split('.');
  return parts.map((_, outward) => [...parts.slice(0, parts.length - outward), name].join('.'));
}
