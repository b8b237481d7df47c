import { setTimeout as sleep } from 'node:timers/promises';
import { Code, ConnectError } from '@connectrpc/connect';
import { context, propagation } from '@opentelemetry/api';
import type { Run } from '@penstock/api';

const RETRY_MS = 500;

export interface CallOptions {
  /** The trace to continue. The default is OpenTelemetry's active one. */
  traceparent?: string | undefined;
  signal?: AbortSignal | undefined;
}

/** How a run is known. */
export type KnownRun =
  | { runId: string }
  | { eventId: string; pipeline?: string }
  | { idempotencyKey: string; pipeline?: string; targetKey?: string };

/** The `traceparent` that a call made now would carry. */
export function traceparentOf({ traceparent }: CallOptions): string | undefined {
  const active: Record<string, string> = {};
  propagation.inject(context.active(), active);
  return traceparent ?? active.traceparent;
}

export function callOf(options: CallOptions) {
  const traceparent = traceparentOf(options);
  return { signal: options.signal, headers: new Headers(traceparent ? { traceparent } : {}) };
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

/** Connect reports a connection that breaks in mid-call as ABORTED. */
export async function waitOut(error: unknown, signal: AbortSignal | undefined): Promise<void> {
  const { code } = ConnectError.from(error);
  if (signal?.aborted || (code !== Code.Unavailable && code !== Code.Aborted)) throw error;
  await sleep(RETRY_MS, undefined, { signal });
}

export function present(run: Run | undefined): Run {
  if (!run) throw new ConnectError('The answer holds no run.', Code.Internal);
  return run;
}
