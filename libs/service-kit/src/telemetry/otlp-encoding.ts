import {
  SpanKind,
  SpanStatusCode,
  type Attributes,
  type AttributeValue,
  type HrTime,
  type SpanContext,
  type SpanStatus,
} from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { ProtoWriter } from '../encoding/proto-writer';
import { newSpanId } from './ids';
import {
  hrTimeOf,
  type EndedSpan,
  type SharedAttributes,
  type SpanOrigin,
  type SpanTemplate,
} from './spans';

// Spans as the bytes of OTLP's ExportTraceServiceRequest. The numbers are those of the fields in
// opentelemetry/proto/trace/v1/trace.proto. Penstock's spans have no events and no links.

const REQUEST = { resourceSpans: 1 };
const RESOURCE_SPANS = { resource: 1, scopeSpans: 2 };
const RESOURCE = { attributes: 1 };
const SCOPE_SPANS = { scope: 1, spans: 2 };
const SCOPE = { name: 1 };
const SPAN = {
  traceId: 1,
  spanId: 2,
  traceState: 3,
  parentSpanId: 4,
  name: 5,
  kind: 6,
  startTime: 7,
  endTime: 8,
  attributes: 9,
  droppedAttributesCount: 10,
  status: 15,
  flags: 16,
};
const STATUS = { message: 2, code: 3 };
const KEY_VALUE = { key: 1, value: 2 };
const ANY_VALUE = { string: 1, bool: 2, int: 3, double: 4, array: 5 };
const ARRAY_VALUE = { values: 1 };

const FLAGS = { saysIfParentIsRemote: 0x100, parentIsRemote: 0x200 };

/** About what a span takes. */
const SPAN_BYTES = 400;

/** Starts a request for the spans of one resource and scope. Call what it gives after the last. */
export function beginRequest(
  writer: ProtoWriter,
  { resource, instrumentationScope }: SpanOrigin,
): () => void {
  const resourceSpans = writer.begin(REQUEST.resourceSpans);
  const resourceStart = writer.begin(RESOURCE_SPANS.resource);
  writeAttributes(writer, RESOURCE.attributes, resource.attributes);
  writer.end(resourceStart);

  const scopeSpans = writer.begin(RESOURCE_SPANS.scopeSpans);
  const scope = writer.begin(SCOPE_SPANS.scope);
  writer.string(SCOPE.name, instrumentationScope.name);
  writer.end(scope);
  return () => {
    writer.end(scopeSpans);
    writer.end(resourceSpans);
  };
}

/** Writes a span that the SDK's tracer has made. */
export function writeSpan(writer: ProtoWriter, span: ReadableSpan): void {
  const { parentSpanContext: parent, droppedAttributesCount } = span;
  const context = span.spanContext();
  const start = writer.begin(SCOPE_SPANS.spans, SPAN_BYTES);
  writer.hex(SPAN.traceId, context.traceId);
  writer.hex(SPAN.spanId, context.spanId);
  writeAncestry(writer, context, parent);
  writeNameAndKind(writer, span);
  writeTime(writer, SPAN.startTime, span.startTime);
  writeTime(writer, SPAN.endTime, span.endTime);
  writeAttributes(writer, SPAN.attributes, span.attributes);
  if (droppedAttributesCount) writer.integer(SPAN.droppedAttributesCount, droppedAttributesCount);
  writeStatus(writer, span.status);
  writeFlags(writer, context, parent);
  writer.end(start, SPAN_BYTES);
}

/** Writes spans of which only the id and the times have to be encoded. */
export class EndedSpanWriter {
  /** The steps of a run come one after another, and have the same parent. */
  private parent: SpanContext | undefined;
  private fromParent: Uint8Array = new Uint8Array();

