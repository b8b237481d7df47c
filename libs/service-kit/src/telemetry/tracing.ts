import type { Tracer } from '@opentelemetry/api';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  ConsoleSpanExporter,
  type SpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { z } from 'zod';
import { readConfig, setting, type Environment } from '../config/config';
import { idGenerator } from './ids';
import { OtlpSpanProcessor } from './otlp-processor';
import { otlpTransport } from './otlp-transport';
import { spansTo, type Spans } from './spans';

const protocol = setting.choice(['http/protobuf', 'http/json', 'grpc']);

/** The SDK and its exporters read the other `OTEL_*` variables themselves. */
const tracingSettings = {
  OTEL_SDK_DISABLED: z.string().optional(),
  OTEL_SERVICE_NAME: z.string().optional(),
  OTEL_TRACES_EXPORTER: setting.choice(['otlp', 'console', 'none']).optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: z.string().optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: z.string().optional(),
  OTEL_EXPORTER_OTLP_PROTOCOL: protocol.default('http/protobuf'),
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: protocol.optional(),
  // The SDK's defaults would drop spans at a few hundred gates a second.
  OTEL_BSP_MAX_QUEUE_SIZE: setting.integer().default(32_768),
  OTEL_BSP_MAX_EXPORT_BATCH_SIZE: setting.integer().default(1024),
  OTEL_BSP_SCHEDULE_DELAY: setting.integer(0).default(500),
};

type TracingConfig = z.output<z.ZodObject<typeof tracingSettings>>;

const SCOPE = { name: 'penstock' };

const FLUSH_TIMEOUT_MS = 3000;

export interface Tracing {
  tracer: Tracer;
  spans: Spans;
  /** Flushes, but does not wait long for a collector that is away. */
  close(): Promise<void>;
}

/** Each service has a provider of its own, so it keeps its name in a shared process. */
export async function startTracing(service: string, env: Environment): Promise<Tracing> {
  const config = readConfig(env, tracingSettings);
  const disabled = config.OTEL_SDK_DISABLED?.toLowerCase() === 'true';
  const processor = disabled ? undefined : await createProcessor(config);
  const name = config.OTEL_SERVICE_NAME ?? `penstock-${service}`;

  const resource = defaultResource()
    .merge(detectResources({ detectors: [envDetector] }))
    .merge(resourceFromAttributes({ 'service.name': name }));
  const provider = new BasicTracerProvider({
    resource,
    idGenerator,
    spanProcessors: processor ? [processor] : [],
    // Runs and logs still get their trace ids.
    ...(disabled && { sampler: new AlwaysOffSampler() }),
  });

  const tracer = provider.getTracer(SCOPE.name);
  const origin = { resource, instrumentationScope: SCOPE };
  return {
    tracer,
    spans:
      processor instanceof OtlpSpanProcessor
        ? processor.spansOf(origin)
        : spansTo(processor, origin),
    close: () =>
      new Promise((resolve) => {
        const timer = setTimeout(resolve, FLUSH_TIMEOUT_MS);
        const done = () => {
          clearTimeout(timer);
          resolve();
        };
        provider.shutdown().then(done, done);
      }),
  };
}

/** Nothing is exported until an endpoint or an exporter is named. */
async function createProcessor(config: TracingConfig): Promise<SpanProcessor | undefined> {
  const endpoint = config.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? config.OTEL_EXPORTER_OTLP_ENDPOINT;
  const kind = config.OTEL_TRACES_EXPORTER ?? (endpoint ? 'otlp' : 'none');
  if (kind === 'none') return undefined;
  const batching = {
    maxQueueSize: config.OTEL_BSP_MAX_QUEUE_SIZE,
    maxExportBatchSize: Math.min(
      config.OTEL_BSP_MAX_EXPORT_BATCH_SIZE,
      config.OTEL_BSP_MAX_QUEUE_SIZE,
    ),
    scheduledDelayMillis: config.OTEL_BSP_SCHEDULE_DELAY,
  };
  if (kind === 'console') return new BatchSpanProcessor(new ConsoleSpanExporter(), batching);

  const chosen = config.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? config.OTEL_EXPORTER_OTLP_PROTOCOL;
  if (chosen !== 'http/json') return new OtlpSpanProcessor(await otlpTransport(chosen), batching);
  const { OTLPTraceExporter } = await import('@opentelemetry/exporter-trace-otlp-http');
  return new BatchSpanProcessor(new OTLPTraceExporter(), batching);
}
