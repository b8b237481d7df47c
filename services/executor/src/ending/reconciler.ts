import { RUN_EVENTS, type RunStatusName } from '@penstock/api';
import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { Ledger } from '../ledger/ledger';
import type { Wish } from '../ledger/run';
import type { RestateClient } from '../restate/client';
import type { Ending, Invoked } from './ending';

const INTERVAL_MS = 3000;
const PAGE_RUNS = 500;
/** A run this young is most likely being ended by the replica that ran it. */
const GRACE_MS = 3000;
const MOST_REPORTED = 1000;
const NIL = '00000000-0000-0000-0000-000000000000';

interface Parts {
  database: Database;
  ledger: Ledger;
  restate: RestateClient;
  ending: Ending;
}

interface LiveRun extends Invoked {
  position: string;
  status: RunStatusName;
  revision: number;
  wish: Wish | null;
  isWishPending: boolean;
}

export interface Difference {
  run: LiveRun;
  restateStatus: string;
}

interface Pass {
  /** Unset for all. */
  organizationId?: string;
  apply: boolean;
  signal: AbortSignal;
}

/** Compares live runs with Restate, so that none stays live because some news was lost. */
export class Reconciler {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    const options = {
      task: 'compare runs with Restate',
      log: context.log,
      pauseMs: INTERVAL_MS,
      retryMs: 1000,
    };
    this.loop = repeat(options, async (signal) => {
      if (parts.database.isOpen) await this.reconcile({ apply: true, signal });
      return 'later';
    });
  }

  async reconcile({ organizationId, apply, signal }: Pass) {
    const found: { compared: number; differences: Difference[] } = { compared: 0, differences: [] };
    const failures: unknown[] = [];
    for await (const page of this.liveRuns(organizationId)) {
      signal.throwIfAborted();
      const statuses = await this.parts.restate.statusesOf(page.map((run) => run.invocationId));
      const differences = page
        .map((run) => ({ run, restateStatus: statuses.get(run.invocationId) ?? 'missing' }))
        .filter(differs);
      found.compared += page.length;
      found.differences.push(...differences.slice(0, MOST_REPORTED - found.differences.length));
      // One run that cannot be mended holds up no other.
      const mending = apply ? differences.map((each) => this.mend(each)) : [];
      for (const result of await Promise.allSettled(mending)) {
        if (result.status === 'rejected') failures.push(result.reason);
      }
    }
    if (failures.length > 0) throw failures[0];
    return found;
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async mend({ run: seen, restateStatus }: Difference): Promise<void> {
    const { ending, ledger } = this.parts;
    if (restateStatus === 'completed' || restateStatus === 'missing') {
      return ending.collect(seen, 'output');
    }
    await ledger.write(async (change) => {
      const [run] = await change.lockLive([seen.id]);
      if (run?.revision !== seen.revision || run.wish !== seen.wish) return;
      // A cancellation does not reach a run that cannot be replayed.
      if (run.wish === 'cancel') change.amend(run, { wish: 'drop', wishDueAt: change.now });
      else if (restateStatus === 'paused') {
        const lastFailure = run.lastFailure ?? 'Restate has paused the run. Its log says why';
        change.revise(run, RUN_EVENTS.paused, { status: 'PAUSED', lastFailure });
      } else change.revise(run, RUN_EVENTS.resumed, { status: 'RUNNING', lastFailure: null });
    });
  }

  private async *liveRuns(organizationId: string | undefined): AsyncGenerator<LiveRun[]> {
    const startedBefore = new Date(this.context.clock() - (organizationId ? 0 : GRACE_MS));
    for (const stage of ['working', 'resting']) {
      let after = [NIL, '0'];
      for (;;) {
        const page = await this.parts.database.query<LiveRun>(
          `select id, organization_id as "organizationId", invocation_id as "invocationId", position,
                  status, revision, wish, wish_due_at is not null as "isWishPending"
           from runs
           where stage = $1 and (organization_id, position) > ($2, $3) and started_at <= $4
             and ($5::uuid is null or organization_id = $5)
           order by organization_id, position limit ${PAGE_RUNS}`,
          [stage, ...after, startedBefore, organizationId],
        );
        const last = page.at(-1);
        if (!last) break;
        yield page;
        after = [last.organizationId, last.position];
      }
    }
  }
}

function differs({ run, restateStatus }: Difference): boolean {
  if (restateStatus === 'completed' || restateStatus === 'missing') return true;
  if (run.isWishPending) return false;
  const isPaused = restateStatus === 'paused';
  return run.wish ? run.wish === 'cancel' && isPaused : isPaused !== (run.status === 'PAUSED');
}