  write(writer: ProtoWriter, span: EndedSpan, parent: SpanContext): void {
    const { id = newSpanId(), template, shared, startedAt, durationMs } = span;
    if (parent !== this.parent) [this.parent, this.fromParent] = [parent, encodeParent(parent)];
    const start = writer.begin(SCOPE_SPANS.spans, SPAN_BYTES);
    writer.raw(this.fromParent);
    writer.hex(SPAN.spanId, id);
    writeTime(writer, SPAN.startTime, hrTimeOf(startedAt));
    writeTime(writer, SPAN.endTime, hrTimeOf(startedAt + durationMs));
    if (shared) writer.raw((shared.encoded ??= encodeShared(shared)));
    writer.raw((template.encoded ??= encodeTemplate(template)));
    writer.end(start, SPAN_BYTES);
  }
}

function encodeParent(parent: SpanContext): Uint8Array {
  const writer = new ProtoWriter(80);
  writer.hex(SPAN.traceId, parent.traceId);
  writeAncestry(writer, parent, parent);
  writeFlags(writer, parent, parent);
  return writer.finish();
}

function encodeShared({ attributes }: SharedAttributes): Uint8Array {
  const writer = new ProtoWriter(SPAN_BYTES);
  writeAttributes(writer, SPAN.attributes, attributes);
  return writer.finish();
}

function encodeTemplate(template: SpanTemplate): Uint8Array {
  const writer = new ProtoWriter();
  writeNameAndKind(writer, template);
  writeAttributes(writer, SPAN.attributes, template.attributes);
  writeStatus(writer, template.status);
  // A copy, since a template may be kept for long, and a small buffer holds on to a large pool.
  return new Uint8Array(writer.finish());
}

function writeAncestry(writer: ProtoWriter, trace: SpanContext, parent?: SpanContext): void {
  if (trace.traceState) writer.string(SPAN.traceState, trace.traceState.serialize());
  if (parent) writer.hex(SPAN.parentSpanId, parent.spanId);
}

function writeNameAndKind(writer: ProtoWriter, span: Pick<SpanTemplate, 'name' | 'kind'>): void {
  writer.string(SPAN.name, span.name);
  // OTLP keeps 0 for a kind that is not known.
  writer.integer(SPAN.kind, (span.kind ?? SpanKind.INTERNAL) + 1);
}

function writeStatus(writer: ProtoWriter, status: SpanStatus | undefined): void {
  const start = writer.begin(SPAN.status);
  if (status?.message) writer.string(STATUS.message, status.message);
  writer.integer(STATUS.code, status?.code ?? SpanStatusCode.UNSET);
  writer.end(start);
}

function writeFlags(writer: ProtoWriter, { traceFlags }: SpanContext, parent?: SpanContext): void {
  const remote = parent?.isRemote ? FLAGS.parentIsRemote : 0;
  writer.fixed32(SPAN.flags, traceFlags | FLAGS.saysIfParentIsRemote | remote);
}

/** Nanoseconds since 1970 are more than a double holds, so each half is worked out by itself. */
function writeTime(writer: ProtoWriter, field: number, [seconds, nanoseconds]: HrTime): void {
  const low = (Math.imul(seconds, 1e9) + nanoseconds) >>> 0;
  writer.fixed64(field, Math.round((seconds * 1e9 + nanoseconds - low) / 2 ** 32), low);
}

function writeAttributes(writer: ProtoWriter, field: number, attributes: Attributes): void {
  for (const key in attributes) {
    const start = writer.begin(field);
    writer.string(KEY_VALUE.key, key);
    writeValue(writer, KEY_VALUE.value, attributes[key]);
    writer.end(start);
  }
}

function writeValue(writer: ProtoWriter, field: number, value: AttributeValue | null | undefined) {
  const start = writer.begin(field);
  if (typeof value === 'string') writer.string(ANY_VALUE.string, value);
  else if (typeof value === 'boolean') writer.integer(ANY_VALUE.bool, Number(value));
  else if (typeof value === 'number') {
    if (Number.isSafeInteger(value)) writer.integer(ANY_VALUE.int, value);
    else writer.double(ANY_VALUE.double, value);
  } else if (value) {
    const list = writer.begin(ANY_VALUE.array);
    for (const each of value) writeValue(writer, ARRAY_VALUE.values, each);
    writer.end(list);
  }
  writer.end(start);
}
