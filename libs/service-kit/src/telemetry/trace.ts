import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  isSpanContextValid,
  ROOT_CONTEXT,
  trace,
  type Context,
  type Span,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';

/**
 * A place in a trace. It is passed by hand: there is no ambient context to lose across a cache, a
 * batch or a stream, and none to pay for on the gate's path.
 */
export type Trace = Context;

export type TraceHeaders = Record<string, string>;

export const NO_TRACE: Trace = ROOT_CONTEXT;

const propagator = new W3CTraceContextPropagator();

export function childTrace(span: Span): Trace {
  return trace.setSpan(ROOT_CONTEXT, span);
}

export function traceFrom(header: (name: string) => string | undefined): Trace {
  const traceparent = header('traceparent');
  if (!traceparent) return NO_TRACE;
  const headers = { traceparent, tracestate: header('tracestate') };
  return propagator.extract(ROOT_CONTEXT, headers, defaultTextMapGetter);
}

/** The `traceparent` and `tracestate` that continue a trace elsewhere. */
export function traceHeaders(from: Trace): TraceHeaders {
  const headers: TraceHeaders = {};
  propagator.inject(from, headers, defaultTextMapSetter);
  return headers;
}

export function traceIdOf(from: Trace): string {
  const context = trace.getSpanContext(from);
  return context && isSpanContextValid(context) ? context.traceId : '';
}
