import type { Attributes, AttributeValue, HrTime } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import type { ProtoWriter } from '../encoding/proto-writer';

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

/** Starts a request for the spans of one resource and scope. Call what it gives after the last. */
export function beginRequest(
  writer: ProtoWriter,
  { resource, instrumentationScope }: Pick<ReadableSpan, 'resource' | 'instrumentationScope'>,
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

export function writeSpan(writer: ProtoWriter, span: ReadableSpan): void {
  const { traceId, spanId, traceState, traceFlags } = span.spanContext();
  const { parentSpanContext: parent, status, droppedAttributesCount } = span;
  const start = writer.begin(SCOPE_SPANS.spans);
  writer.hex(SPAN.traceId, traceId);
  writer.hex(SPAN.spanId, spanId);
  if (traceState) writer.string(SPAN.traceState, traceState.serialize());
  if (parent) writer.hex(SPAN.parentSpanId, parent.spanId);
  writer.string(SPAN.name, span.name);
  // OTLP keeps 0 for a kind that is not known.
  writer.integer(SPAN.kind, span.kind + 1);
  writeTime(writer, SPAN.startTime, span.startTime);
  writeTime(writer, SPAN.endTime, span.endTime);
  writeAttributes(writer, SPAN.attributes, span.attributes);
  if (droppedAttributesCount) writer.integer(SPAN.droppedAttributesCount, droppedAttributesCount);

  const statusStart = writer.begin(SPAN.status);
  if (status.message) writer.string(STATUS.message, status.message);
  writer.integer(STATUS.code, status.code);
  writer.end(statusStart);
  const remote = parent?.isRemote ? FLAGS.parentIsRemote : 0;
  writer.fixed32(SPAN.flags, traceFlags | FLAGS.saysIfParentIsRemote | remote);
  writer.end(start);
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
