import { setTimeout as sleep } from 'node:timers/promises';
import { GRAPH_SERVICE } from '@penstock/restate/client';
import { repeat, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { KnownService } from '../../engines/code/workers/store';
import { repairAll, type Fault, type Finding } from '../reconciler/findings';
import { liveRuns, STAGES, type LiveRun } from '../reconciler/live-runs';
import { differencesOf, type RepairDependencies } from '../reconciler/repairs';
import { missedControls } from './missed-controls';
import { orphansIn } from './orphans';
import { stuckWaits, type StuckWaitDependencies } from './stuck-waits';

/** By then, the runs that were under way in a backup have come to rest. */
const FIRST_PAUSE_MS = 5 * 60_000;
const INTERVAL_MS = 60 * 60_000;
/** The hourly survey pauses between pages, so that it takes little of a replica's time. */
const PAGE_PAUSE_MS = 1000;
const MOST_REPORTED = 1000;

type SurveyDependencies = StuckWaitDependencies & RepairDependencies;

interface SurveyOptions {
  /** Unset for all. */
  organizationId?: string | undefined;
  apply: boolean;
  signal: AbortSignal;
  pauseMs?: number;
}

/**
 * Finds all in which Postgres and Restate disagree, as they do when their backups are of different
 * moments. That costs far more than the reconciler's rounds, so it is done on request, and hourly.
 */
export class Survey {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: SurveyDependencies,
  ) {
    const options = { task: 'survey the live runs', log: context.log, pauseMs: INTERVAL_MS };
    this.loop = repeat({ ...options, retryMs: 0 }, async (signal) => {
      await sleep(FIRST_PAUSE_MS, undefined, { signal });
      await this.take({ apply: true, signal, pauseMs: PAGE_PAUSE_MS });
      return 'later';
    });
  }

  async take(options: SurveyOptions): Promise<{ compared: number; findings: Finding[] }> {
    const { organizationId, apply, signal, pauseMs = 0 } = options;
    const startedBefore = new Date(this.context.clock());
    const findings: Finding[] = [];
    const settle = async (faults: Fault[]) => {
      const room = MOST_REPORTED - findings.length;
      findings.push(...faults.slice(0, room).map(({ finding }) => finding));
      if (apply) await repairAll(this.context.log, faults);
      await sleep(pauseMs, undefined, { signal });
    };

    const owners = await this.ownersOfServices(organizationId);
    for await (const orphans of orphansIn(this.deps, { owners, organizationId })) {
      await settle(orphans);
    }
    let compared = 0;
    for (const stage of STAGES) {
      const search = { stage, startedBefore, organizationId };
      for await (const page of liveRuns(this.deps.database, search)) {
        compared += page.length;
        await settle(await this.faultsOf(page));
      }
    }
    return { compared, findings };
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async faultsOf(runs: LiveRun[]): Promise<Fault[]> {
    const all = await differencesOf(this.deps, runs);
    const differences = all.filter(({ action }) => action !== 'suspend');
    const differing = new Set(differences.map(({ run }) => run));
    const agreeing = runs.filter((run) => !differing.has(run));
    return [
      ...differences,
      ...(await missedControls(this.deps, agreeing)),
      ...(await stuckWaits(this.deps, agreeing)),
    ];
  }

  /** The registry has the last word, since a name can have passed to another organization. */
  private async ownersOfServices(only: string | undefined): Promise<Map<string, string>> {
    const { database, catalog } = this.deps;
    const leases = await database.query<{ organizationId: string; services: string }>(
      `select organization_id as "organizationId", services from worker_leases
       where $1::uuid is null or organization_id = $1`,
      [only],
    );
    const owners = new Map([[GRAPH_SERVICE, '']]);
    for (const { organizationId, services } of leases) {
      const known: KnownService[] = JSON.parse(services);
      for (const { name } of known) {
        if (await catalog.pipelineServedAs({ organizationId }, name)) {
          owners.set(name, organizationId);
        }
      }
    }
    return owners;
  }
}
