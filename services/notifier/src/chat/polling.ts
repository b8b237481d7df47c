import { randomUUID } from 'node:crypto';
import { isUnavailable } from '@penstock/api';
import {
  childTrace,
  NO_TRACE,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Line } from '../providers/provider';
import type { ChatDependencies } from './callbacks';
import { handleUpdate } from './telegram';

const POLL_SECONDS = 25;

/**
 * Fetches the updates of bots that Telegram cannot call, as on a laptop. Telegram lets one poll
 * wait for a bot at a time, so each is leased to one replica.
 */
export class Polling {
  private readonly holder = randomUUID();
  /** By a channel's id and when it was set, so a new token starts a new poll. */
  private readonly polls = new Map<string, Loop>();
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: ChatDependencies & { database: Database },
  ) {
    this.loop = repeat({ task: 'lease bots', log: context.log, pauseMs: 1000 }, () => this.round());
  }

  wake(): void {
    this.loop.wake();
  }

  async close(): Promise<void> {
    await this.loop.close();
    await Promise.all([...this.polls.values()].map((poll) => poll.close()));
  }

  private async round() {
    const { database } = this.deps;
    if (!database.isOpen) return 'later' as const;
    const rows = await database.query<{ id: string; name: string }>(
      `with held as (
         update channels set poller = $1, polled_until = now() + interval '5 s'
         where settings ->> 'receive' = 'polling' and (poller = $1 or polled_until < now())
         returning id, id || '/' || updated_at as name
       )
       table held`,
      [this.holder],
    );
    for (const [name, poll] of this.polls) {
      if (rows.some((row) => row.name === name)) continue;
      await poll.close();
      this.polls.delete(name);
    }
    for (const { id, name } of rows.filter((row) => !this.polls.has(row.name))) {
      const options = { task: `poll Telegram for ${id}`, log: this.context.log, pauseMs: 2000 };
      this.polls.set(
        name,
        repeat(options, (closing) => this.poll(id, closing)),
      );
    }
    return rows.length > 0 ? 'later' : 'idle';
  }

  /** Telegram forgets the updates before an offset, so the offset moves only after each is handled. */
  private async poll(id: string, closing: AbortSignal) {
    const { database, channels, wire } = this.deps;
    const { callTelegram, UPDATE_TYPES } = await import('../providers/telegram');
    const channel = await channels.open(id);
    if (!channel) return 'later' as const;
    const [row] = await database.query<{ next: string }>(
      'select next_update as next from channels where id = $1',
      [id],
    );
    const wanted = {
      offset: Number(row?.next),
      timeout: POLL_SECONDS,
      allowed_updates: UPDATE_TYPES,
    };
    const updates = await within(closing, 2000 * POLL_SECONDS, (signal) =>
      callTelegram({ channel, wire }, (api) => api.getUpdates(wanted), signal),
    );
    for (const update of updates) {
      await this.handleOrSkip({ channel, wire }, update);
      const next = [id, update.update_id + 1];
      await database.query('update channels set next_update = $2 where id = $1', next);
    }
    return 'now' as const;
  }

  /** An update that cannot be handled is passed over, or it would hold up the bot for ever. */
  private async handleOrSkip(line: Line, update: unknown): Promise<void> {
    const { tracer, log } = this.context;
    const span = tracer.startSpan('telegram update', undefined, NO_TRACE);
    try {
      await handleUpdate(this.deps.conversation, line, update, childTrace(span, NO_TRACE));
    } catch (error) {
      if (isUnavailable(error)) throw error;
      log.error({ err: error }, 'Passed over an update from Telegram');
    } finally {
      span.end();
    }
  }
}

/** Node 20's `AbortSignal.any` can lose a timeout to the garbage collector. */
async function within<T>(
  outer: AbortSignal,
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
) {
  const inner = new AbortController();
  const abort = () => inner.abort();
  const timer = setTimeout(abort, ms);
  outer.addEventListener('abort', abort);
  try {
    outer.throwIfAborted();
    return await work(inner.signal);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener('abort', abort);
  }
}
