import { ROOT_CONTEXT, trace, type Span } from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';

export type Tracing = ReturnType<typeof startTracing>;

/** A service's own spans. They are exported if OTEL_EXPORTER_OTLP_ENDPOINT is set. */
export function startTracing(service: string) {
  const exporters = process.env.OTEL_EXPORTER_OTLP_ENDPOINT ? [new OTLPTraceExporter()] : [];
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': service }),
    spanProcessors: exporters.map((exporter) => new BatchSpanProcessor(exporter)),
  });

  return {
    /** Does work within a span, and gives it the `traceparent` that continues the trace. */
    async within<T>(
      name: string,
      parent: string | undefined,
      work: (traceparent: string) => Promise<T>,
    ) {
      const remote = parseTraceParent(parent ?? '');
      const context = remote ? trace.setSpanContext(ROOT_CONTEXT, remote) : ROOT_CONTEXT;
      const span = provider.getTracer(service).startSpan(name, undefined, context);
      return work(traceparentOf(span)).finally(() => span.end());
    },
    close: () => provider.shutdown(),
  };
}

function traceparentOf(span: Span): string {
  const { traceId, spanId } = span.spanContext();
  return `00-${traceId}-${spanId}-01`;
}
