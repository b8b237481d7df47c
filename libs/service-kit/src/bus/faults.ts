import { ErrorCode, NatsError } from 'nats';

/** JetStream's codes for too little storage, or too few resources, and for a failed write. */
const NO_STORAGE = new Set([10_023, 10_047, 10_049, 10_077]);
const NOT_ENABLED = new Set([10_039, 10_076]);

export const STREAM_FAULTS = {
  storage:
    'NATS has too little storage for the event stream. Free its disk or raise its max_file_store, ' +
    'or else lower PENSTOCK_STREAM_MAX_BYTES.',
  jetstream:
    'NATS is connected, but its JetStream does not answer. JetStream turns itself off when its disk ' +
    'is full. Free the disk, and restart NATS.',
};

export type StreamFault = keyof typeof STREAM_FAULTS;

/** Why a NATS that is connected does not keep the stream, if an error tells. */
export function streamFaultOf(error: unknown): StreamFault | undefined {
  if (!(error instanceof NatsError)) return undefined;
  const code = error.api_error?.err_code ?? 0;
  if (NO_STORAGE.has(code)) return 'storage';
  const silence: string[] = [ErrorCode.Timeout, ErrorCode.NoResponders];
  return NOT_ENABLED.has(code) || silence.includes(error.code) ? 'jetstream' : undefined;
}
