import type { Database } from '../database/database';
import { repeat, type Loop } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import type { Bus, Session } from './bus';
import { acknowledgedUpTo, readStream, STREAM } from './stream';

/** For a migration of each service that republishes. A change to the table is a new one in each. */
export const CREATE_STREAM_MARK_TABLE = `
  create table stream_mark (
    is_only boolean primary key default true check (is_only),
    stream text not null,
    -- Every event that was on the stream before this time has been handled.
    read_until timestamptz not null
  )`;

const INTERVAL_MS = 10_000;
/** An event is on the stream a moment after its change, and by another machine's clock. */
const MARGIN_MS = 60_000;

interface Options {
  bus: Bus;
  database: Database;
  /**
   * Emits the changes since a time again, under the ids that their events had. It may run twice.
   */
  republish: (since: Date, closing: AbortSignal) => Promise<void>;
}

/**
 * The stream is in no backup, so if NATS loses it, the events that were still to be handled are
 * lost too. This notes in Postgres how far the stream has been read, and republishes the rest when
 * it finds a new stream in its place.
 */
export function republishOnNewStream(
  { log, clock }: Pick<ServiceContext, 'log' | 'clock'>,
  { bus, database, republish }: Options,
): Loop {
  let dueAt = 0;
  return repeat({ task: 'note how far the stream is read', log, pauseMs: 250 }, async (closing) => {
    const { session } = bus;
    if (!session || !database.isOpen) return 'later';
    if (performance.now() < dueAt) return 'idle';
    const { id, readUntil } = await progressOf(session, new Date(clock())).catch(bus.rethrow);
    const [mark] = await database.query<{ stream: string; readUntil: Date }>(
      'select stream, read_until as "readUntil" from stream_mark',
    );
    if (mark && mark.stream !== id) {
      const since = new Date(mark.readUntil.getTime() - MARGIN_MS);
      log.warn({ since }, 'The event stream is a new one. Telling again what it may have held');
      await republish(since, closing);
    }
    await database.query(
      `insert into stream_mark (stream, read_until) values ($1, $2) on conflict (is_only)
       do update set stream = $1, read_until = greatest(stream_mark.read_until, $2)`,
      [id, readUntil],
    );
    dueAt = performance.now() + INTERVAL_MS;
    return 'idle';
  });
}

async function progressOf({ manager }: Session, now: Date) {
  const { id, state } = await readStream(manager);
  const seq = Math.max(state.first_seq, 1 + (await acknowledgedUpTo(manager, state.last_seq)));
  if (seq > state.last_seq) return { id, readUntil: now };
  // One that has been removed meanwhile tells nothing, so the mark stays where it is.
  const unread = await manager.streams.getMessage(STREAM, { seq });
  return { id, readUntil: unread?.time ?? new Date(0) };
}
