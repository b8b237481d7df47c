import { unavailable } from '@penstock/api';
import {
  repeat,
  type Database,
  type Loop,
  type MemberCall,
  type ServiceContext,
} from '@penstock/service-kit';
import { LRUCache } from 'lru-cache';
import type { RunReader } from './reader';
import type { Run } from './run';
import type { RunStore } from './run-store';

/** How soon a change that another replica made is noticed. */
const POLL_MS = 200;
/** How often a waiting call has its key checked. */
const CONFIRM_MS = 2000;

/** The run as this replica has just made it, or only whether another has changed it. */
type Update = Run | boolean;

interface Waiter {
  revision: number;
  wake: (update: Update) => void;
}

/** Calls that wait for a run to change. However many there are, they share one poll. */
export class Waiters {
  private readonly waiting = new Map<string, Set<Waiter>>();
  /** A run can change between a call's reading of it and the start of that call's wait. */
  private readonly latestRevisions = new LRUCache<string, number>({ max: 2000 });
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: { database: Database; runStore: RunStore; reader: RunReader },
  ) {
    this.loop = repeat({ task: 'watch runs', log: context.log, pauseMs: POLL_MS }, () =>
      this.poll(),
    );
    deps.runStore.on('committed', ({ changed }) => {
      for (const run of changed) {
        this.latestRevisions.set(run.id, run.revision);
        this.notify(run.id, run.revision, run);
      }
    });
    context.draining.addEventListener('abort', () => {
      for (const id of this.waiting.keys()) this.notify(id, Infinity, false);
    });
  }

  /** Gives the run once it is as wanted, or as it is when the time is up. */
  async until(call: MemberCall, first: Run, isDone: (run: Run) => boolean, timeoutMs = Infinity) {
    const giveUpAt = performance.now() + timeoutMs;
    let run = first;
    while (!isDone(run) && performance.now() < giveUpAt) {
      const waitMs = Math.min(CONFIRM_MS, giveUpAt - performance.now());
      const update = await this.nextChange(run, waitMs, call.signal());
      call.signal().throwIfAborted();
      if (this.context.draining.aborted) throw unavailable('This replica is shutting down.');
      await call.confirm();
      if (update === true) run = await this.deps.reader.get(run.organizationId, run.id);
      else if (update) run = update;
    }
    return run;
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private nextChange({ id, revision }: Run, waitMs: number, signal: AbortSignal): Promise<Update> {
    if (this.context.draining.aborted) return Promise.resolve(false);
    if ((this.latestRevisions.peek(id) ?? 0) > revision) {
      this.latestRevisions.delete(id);
      return Promise.resolve(true);
    }
    const waiters = this.waiting.get(id) ?? new Set();
    this.waiting.set(id, waiters);
    this.loop.nudge();
    return new Promise((resolve) => {
      const wake = (update: Update) => {
        clearTimeout(timer);
        signal.removeEventListener('abort', giveUp);
        waiters.delete(waiter);
        if (waiters.size === 0) this.waiting.delete(id);
        resolve(update);
      };
      const giveUp = () => wake(false);
      const waiter = { revision, wake };
      const timer = setTimeout(giveUp, waitMs);
      signal.addEventListener('abort', giveUp);
      waiters.add(waiter);
    });
  }

  private async poll() {
    const ids = [...this.waiting.keys()];
    if (ids.length === 0) return 'idle' as const;
    const rows = await this.deps.database.query<{ id: string; revision: number | null }>(
      'select id, (select revision from runs where runs.id = wanted.id) from unnest($1::uuid[]) as wanted (id)',
      [ids],
    );
    // A run that has been removed has changed too.
    for (const { id, revision } of rows) this.notify(id, revision ?? Infinity);
    return 'later' as const;
  }

  private notify(id: string, revision: number, update: Update = true): void {
    for (const waiter of this.waiting.get(id) ?? []) {
      if (waiter.revision < revision) waiter.wake(update);
    }
  }
}
