import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import type { HttpReply, RequestCall } from '../runtime/effects';

/** gRPC's statuses, each at the index of its code. */
export const GRPC_STATUSES = [
  'OK',
  'CANCELLED',
  'UNKNOWN',
  'INVALID_ARGUMENT',
  'DEADLINE_EXCEEDED',
  'NOT_FOUND',
  'ALREADY_EXISTS',
  'PERMISSION_DENIED',
  'RESOURCE_EXHAUSTED',
  'FAILED_PRECONDITION',
  'ABORTED',
  'OUT_OF_RANGE',
  'UNIMPLEMENTED',
  'INTERNAL',
  'UNAVAILABLE',
  'DATA_LOSS',
  'UNAUTHENTICATED',
] as const;

type Call = Pick<RequestCall, 'protocol' | 'shown'>;

export function grpcStatusOf({ status }: HttpReply): (typeof GRPC_STATUSES)[number] {
  return GRPC_STATUSES[status] ?? 'UNKNOWN';
}

export function isSuccess({ protocol }: Call, { status }: HttpReply): boolean {
  return protocol === 'grpc' ? status === 0 : status >= 200 && status <= 299;
}

/** One line on a request and its reply. */
export function summaryOf({ protocol, shown }: Call, reply: HttpReply): string {
  const request = `${shown.method} ${shown.url}`;
  if (protocol === 'http') return `${request} answered ${reply.status}`;
  const cause =
    reply.status !== 0 && reply.body && typeof reply.body === 'string' ? `: ${reply.body}` : '';
  return `${request} answered ${grpcStatusOf(reply)}${cause}`;
}

/** A gRPC reply as a graph sees it, and as its step records it. */
export function grpcOutputOf(reply: HttpReply): JsonObject {
  const { status, headers: metadata, body } = reply;
  if (status === 0) return { body, metadata };
  return { status: grpcStatusOf(reply), message: body, body: null, metadata };
}

/** The reply that a request's step has on record, if it got one. */
export function recordedReply({ protocol }: Call, output: Json | undefined): HttpReply | undefined {
  if (!isJsonObject(output)) return undefined;
  const { status, headers, metadata, message, body = null } = output;
  if (protocol === 'http') {
    return typeof status === 'number' ? { status, headers: headersIn(headers), body } : undefined;
  }
  const code = GRPC_STATUSES.findIndex((name) => name === (status ?? 'OK'));
  return { status: code, headers: headersIn(metadata), body: message ?? body };
}

function headersIn(headers: Json | undefined): HttpReply['headers'] {
  return Object.fromEntries(
    Object.entries(isJsonObject(headers) ? headers : {}).filter(
      (entry): entry is [string, string | string[]] =>
        [entry[1]].flat().every((value) => typeof value === 'string'),
    ),
  );
}
