import { trace, type Span, type SpanOptions } from '@opentelemetry/api';
import { RandomIdGenerator, type IdGenerator } from '@opentelemetry/sdk-trace-base';
import type { Trace } from './trace';

const random = new RandomIdGenerator();

/** Starts a span under an id that its children were given before it was known how it would end. */
export interface Spans {
  startWithId(spanId: string, name: string, options: SpanOptions, parent: Trace): Span;
}

export function newSpanId(): string {
  return random.generateSpanId();
}

/** The place in a trace of a span that is still to be started. */
export function traceAt(parent: Trace, spanId: string): Trace {
  const context = trace.getSpanContext(parent);
  return context ? trace.setSpanContext(parent, { ...context, spanId }) : parent;
}

/** The SDK takes no id for a span, but it does take this. */
export class ChosenIds implements IdGenerator {
  private chosen: string | undefined;

  generateTraceId = random.generateTraceId;

  generateSpanId(): string {
    return this.chosen ?? newSpanId();
  }

  using(spanId: string, start: () => Span): Span {
    this.chosen = spanId;
    try {
      return start();
    } finally {
      this.chosen = undefined;
    }
  }
}
