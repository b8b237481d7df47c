import { setTimeout as sleep } from 'node:timers/promises';
import { pipelineNameOf } from '@penstock/api';
import { repeat, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { KnownService } from '../../engines/code/workers/store';
import { scenarioOf } from '../../shared/catalog/compile';
import { GRAPH_SERVICE } from '../../shared/restate/client';
import { mendAll, type Fault, type Finding } from '../reconciler/findings';
import { liveRuns, STAGES, type LiveRun } from '../reconciler/live-runs';
import { differencesOf, type RemedyParts } from '../reconciler/repairs';
import { missedControls } from './missed-controls';
import { straysIn } from './orphans';
import { vainWaits, type WaitParts } from './stuck-waits';

/** By then, the runs that were under way in a backup have come to rest. */
const FIRST_PAUSE_MS = 5 * 60_000;
const INTERVAL_MS = 60 * 60_000;
/** Unasked, it takes only a little of a replica's time. */
const PAGE_PAUSE_MS = 1000;
const MOST_REPORTED = 1000;

type Parts = WaitParts & RemedyParts;

interface Order {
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
    private readonly parts: Parts,
  ) {
    const options = { task: 'survey the live runs', log: context.log, pauseMs: INTERVAL_MS };
    this.loop = repeat({ ...options, retryMs: 0 }, async (signal) => {
      await sleep(FIRST_PAUSE_MS, undefined, { signal });
      await this.take({ apply: true, signal, pauseMs: PAGE_PAUSE_MS });
      return 'later';
    });
  }

  async take(order: Order): Promise<{ compared: number; findings: Finding[] }> {
    const { organizationId, apply, signal, pauseMs = 0 } = order;
    const startedBefore = new Date(this.context.clock());
    const findings: Finding[] = [];
    const settle = async (faults: Fault[]) => {
      const room = MOST_REPORTED - findings.length;
      findings.push(...faults.slice(0, room).map(({ finding }) => finding));
      if (apply) await mendAll(this.context.log, faults);
      await sleep(pauseMs, undefined, { signal });
    };

    const owners = await this.ownersOfServices(organizationId);
    for await (const strays of straysIn(this.parts, { owners, organizationId })) {
      await settle(strays);
    }
    let compared = 0;
    for (const stage of STAGES) {
      const search = { stage, startedBefore, organizationId };
      for await (const page of liveRuns(this.parts.database, search)) {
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
    const all = await differencesOf(this.parts, runs);
    const differences = all.filter(({ remedy }) => remedy !== 'rest');
    const differing = new Set(differences.map(({ run }) => run));
    const agreeing = runs.filter((run) => !differing.has(run));
    return [
      ...differences,
      ...(await missedControls(this.parts, agreeing)),
      ...(await vainWaits(this.parts, agreeing)),
    ];
  }

  /** The registry has the last word, since a name can have passed to another organization. */
  private async ownersOfServices(only: string | undefined): Promise<Map<string, string>> {
    const { database, catalog } = this.parts;
    const leases = await database.query<{ organizationId: string; services: string }>(
      `select organization_id as "organizationId", services from worker_leases
       where $1::uuid is null or organization_id = $1`,
      [only],
    );
    const owners = new Map([[GRAPH_SERVICE, '']]);
    for (const { organizationId, services } of leases) {
      const known: KnownService[] = JSON.parse(services);
      for (const { name } of known) {
        const pipeline = await catalog.pipelineNamed({ organizationId }, pipelineNameOf(name));
        if (pipeline && scenarioOf(pipeline)) owners.set(name, organizationId);
      }
    }
    return owners;
  }
}
