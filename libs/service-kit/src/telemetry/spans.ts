import {
  SpanKind,
  SpanStatusCode,
  trace,
  TraceFlags,
  type Attributes,
  type HrTime,
  type SpanContext,
  type SpanStatus,
} from '@opentelemetry/api';
import type { ReadableSpan, SpanProcessor } from '@opentelemetry/sdk-trace-base';
import { newSpanId } from './ids';
import type { Trace } from './trace';

/** Attributes that many spans share, such as those of one run. They are encoded only once. */
export interface SharedAttributes {
  /** None may be `undefined`. */
  readonly attributes: Attributes;
  encoded?: Uint8Array;
}

/** What many spans say alike, such as those of one node. It is encoded only once. */
export interface SpanTemplate extends SharedAttributes {
  readonly name: string;
  /** The default is `INTERNAL`. */
  readonly kind?: SpanKind;
  readonly status?: SpanStatus | undefined;
}

/** A span that is over. */
export interface EndedSpan {
  /** Set if its children were given one before it was known how it would end. */
  id?: string | undefined;
  template: SpanTemplate;
  /** More attributes, under other keys than the template's. */
  shared?: SharedAttributes;
  /** In milliseconds since 1970. */
  startedAt: number;
  durationMs: number;
}

/**
 * Takes spans that are over. The SDK's tracer takes no id for a span, and would sample, check and
 * copy each of a run's many steps anew.
 */
export interface Spans {
  /** It is exported if its parent is sampled. */
  write(span: EndedSpan, parent: Trace): void;
}

/** These mean what they do for the SDK's `BatchSpanProcessor`. */
export interface Batching {
  maxQueueSize: number;
  maxExportBatchSize: number;
  scheduledDelayMillis: number;
}

export type SpanOrigin = Pick<ReadableSpan, 'resource' | 'instrumentationScope'>;

export function isSampled({ traceFlags }: SpanContext): boolean {
  return (traceFlags & TraceFlags.SAMPLED) !== 0;
}

/** Gives to `write` the spans whose parents are sampled. */
export function sampledSpans(write: (span: EndedSpan, parent: SpanContext) => void): Spans {
  return {
    write(span, parent) {
      const context = trace.getSpanContext(parent);
      if (context && isSampled(context)) write(span, context);
    },
  };
}

/** Hands spans to one of the SDK's own processors. */
export function spansTo(processor: SpanProcessor, origin: SpanOrigin): Spans {
  return sampledSpans(({ id, template, shared, startedAt, durationMs }, parent) => {
    const { traceId, traceFlags, traceState } = parent;
    const context = { traceId, spanId: id ?? newSpanId(), traceFlags, traceState };
    processor.onEnd({
      name: template.name,
      kind: template.kind ?? SpanKind.INTERNAL,
      spanContext: () => context,
      parentSpanContext: parent,
      startTime: hrTimeOf(startedAt),
      endTime: hrTimeOf(startedAt + durationMs),
      duration: hrTimeOf(durationMs),
      status: template.status ?? { code: SpanStatusCode.UNSET },
      attributes: { ...shared?.attributes, ...template.attributes },
      links: [],
      events: [],
      ended: true,
      ...origin,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    });
  });
}

export function hrTimeOf(ms: number): HrTime {
  const seconds = Math.trunc(ms / 1000);
  return [seconds, Math.trunc((ms - seconds * 1000) * 1e6)];
}

/** The place in a trace of a span that is still to be written. */
export function traceAt(parent: Trace, spanId: string): Trace {
  const context = trace.getSpanContext(parent);
  return context ? trace.setSpanContext(parent, { ...context, spanId, isRemote: false }) : parent;
}
