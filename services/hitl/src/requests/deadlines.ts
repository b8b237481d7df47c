import { REQUEST_EVENTS, timestampOf } from '@penstock/api';
import {
  IDLE_PAUSE_MS,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Book, Entry } from './book';
import { selectRequests, type Stored } from './store';
import { deadlinesOf } from './timing';

const BATCH_REQUESTS = 100;

/**
 * Reminds, escalates and expires. Each is one transaction on a locked row that also clears its
 * deadline, so it happens once however many replicas there are.
 */
export function startDeadlines(context: ServiceContext, database: Database, book: Book): Loop {
  const { log, clock } = context;
  const loop = repeat({ task: 'keep deadlines', log, pauseMs: 250 }, async () => {
    if (!database.isOpen) return 'later';
    const due = 'due_at <= $1 order by due_at';
    const [next] = await database.query<{ dueAt: Date }>(
      `select due_at as "dueAt" from requests where ${due} limit 1`,
      [new Date(clock() + 2 * IDLE_PAUSE_MS)],
    );
    if (!next) return 'idle';
    if (next.dueAt.getTime() > clock()) return 'later';

    return book.write(async (entry) => {
      const locked = `${due} limit ${BATCH_REQUESTS} for update skip locked`;
      const batch = await selectRequests(entry.sql, locked, [entry.now]);
      for (const stored of batch) await keepDeadlines(entry, stored);
      return batch.length === BATCH_REQUESTS ? 'now' : 'later';
    });
  });
  book.on('committed', () => loop.nudge());
  return loop;
}

async function keepDeadlines(entry: Entry, stored: Stored): Promise<void> {
  const { remind, escalate, expire } = deadlinesOf(stored.request);
  const [nowMs, now] = [entry.now.getTime(), timestampOf(entry.now)];
  if (expire <= nowMs) {
    const reason = `expired: nobody decided by ${new Date(expire).toISOString()}`;
    return entry.close(stored, 'EXPIRED', { reason });
  }
  if (remind <= nowMs) await entry.revise(stored, REQUEST_EVENTS.reminded, { remindedAt: now });
  if (escalate <= nowMs) await entry.revise(stored, REQUEST_EVENTS.escalated, { escalatedAt: now });
}
