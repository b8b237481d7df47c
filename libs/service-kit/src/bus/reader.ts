import { Code } from '@connectrpc/connect';
import { AckPolicy, DeliverPolicy } from '@nats-io/jetstream';
import { nanos, type Msg } from '@nats-io/transport-node';
import { ApiError, EventSchema, unavailable, type Event } from '@penstock/api';
import { decode } from '../encoding/decode';
import { unpackEvents } from './batches';
import type { Bus, Session } from './bus';
import { Puller } from './puller';
import { eventTypeOf, readStream, STREAM, subjectOf } from './stream';

const CHECK_INTERVAL_MS = 2000;
/** NATS removes a reader that has not pulled for this long. */
const FORGET_AFTER_MS = 15_000;

export interface Position {
  /** The id of the stream that the position is on. */
  stream: string;
  position: number;
}

/** One message of the stream. Its events are decoded once, when they are first wanted. */
export class StreamMessage {
  readonly organizationId: string;
  readonly type: string;
  readonly bytes: number;
  private content: Uint8Array | Event[];

  constructor(
    readonly position: number,
    { subject, data }: Pick<Msg, 'subject' | 'data'>,
  ) {
    ({ organizationId: this.organizationId, type: this.type } = eventTypeOf(subject));
    this.bytes = data.length;
    this.content = data;
  }

  get events(): Event[] {
    if (this.content instanceof Uint8Array) {
      this.content = unpackEvents(this.content).map(({ payload }) => decode(EventSchema, payload));
    }
    return this.content;
  }
}

/** Some messages, and the position up to which all that are wanted have been given. */
export interface Page {
  messages: StreamMessage[];
  position: number;
}

/**
 * Reads the stream in order, for one organization or for all. It ends when a message is missed or
 * the connection is lost, and the caller then starts it again.
 */
export async function* readPages(
  session: Session,
  after: Position,
  { organizationId = '*', over }: { organizationId?: string; over: AbortSignal },
): AsyncGenerator<Page> {
  let { position } = await checkedPosition(session, after);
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
    while (!over.aborted && !session.lost.aborted) {
      const messages = [];
      for (const message of await puller.next(over)) {
        const { onStream, ofConsumer } = sequencesOf(message);
        if (ofConsumer !== ++received) return;
        messages.push(new StreamMessage(onStream, message));
      }
      position = messages.at(-1)?.position ?? position;
      if (messages.length > 0) yield { messages, position };
      if (over.aborted || performance.now() - checkedAt < CHECK_INTERVAL_MS) continue;

      checkedAt = performance.now();
      const latest = await checkedPosition(session, undefined);
      const { num_pending, delivered } = await session.manager.consumers.info(STREAM, name);
      if (delivered.consumer_seq !== received) return;
      await checkedPosition(session, { stream: after.stream, position });
      if (num_pending === 0) position = Math.max(position, latest.position);
      yield { messages: [], position };
    }
  } finally {
    puller.close();
    session.manager.consumers.delete(STREAM, name).catch(() => {});
  }
}

/** A position after which nothing is missing. For `undefined`, the stream's end. */
export async function checkedPosition({ manager }: Session, given: Position | undefined) {
  const { id, state } = await readStream(manager);
  if (!given) return { stream: id, position: state.last_seq };
  const { stream, position } = given;
  if (stream === id && position >= state.first_seq - 1 && position <= state.last_seq) return given;
  const message = 'The events after this cursor are no longer kept. Watch again without one.';
  throw new ApiError(Code.OutOfRange, message, { reason: 'CURSOR_EXPIRED' });
}

/** The reply subject is `$JS.ACK.[<domain>.<account>.]<stream>.<consumer>.<count>.<these two>.…` */
function sequencesOf({ reply = '' }: Msg) {
  const tokens = reply.split('.');
  const [onStream = NaN, ofConsumer] = tokens.slice(tokens.length === 9 ? 5 : 7).map(Number);
  return { onStream, ofConsumer };
}

export function sessionOf({ session }: Bus): Session {
  if (!session) throw unavailable('NATS is not connected.');
  return session;
}
