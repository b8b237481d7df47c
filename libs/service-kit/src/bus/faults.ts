import { JetStreamApiError, JetStreamError } from '@nats-io/jetstream';
import { errors, TimeoutError } from '@nats-io/transport-node';

/** JetStream's codes for too little storage, or too few resources, and for a failed write. */
const NO_STORAGE = new Set([10_023, 10_047, 10_049, 10_077]);
const NOT_ENABLED = 10_076;
const CLIENT_ERRORS = [...Object.values(errors), JetStreamError, JetStreamApiError];

export const STREAM_FAULTS = {
  storage:
    'NATS has too little storage for the event stream. Free its disk or raise its max_file_store, ' +
    'or else lower PENSTOCK_STREAM_MAX_BYTES.',
  jetstream:
    'NATS is connected, but its JetStream does not answer. JetStream turns itself off when its disk ' +
    'is full. Free the disk, and restart NATS.',
};

export type StreamFault = keyof typeof STREAM_FAULTS;

/** The client does not export this error's class. */
function isNotEnabled(error: unknown): boolean {
  return error instanceof Error && error.name === 'JetStreamNotEnabled';
}

/** Whether an error is the NATS client's, and so no fault of ours. */
export function isNatsError(error: unknown): boolean {
  return isNotEnabled(error) || CLIENT_ERRORS.some((kind) => error instanceof kind);
}

/** Why a NATS that is connected does not keep the stream, if an error tells. */
export function streamFaultOf(error: unknown): StreamFault | undefined {
  const code = error instanceof JetStreamApiError ? error.code : 0;
  if (NO_STORAGE.has(code)) return 'storage';
  const isSilent = code === NOT_ENABLED || isNotEnabled(error) || error instanceof TimeoutError;
  return isSilent ? 'jetstream' : undefined;
}
