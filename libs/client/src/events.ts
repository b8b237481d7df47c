import { create } from '@bufbuild/protobuf';
import {
  invalid,
  invalidField,
  publicationIn,
  publicationSchema,
  PublishEventRequestSchema,
  type PublishEventRequest,
} from '@penstock/api';
import { JsonError, parseJson, printPlain, type Json } from '@penstock/json';
import { findViolations } from '@penstock/validation';

/** An object, which may hold bigints, or JSON text, which is sent as it is. */
export type Payload = object | string;

export interface Subject {
  type: string;
  id: string;
  keys?: Record<string, string>;
}

export interface StatusEntry {
  statusTag: string;
  name: string;
  phase?: string;
}

/** Its payload stays text, so that handing it back changes no digit. */
export interface EmittedEvent {
  eventType: string;
  payloadJson: string;
}

export interface NewEvent {
  type: string;
  payload: Payload;
  /** An id that Penstock has seen before starts nothing. */
  id?: string;
  subject?: Subject;
  correlationId?: string;
  /** What code runs can wait on to hear of it, such as `ticket:42`. */
  resources?: string[];
  /** Who caused it, for those runs to filter by. */
  author?: string;
  /** As the gate returned them. */
  statusEntries?: StatusEntry[];
  /** As the gate returned them. */
  emittedEvents?: EmittedEvent[];
}

export type NewMeasure = { name: string; value: number; id?: string } & (
  { subject: Subject } | { runId: string }
);

export function textOf(payload: Payload): string {
  return typeof payload === 'string' ? payload : printPlain(payload);
}

/** Refuses at once what the server would refuse for its shape. */
export function requestOf({ payload, ...event }: NewEvent): PublishEventRequest {
  const request = create(PublishEventRequestSchema, { ...event, payloadJson: textOf(payload) });
  const publication = publicationIn(request, parseField);
  const violations = findViolations(publicationSchema, publication);
  if (violations.length > 0) throw invalid(violations).toConnectError();
  return request;
}

function parseField(text: string, field: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw invalidField(field, `This ${error.message}.`).toConnectError();
  }
}
