import { randomUUID } from 'node:crypto';
import {
  DiscardPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  StorageType,
  type ConsumerInfo,
  type JetStreamManager,
} from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { readConfig, setting, type Environment } from '../config/config';

export const STREAM = 'PENSTOCK_EVENTS';

/** How our consumers' names start. Anyone else's, which may never read, holds nothing back. */
export const OUR_CONSUMERS = 'penstock-';

const DAY_MS = 86_400_000;
const STREAM_NAME_IN_USE = 10_058;

export interface Message {
  /** JetStream drops a repeat of an id that it has just seen. */
  id: string;
  subject: string;
  payload: Uint8Array;
}

export interface StreamOptions {
  maxBytes: number;
  replicas: number;
}

export function subjectOf(event: { organizationId: string; type: string }): string {
  return `penstock.events.${event.organizationId}.${event.type.replace(':', '.')}`;
}

/** Reads a subject, which saves decoding a message that is of no interest. */
export function eventTypeOf(subject: string): { organizationId: string; type: string } {
  const [, , organizationId = '', area, ...rest] = subject.split('.');
  return { organizationId, type: `${area}:${rest.join('.')}` };
}

/** Whether JetStream's API refused something with this code. */
export function hasCode(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}

export async function ensureStream(manager: JetStreamManager, options: StreamOptions) {
  const size = { max_bytes: options.maxBytes, num_replicas: options.replicas };
  try {
    const { config } = await manager.streams.info(STREAM);
    if (config.max_bytes !== size.max_bytes || config.num_replicas !== size.num_replicas) {
      await manager.streams.update(STREAM, size);
    }
  } catch (error) {
    if (!hasCode(error, JetStreamApiCodes.StreamNotFound)) throw error;
    const adding = manager.streams.add({
      ...size,
      name: STREAM,
      description: randomUUID(),
      subjects: ['penstock.events.>'],
      storage: StorageType.File,
      // A full stream refuses new events, which then wait in an outbox. It drops nothing unread.
      discard: DiscardPolicy.New,
      max_age: nanos(30 * DAY_MS),
      duplicate_window: nanos(15_000),
    });
    await adding.catch((refusal: unknown) => {
      // Another service came first.
      if (!hasCode(refusal, STREAM_NAME_IN_USE)) throw refusal;
    });
  }
}

/** `id` tells this stream from one that NATS has lost, whose positions mean nothing here. */
export async function readStream(manager: JetStreamManager) {
  const { config, state } = await manager.streams.info(STREAM);
  return { id: config.description ?? '', config, state };
}

export async function ourConsumers(manager: JetStreamManager): Promise<ConsumerInfo[]> {
  const ours = [];
  // NATS 2.9 lists a consumer as null if it is deleted meanwhile, as a watch's is when that ends.
  const listed: AsyncIterable<ConsumerInfo | null> = manager.consumers.list(STREAM);
  for await (const consumer of listed) {
    if (consumer?.name.startsWith(OUR_CONSUMERS)) ours.push(consumer);
  }
  return ours;
}

/** The position up to which all of our consumers have acknowledged everything. */
export async function acknowledgedUpTo(manager: JetStreamManager, end: number): Promise<number> {
  const floors: number[] = [];
  for (const consumer of await ourConsumers(manager)) {
    // The floor of one that takes a single type of event stays behind while none comes.
    const isDone = consumer.num_pending + consumer.num_ack_pending === 0;
    floors.push(isDone ? end : consumer.ack_floor.stream_seq);
  }
  return floors.length === 0 ? 0 : Math.min(...floors);
}

/**
 * Once the stream is half full, removes what all of our consumers have acknowledged, but only from
 * its older half, so that a watch which has fallen a little behind can still resume.
 */
export async function makeRoom(manager: JetStreamManager): Promise<void> {
  const { config, state } = await manager.streams.info(STREAM);
  if (state.bytes < config.max_bytes / 2) return;

  const middle = Math.floor((state.first_seq + state.last_seq) / 2);
  const last = Math.min(middle, await acknowledgedUpTo(manager, state.last_seq));
  if (last >= state.first_seq) await manager.streams.purge(STREAM, { seq: last + 1 });
}

/**
 * Removes the messages that are older than `retentionMs`, if all of our consumers have read them.
 * The stream's own limit of age would remove unread ones too.
 */
export async function removeOldMessages(manager: JetStreamManager, retentionMs: number) {
  const { state } = await manager.streams.info(STREAM);
  // It goes a little early, so that nothing outlives the retention and this is seldom needed.
  const before = (share: number) => Date.now() - share * retentionMs;
  if (state.messages === 0 || Date.parse(state.first_ts) > before(0.99)) return;

  // The first message that stays is found by bisection.
  let [first, end] = [state.first_seq, (await acknowledgedUpTo(manager, state.last_seq)) + 1];
  while (first < end) {
    const seq = Math.floor((first + end) / 2);
    const message = await manager.streams.getMessage(STREAM, { seq });
    if (message && message.time.getTime() > before(0.98)) end = seq;
    else first = seq + 1;
  }
  if (first > state.first_seq) await manager.streams.purge(STREAM, { seq: first });
}

export function readStreamRetentionMs(env: Environment): number {
  return readConfig(env, { PENSTOCK_STREAM_RETENTION: setting.duration() })
    .PENSTOCK_STREAM_RETENTION;
}
