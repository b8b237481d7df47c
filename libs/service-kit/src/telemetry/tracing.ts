import type { Tracer } from '@opentelemetry/api';
import { parseKeyPairsIntoRecord } from '@opentelemetry/core';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  ConsoleSpanExporter,
  type SpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { ATTR_SERVICE_NAME } from '@opentelemetry/semantic-conventions';
import type { Environment } from '../config/config';
import { idGenerator } from './ids';
import type { Logger } from './log';
import { readChoices, readCount } from './otel-settings';
import { OtlpSpanProcessor } from './otlp-processor';
import { otlpTransport } from './otlp-transport';
import { batchingTo, reportLosses, type LossCause, type OnLoss } from './span-losses';
import { spansTo, type Batching, type Spans } from './spans';

const SCOPE = { name: 'penstock' };
const PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'] as const;

const FLUSH_TIMEOUT_MS = 3000;

export interface TracingOptions {
  /** The SDK and its exporters read the `OTEL_*` variables that are not read here. */
  env: Environment;
  log: Pick<Logger, 'warn'>;
  countLost: (cause: LossCause, spans: number) => void;
}

export interface Tracing {
  tracer: Tracer;
  spans: Spans;
  /** Flushes, but does not wait long for a collector that is away. */
  close(): Promise<void>;
}

/** The name that the settings give to a service's spans, or else its own. */
export function serviceNameOf(service: string, env: Environment): string {
  const attributes = parseKeyPairsIntoRecord(env.OTEL_RESOURCE_ATTRIBUTES);
  return env.OTEL_SERVICE_NAME?.trim() || attributes[ATTR_SERVICE_NAME] || `penstock-${service}`;
}

/** Each service has a provider of its own, so it keeps its name in a shared process. */
export async function startTracing(name: string, options: TracingOptions): Promise<Tracing> {
  const disabled = options.env.OTEL_SDK_DISABLED?.trim().toLowerCase() === 'true';
  const spanProcessors = disabled ? [] : await createProcessors(options);

  const resource = defaultResource()
    .merge(detectResources({ detectors: [envDetector] }))
    .merge(resourceFromAttributes({ [ATTR_SERVICE_NAME]: name }));
  const provider = new BasicTracerProvider({
    resource,
    idGenerator,
    spanProcessors,
    // Runs and logs still get their trace ids.
    ...(disabled && { sampler: new AlwaysOffSampler() }),
  });

  const origin = { resource, instrumentationScope: SCOPE };
  const sinks = spanProcessors.map((processor) =>
    processor instanceof OtlpSpanProcessor ? processor.spansOf(origin) : spansTo(processor, origin),
  );
  return {
    tracer: provider.getTracer(SCOPE.name),
    spans: {
      write(span, parent) {
        for (const sink of sinks) sink.write(span, parent);
      },
    },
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
async function createProcessors(options: TracingOptions): Promise<SpanProcessor[]> {
  const { env, log, countLost } = options;
  const hasEndpoint = [
    env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT,
    env.OTEL_EXPORTER_OTLP_ENDPOINT,
  ].some((endpoint) => endpoint?.trim());
  const exporters =
    readChoices(env, 'OTEL_TRACES_EXPORTER', ['otlp', 'console', 'none'], log) ??
    (hasEndpoint ? ['otlp'] : []);
  const [batching, onLoss] = [batchingOf(options), reportLosses(log, countLost)];
  const processors = [];
  if (exporters.includes('otlp')) processors.push(await otlpProcessor(options, batching, onLoss));
  if (exporters.includes('console')) {
    processors.push(batchingTo(new ConsoleSpanExporter(), batching, onLoss));
  }
  return processors;
}

/** The SDK's defaults would drop spans at a few hundred gates a second. */
function batchingOf({ env, log }: TracingOptions): Batching {
  const maxQueueSize = readCount(env, 'OTEL_BSP_MAX_QUEUE_SIZE', 1, log) ?? 32_768;
  const batchSize = readCount(env, 'OTEL_BSP_MAX_EXPORT_BATCH_SIZE', 1, log) ?? 1024;
  return {
    maxQueueSize,
    maxExportBatchSize: Math.min(batchSize, maxQueueSize),
    scheduledDelayMillis: readCount(env, 'OTEL_BSP_SCHEDULE_DELAY', 0, log) ?? 500,
  };
}

async function otlpProcessor({ env, log }: TracingOptions, batching: Batching, onLoss: OnLoss) {
  const [protocol = 'http/protobuf'] =
    readChoices(env, 'OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', PROTOCOLS, log) ??
    readChoices(env, 'OTEL_EXPORTER_OTLP_PROTOCOL', PROTOCOLS, log) ??
    [];
  if (protocol !== 'http/json') {
    return new OtlpSpanProcessor(await otlpTransport(protocol), batching, onLoss);
  }
  const { OTLPTraceExporter } = await import('@opentelemetry/exporter-trace-otlp-http');
  return batchingTo(new OTLPTraceExporter(), batching, onLoss);
}
