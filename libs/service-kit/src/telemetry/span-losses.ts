import { format } from 'node:util';
import { diag, DiagLogLevel } from '@opentelemetry/api';
import { diagLogLevelFromString, ExportResultCode } from '@opentelemetry/core';
import {
  BatchSpanProcessor,
  type SpanExporter,
  type SpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import type { Environment } from '../config/config';
import type { Logger } from './log';
import { isSampled, type Batching } from './spans';

export type LossCause = 'export_failed' | 'queue_full';

/** Is called for spans that will never reach the collector. */
export type OnLoss = (cause: LossCause, spans: number, error?: Error) => void;

const LOG_EVERY_MS = 60_000;

const MESSAGES = {
  export_failed: 'Spans could not be exported, and are dropped',
  queue_full: 'Spans come faster than the collector takes them, and some are dropped',
};

/** Counts every loss, and logs each cause once a minute at most. */
export function reportLosses(
  log: Pick<Logger, 'warn'>,
  count: (cause: LossCause, spans: number) => void,
): OnLoss {
  const quietUntil = { export_failed: 0, queue_full: 0 };
  return (cause, spans, error) => {
    count(cause, spans);
    if (performance.now() < quietUntil[cause]) return;
    quietUntil[cause] = performance.now() + LOG_EVERY_MS;
    log.warn(
      { cause: error && (error.message || String(Reflect.get(error, 'code'))) },
      MESSAGES[cause],
    );
  };
}

/** Sends what the SDK has to say to the log, from the level in `OTEL_LOG_LEVEL` up. */
export function logDiagnostics(env: Environment, log: Logger): void {
  const to =
    (level: 'debug' | 'info' | 'warn') =>
    (message: string, ...more: unknown[]) =>
      log[level]('OpenTelemetry: %s', format(message, ...more));
  diag.setLogger(
    {
      verbose: to('debug'),
      debug: to('debug'),
      info: to('info'),
      warn: to('warn'),
      error: to('warn'),
    },
    {
      logLevel: diagLogLevelFromString(env.OTEL_LOG_LEVEL || undefined) ?? DiagLogLevel.WARN,
      suppressOverrideMessage: true,
    },
  );
}

/** Wraps the SDK's own processor, which would drop spans without counting them. */
export function batchingTo(
  exporter: SpanExporter,
  batching: Batching,
  onLoss: OnLoss,
): SpanProcessor {
  let queued = 0;
  const watched: SpanExporter = {
    export(spans, done) {
      queued -= spans.length;
      exporter.export(spans, ({ code, error }) => {
        if (code === ExportResultCode.FAILED) onLoss('export_failed', spans.length, error);
        // The loss has been reported, and the processor would only log it again.
        done({ code: ExportResultCode.SUCCESS });
      });
    },
    shutdown: () => exporter.shutdown(),
  };
  const processor = new BatchSpanProcessor(watched, batching);
  return {
    onStart() {},
    onEnd(span) {
      if (!isSampled(span.spanContext())) return;
      if (queued >= batching.maxQueueSize) return onLoss('queue_full', 1);
      queued++;
      processor.onEnd(span);
    },
    forceFlush: () => processor.forceFlush(),
    shutdown: () => processor.shutdown(),
  };
}
