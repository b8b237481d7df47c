import {
  fromJsonString,
  toJsonString,
  type DescMessage,
  type Message,
  type Registry,
} from '@bufbuild/protobuf';
import { StepError } from '@penstock/graph';
import { ExactNumber, parseJson, type Json } from '@penstock/json';

/** Reads a request in protobuf's JSON form. It fails the step if that does not fit the method. */
export function readRequest(type: DescMessage, json: string, registry: Registry): Message {
  // Protobuf takes any number as text too, and only in that way does a long one stay exact.
  const text = JSON.stringify(
    parseJson(json),
    function (this: Record<string, Json>, name, printed: unknown) {
      const value = this[name];
      if (value instanceof ExactNumber) return value.text;
      return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
        ? String(value)
        : printed;
    },
  );
  try {
    return fromJsonString(type, text, { registry });
  } catch (error) {
    throw new StepError(
      'invalid_value',
      `The gRPC request is not a valid ${type.typeName}: ${messageOf(error)}`,
    );
  }
}

/** Fields that have their default are written too, so that a rule sees `false` and not an absent value. */
export function printReply(type: DescMessage, message: Message, registry: Registry): string {
  return toJsonString(type, message, { registry, alwaysEmitImplicit: true });
}

/** Metadata is ASCII, and HTTP/2 would change other text in silence. */
export function requireAscii(metadata: Record<string, string>): void {
  const name = Object.keys(metadata).find((each) => /[^ -~]/.test(metadata[each] ?? ''));
  if (name !== undefined) {
    throw new StepError('invalid_value', `The metadata ${name} can hold only printable ASCII`);
  }
}

/** What a server has sent beside its message, without what is gRPC's own. */
export function metadataOf(...all: Headers[]): Record<string, string> {
  const entries = all.flatMap((headers) => [...headers]);
  return Object.fromEntries(entries.filter(([name]) => !/^(?:grpc-|content-type$)/.test(name)));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
