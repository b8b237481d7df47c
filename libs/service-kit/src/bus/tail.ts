import { setTimeout as sleep } from 'node:timers/promises';
import { Code } from '@connectrpc/connect';
import { ApiError, isUnavailable, unavailable } from '@penstock/api';
import { AckPolicy, DeliverPolicy, nanos, NatsError, type Msg } from 'nats';
import type { Bus, Session } from './bus';
import { Puller } from './puller';
import { STREAM, subjectOf } from './stream';

const CHECK_INTERVAL_MS = 2000;
/** NATS removes a reader that has not pulled for this long. */
const FORGET_AFTER_MS = 15_000;
const RETRY_MS = 250;

export interface TailEntry {
  /** The place on the stream up to which everything has been given. */
  position: number;
  /** Unset where only the position has moved. */
  payload?: Uint8Array;
}

export interface TailOptions {
  organizationId: string;
  /** Unset starts from now. */
  after: number | undefined;
  isOver: () => boolean;
}

/**
 * Gives an organization's events in order, with no gap, until the tail is over. The first entry
 * has only a position. After that, it waits out an outage of NATS.
 */
export async function* tailEvents(bus: Bus, options: TailOptions): AsyncGenerator<TailEntry> {
  const { isOver } = options;
  let position = await checkedPosition(sessionOf(bus), options.after).catch(asOutage);
  yield { position };
  while (!isOver()) {
    try {
      for await (const entry of read(sessionOf(bus), position, options)) {
        position = entry.position;
        yield entry;
      }
    } catch (error) {
      if (!(error instanceof NatsError) && !isUnavailable(error)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** Ends when a message goes astray or the connection is lost, to be started again. */
async function* read(session: Session, after: number, { organizationId, isOver }: TailOptions) {
  let position = await checkedPosition(session, after);
  const { name } = await session.manager.consumers.add(STREAM, {
    filter_subject: subjectOf({ organizationId, type: '>' }),
    deliver_policy: DeliverPolicy.StartSequence,
    opt_start_seq: position + 1,
    ack_policy: AckPolicy.None,
    inactive_threshold: nanos(FORGET_AFTER_MS),
    mem_storage: true,
  });
  const puller = new Puller(session.connection, name);
  let received = 0;
  let checkedAt = performance.now();
  try {
    while (!isOver() && !session.lost.aborted) {
      for (const message of await puller.next()) {
        const { onStream, ofConsumer } = sequencesOf(message);
        if (ofConsumer !== ++received) return;
        position = onStream;
        yield { position, payload: message.data };
      }
      if (performance.now() - checkedAt < CHECK_INTERVAL_MS) continue;

      checkedAt = performance.now();
      const latest = await checkedPosition(session, undefined);
      const { num_pending, delivered } = await session.manager.consumers.info(STREAM, name);
      if (delivered.consumer_seq !== received) return;
      await checkedPosition(session, position);
      if (num_pending === 0) position = Math.max(position, latest);
      yield { position };
    }
  } finally {
    puller.close();
    session.manager.consumers.delete(STREAM, name).catch(() => {});
  }
}

/** A position from which nothing is missing. For `undefined`, the stream's end. */
async function checkedPosition({ manager }: Session, position: number | undefined) {
  const { state } = await manager.streams.info(STREAM);
  if (position === undefined) return state.last_seq;
  if (position >= state.first_seq - 1 && position <= state.last_seq) return position;
  const message = 'The events after this cursor are no longer kept. Watch again without one.';
  throw new ApiError(Code.OutOfRange, message, { reason: 'CURSOR_EXPIRED' });
}

/** The reply subject is `$JS.ACK.[<domain>.<account>.]<stream>.<consumer>.<count>.<these two>.…` */
function sequencesOf({ reply = '' }: Msg) {
  const tokens = reply.split('.');
  const [onStream = NaN, ofConsumer] = tokens.slice(tokens.length === 9 ? 5 : 7).map(Number);
  return { onStream, ofConsumer };
}

function sessionOf({ session }: Bus): Session {
  if (!session) throw unavailable('NATS is not connected.');
  return session;
}

function asOutage(error: unknown): never {
  throw error instanceof NatsError ? unavailable('NATS did not answer.', error) : error;
}
