import { setTimeout as sleep } from 'node:timers/promises';
import { Code } from '@connectrpc/connect';
import { ApiError, isUnavailable, unavailable } from '@penstock/api';
import { AckPolicy, DeliverPolicy, nanos, NatsError, type Msg } from 'nats';
import { unpackEvents } from './batches';
import type { Bus, Session } from './bus';
import { Puller } from './puller';
import { readStream, STREAM, subjectOf } from './stream';

const CHECK_INTERVAL_MS = 2000;
/** NATS removes a reader that has not pulled for this long. */
const FORGET_AFTER_MS = 15_000;
const RETRY_MS = 250;

export interface Place {
  /** The id of the stream that the position is on. */
  stream: string;
  position: number;
  /** How many events have been given from the message after that position. */
  offset: number;
}

/** Its place is that up to which everything has been given. */
export interface TailEntry extends Place {
  /** Unset where only the position has moved. */
  payload?: Uint8Array;
}

export interface TailOptions {
  organizationId: string;
  /** Unset starts from now. */
  after: Place | undefined;
  isOver: () => boolean;
}

/**
 * Gives an organization's events in order, with no gap, until the tail is over. The first entry
 * has only a position. After that, it waits out an outage of NATS.
 */
export async function* tailEvents(bus: Bus, options: TailOptions): AsyncGenerator<TailEntry> {
  const { isOver } = options;
  let place = await checkedPlace(sessionOf(bus), options.after).catch(asOutage);
  yield place;
  while (!isOver()) {
    try {
      for await (const entry of read(sessionOf(bus), place, options)) {
        place = entry;
        yield entry;
      }
    } catch (error) {
      if (!(error instanceof NatsError) && !isUnavailable(error)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** Ends when a message goes astray or the connection is lost, to be started again. */
async function* read(session: Session, after: Place, { organizationId, isOver }: TailOptions) {
  const { stream } = after;
  let { position, offset } = await checkedPlace(session, after);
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
        const events = unpackEvents(message.data);
        for (const { payload } of events.slice(offset)) {
          const isLast = ++offset === events.length;
          [position, offset] = isLast ? [onStream, 0] : [onStream - 1, offset];
          yield { stream, position, offset, payload };
        }
        [position, offset] = [onStream, 0];
      }
      if (performance.now() - checkedAt < CHECK_INTERVAL_MS) continue;

      checkedAt = performance.now();
      const latest = await checkedPlace(session, undefined);
      const { num_pending, delivered } = await session.manager.consumers.info(STREAM, name);
      if (delivered.consumer_seq !== received) return;
      await checkedPlace(session, { stream, position, offset });
      if (num_pending === 0) position = Math.max(position, latest.position);
      yield { stream, position, offset };
    }
  } finally {
    puller.close();
    session.manager.consumers.delete(STREAM, name).catch(() => {});
  }
}

/** A place from which nothing is missing. For `undefined`, the stream's end. */
async function checkedPlace({ manager }: Session, place: Place | undefined): Promise<Place> {
  const { id, state } = await readStream(manager);
  if (!place) return { stream: id, position: state.last_seq, offset: 0 };
  const { stream, position } = place;
  if (stream === id && position >= state.first_seq - 1 && position <= state.last_seq) return place;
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
