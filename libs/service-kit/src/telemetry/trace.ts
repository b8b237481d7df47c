import {
  createContextKey,
  INVALID_TRACEID,
  ROOT_CONTEXT,
  trace,
  TraceFlags,
  type Context,
  type Span,
  type SpanContext,
} from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';
import { parseBaggage, parseTracestate } from './trace-lists';

/**
 * A place in a trace, with the caller's baggage. It is passed by hand: there is no ambient context
 * to lose across a cache, a batch or a stream, and none to pay for on the gate's path.
 */
export type Trace = Context;

export type TraceHeaders = Record<string, string>;

export const NO_TRACE: Trace = ROOT_CONTEXT;

/**
 * Says that the trace id is random. It is passed on as it came. A trace that starts here goes
 * without it, which the standard allows, since some older parsers refuse the flags `03`.
 */
const RANDOM_FLAG = 0b10;

const BAGGAGE = createContextKey('penstock baggage');

/** The place below a span. It keeps the parent's baggage and random flag, which the SDK drops. */
export function childTrace(span: Span, parent: Trace): Trace {
  const context = span.spanContext();
  const random = (trace.getSpanContext(parent)?.traceFlags ?? 0) & RANDOM_FLAG;
  return trace.setSpanContext(parent, { ...context, traceFlags: context.traceFlags | random });
}

/** Baggage needs no `traceparent`, but a `tracestate` counts only beside a valid one. */
export function traceFrom(header: (name: string) => string | undefined): Trace {
  const [traceparent, baggage] = [header('traceparent'), header('baggage')];
  const carrier = baggage ? NO_TRACE.setValue(BAGGAGE, parseBaggage(baggage)) : NO_TRACE;
  const parent = traceparent && parseTraceParent(traceparent);
  if (!parent) return carrier;
  return trace.setSpanContext(carrier, {
    ...parent,
    traceFlags: parent.traceFlags & (TraceFlags.SAMPLED | RANDOM_FLAG),
    traceState: parseTracestate(header('tracestate') ?? ''),
    isRemote: true,
  });
}

/** The `traceparent`, `tracestate` and `baggage` that continue a trace elsewhere. */
export function traceHeaders(from: Trace): TraceHeaders {
  const headers: TraceHeaders = {};
  const context = trace.getSpanContext(from);
  if (context && isValid(context)) {
    headers.traceparent = `00-${context.traceId}-${context.spanId}-0${context.traceFlags}`;
    if (context.traceState) headers.tracestate = context.traceState.serialize();
  }
  const baggage = from.getValue(BAGGAGE);
  if (typeof baggage === 'string' && baggage !== '') headers.baggage = baggage;
  return headers;
}

export function traceIdOf(from: Trace): string {
  const context = trace.getSpanContext(from);
  return context && isValid(context) ? context.traceId : '';
}

/** Ids are checked as they are parsed, so the only invalid context is that of no trace at all. */
function isValid({ traceId }: SpanContext): boolean {
  return traceId !== INVALID_TRACEID;
}
