import { setTimeout as sleep } from 'node:timers/promises';
import { Code, ConnectError } from '@connectrpc/connect';
import { context, propagation } from '@opentelemetry/api';
import { ApiError, OVERLOADED } from '@penstock/api';

const RETRY_MS = 500;

/** The W3C headers of the trace to continue. The default is OpenTelemetry's active context. */
export type TraceOptions = {
  traceparent?: string | undefined;
  tracestate?: string | undefined;
  baggage?: string | undefined;
};

export interface CallOptions extends TraceOptions {
  signal?: AbortSignal | undefined;
}

/** How a run is known. */
export type KnownRun =
  | { runId: string }
  | { eventId: string; pipeline?: string }
  | { idempotencyKey: string; pipeline?: string; targetKey?: string };

/**
 * The trace headers that a call made now would carry. The active `tracestate` belongs to the active
 * `traceparent`, so it does not go with another.
 */
export function traceOf({ traceparent, tracestate, baggage }: CallOptions): TraceOptions {
  const active: Record<string, string> = {};
  propagation.inject(context.active(), active);
  return {
    traceparent: traceparent ?? active.traceparent,
    tracestate: tracestate ?? (traceparent === undefined ? active.tracestate : undefined),
    baggage: baggage ?? active.baggage,
  };
}

export function callOf(options: CallOptions) {
  const headers = new Headers();
  for (const [name, value] of Object.entries(traceOf(options))) if (value) headers.set(name, value);
  return { signal: options.signal, headers };
}

export function waitRequestOf(known: KnownRun) {
  if ('runId' in known) return { run: { case: 'runId', value: known.runId } } as const;
  const { pipeline } = known;
  if ('eventId' in known) {
    return { run: { case: 'eventId', value: known.eventId }, pipeline } as const;
  }
  const { idempotencyKey, targetKey } = known;
  return { run: { case: 'idempotencyKey', value: idempotencyKey }, pipeline, targetKey } as const;
}

/** Pauses before a call is made again, or throws if its error is not retryable. */
export async function waitOut(error: unknown, signal: AbortSignal | undefined): Promise<void> {
  if (signal?.aborted || !isRetryable(ConnectError.from(error))) throw error;
  await sleep(RETRY_MS, undefined, { signal });
}

/** Connect reports a connection that breaks in mid-call as ABORTED. */
function isRetryable(error: ConnectError): boolean {
  const isOutage = error.code === Code.Unavailable || error.code === Code.Aborted;
  return isOutage || ApiError.received(error)?.reason === OVERLOADED;
}

export function present<T>(run: T | undefined): T {
  if (!run) throw new ConnectError('The answer holds no run.', Code.Internal);
  return run;
}
