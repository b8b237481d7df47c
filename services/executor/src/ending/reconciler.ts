import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable } from '@penstock/api';
import { Closers, repeat, type Database, type ServiceContext } from '@penstock/service-kit';
import { statusesOf } from '../restate/tables';
import { liveAmong, liveRuns, type LiveRun } from './live-runs';
import { mend, remedyFor, type Difference, type RemedyParts } from './remedies';
import { Suspects } from './suspects';

const STAGES = ['working', 'resting'] as const;
const INTERVAL_MS = 3000;
/** However many runs rest, comparing them takes only a little of a replica's time. */
const PAGE_PAUSE_MS = 500;
/** A run this young is most likely being ended by the replica that ran it. */
const GRACE_MS = 3000;
/** Each may load an outcome of several megabytes. */
const MENDED_AT_ONCE = 25;
const SUSPECT_MS = 250;
const MOST_REPORTED = 1000;

type Parts = RemedyParts & { database: Database };

/** Compares live runs with Restate, so that none stays live because some news was lost. */
export class Reconciler {
  private readonly loops = new Closers();

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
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
        for await (const page of liveRuns(parts.database, { stage, startedBefore })) {
          await this.mendAll(await this.compare(page));
          await sleep(PAGE_PAUSE_MS, undefined, { signal });
        }
        return 'later' as const;
      };
      this.loops.add(repeat(options, round));
    }
    const suspects = new Suspects(parts.ledger);
    this.loops.add(
      repeat({ task: 'look at runs that may have stopped', log, pauseMs: SUSPECT_MS }, async () => {
        const { ids, parentIds } = suspects.take();
        if (ids.length + parentIds.length === 0) return 'later';
        await this.mendAll(await this.compare(await liveAmong(parts.database, ids, parentIds)));
        return 'later';
      }),
    );
  }

  /** Goes through one organization's live runs now. */
  async reconcile(
    organizationId: string,
    { apply, signal }: { apply: boolean; signal: AbortSignal },
  ) {
    const startedBefore = new Date(this.context.clock());
    const reported: Difference[] = [];
    let compared = 0;
    for (const stage of STAGES) {
      for await (const page of liveRuns(this.parts.database, {
        stage,
        startedBefore,
        organizationId,
      })) {
        signal.throwIfAborted();
        const differences = await this.compare(page);
        compared += page.length;
        const visible = differences.filter(({ remedy }) => remedy !== 'rest');
        reported.push(...visible.slice(0, MOST_REPORTED - reported.length));
        if (apply) await this.mendAll(differences);
      }
    }
    return { compared, differences: reported };
  }

  close(): Promise<void> {
    return this.loops.close();
  }

  private async compare(runs: LiveRun[]): Promise<Difference[]> {
    const statuses = await statusesOf(
      this.parts.restate,
      runs.map((run) => run.invocationId),
    );
    return runs.flatMap((run) => {
      const restateStatus = statuses.get(run.invocationId) ?? 'missing';
      const remedy = remedyFor(run, restateStatus);
      return remedy ? { run, restateStatus, remedy } : [];
    });
  }

  /**
   * An outage ends the round. One run that cannot be mended for another cause holds up no other.
   */
  private async mendAll(differences: Difference[]): Promise<void> {
    const mendOne = (difference: Difference) =>
      mend(this.parts, difference).catch((error: unknown) => {
        if (isUnavailable(error)) throw error;
        this.context.log.error(
          { err: error, run_id: difference.run.id },
          'Could not reconcile a run',
        );
      });
    for (let start = 0; start < differences.length; start += MENDED_AT_ONCE) {
      await Promise.all(differences.slice(start, start + MENDED_AT_ONCE).map(mendOne));
    }
  }
}
