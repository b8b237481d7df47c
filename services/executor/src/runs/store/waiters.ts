import { unavailable } from '@penstock/api';
import {
  repeat,
  type Database,
  type Loop,
  type MemberCall,
  type ServiceContext,
} from '@penstock/service-kit';
import type { RunReader } from './reader';
import type { Run } from './run';
import type { Ledger } from './run-store';

/** How soon a change that another replica made is noticed. */
const POLL_MS = 200;
/** How often a waiting call has its key checked. */
const CONFIRM_MS = 2000;

/** The run as this replica has just made it, or only whether another has changed it. */
type News = Run | boolean;

interface Waiter {
  revision: number;
  wake: (news: News) => void;
}

/** Calls that wait for a run to change. However many there are, they share one poll. */
export class Waiters {
  private readonly waiting = new Map<string, Set<Waiter>>();
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: { database: Database; ledger: Ledger; reader: RunReader },
  ) {
    this.loop = repeat({ task: 'watch runs', log: context.log, pauseMs: POLL_MS }, () =>
      this.poll(),
    );
    parts.ledger.on('committed', ({ changed }) => {
      for (const run of changed) this.tell(run.id, run.revision, run);
    });
  }

  /** Gives the run once it is as wanted, or as it is when the time is up. */
  async until(call: MemberCall, first: Run, isDone: (run: Run) => boolean, timeoutMs = Infinity) {
    const giveUpAt = performance.now() + timeoutMs;
    let run = first;
    while (!isDone(run) && performance.now() < giveUpAt) {
      const patienceMs = Math.min(CONFIRM_MS, giveUpAt - performance.now());
      const news = await this.change(run, patienceMs, [call.signal(), this.context.draining]);
      call.signal().throwIfAborted();
      if (this.context.draining.aborted) throw unavailable('This replica is shutting down.');
      await call.confirm();
      if (news === true) run = await this.parts.reader.get(run.organizationId, run.id);
      else if (news) run = news;
    }
    return run;
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private change({ id, revision }: Run, patienceMs: number, signals: AbortSignal[]): Promise<News> {
    const waiters = this.waiting.get(id) ?? new Set();
    this.waiting.set(id, waiters);
    return new Promise((resolve) => {
      const wake = (news: News) => {
        clearTimeout(timer);
        for (const signal of signals) signal.removeEventListener('abort', giveUp);
        waiters.delete(waiter);
        if (waiters.size === 0) this.waiting.delete(id);
        resolve(news);
      };
      const giveUp = () => wake(false);
      const waiter = { revision, wake };
      const timer = setTimeout(giveUp, patienceMs);
      for (const signal of signals) signal.addEventListener('abort', giveUp);
      waiters.add(waiter);
    });
  }

  private async poll() {
    const ids = [...this.waiting.keys()];
    if (ids.length === 0) return 'later' as const;
    const rows = await this.parts.database.query<{ id: string; revision: number | null }>(
      'select id, (select revision from runs where runs.id = wanted.id) from unnest($1::uuid[]) as wanted (id)',
      [ids],
    );
    // A run that has been removed has changed too.
    for (const { id, revision } of rows) this.tell(id, revision ?? Infinity);
    return 'later' as const;
  }

  private tell(id: string, revision: number, news: News = true): void {
    for (const waiter of this.waiting.get(id) ?? []) {
      if (waiter.revision < revision) waiter.wake(news);
    }
  }
}
