import { setTimeout as sleep } from 'node:timers/promises';
import {
  Closers,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { repairAll } from './findings';
import { liveAmong, liveRuns, STAGES, type LiveRun } from './live-runs';
import { RecheckQueue } from './recheck-queue';
import { differencesOf, type RepairDependencies } from './repairs';
import { unknownCalls } from './unknown-calls';

const INTERVAL_MS = 3000;
/** However many runs are suspended, comparing them takes only a little of a replica's time. */
const PAGE_PAUSE_MS = 500;
/** A run this young is most likely being ended by the replica that ran it. */
const GRACE_MS = 3000;
const RECHECK_MS = 250;

type ReconcilerDependencies = RepairDependencies & { database: Database };

/** Compares live runs with Restate, so that none stays live because an update was lost. */
export class Reconciler {
  private readonly loops = new Closers();

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: ReconcilerDependencies,
  ) {
    const { log, clock } = context;
    for (const stage of STAGES) {
      const options = {
        task: `compare ${stage} runs with Restate`,
        log,
        pauseMs: INTERVAL_MS,
        retryMs: 1000,
      };
      const round = async (signal: AbortSignal) => {
        const startedBefore = new Date(clock() - GRACE_MS);
        for await (const page of liveRuns(deps.database, { stage, startedBefore })) {
          await this.reconcile(page);
          await sleep(PAGE_PAUSE_MS, undefined, { signal });
        }
        return 'later' as const;
      };
      this.loops.add(repeat(options, round));
    }
    const rechecks = new RecheckQueue(deps.runStore, () => rechecking.nudge());
    const rechecking: Loop = this.loops.add(
      repeat({ task: 'look at runs that may have stopped', log, pauseMs: RECHECK_MS }, async () => {
        const { ids, parentIds } = rechecks.take();
        if (ids.length + parentIds.length === 0) return 'idle';
        await this.reconcile(await liveAmong(deps.database, ids, parentIds));
        return 'later';
      }),
    );
  }

  close(): Promise<void> {
    return this.loops.close();
  }

  private async reconcile(runs: LiveRun[]): Promise<void> {
    const { deps, context } = this;
    await repairAll(context.log, await differencesOf(deps, runs));
    const code = runs.filter(({ engine, status }) => engine === 'code' && status === 'RUNNING');
    await repairAll(context.log, await unknownCalls(deps, code));
  }
}
