import { unavailable } from '@penstock/api';
import type { Database, ServiceContext } from '@penstock/service-kit';
import type { Handover } from '../../engines/graph/handover';
import type { RunReader } from '../../runs/store/reader';
import { repairAll, type Fault } from '../reconciler/findings';
import { liveRuns, STAGES } from '../reconciler/live-runs';
import { missedControls, type MissedControlDependencies } from './missed-controls';
import { killing, orphansIn } from './orphans';

type FenceDependencies = MissedControlDependencies & { database: Database; reader: RunReader };

/**
 * A restored Restate goes on at once with all that it has. This keeps a run from acting that has
 * since been ended, stopped or paused, or that Postgres lacks. The services are stopped for a
 * restore, so only what is older than this process is in doubt. So is a run that was being
 * paused or stopped when it was handed over, which Restate can only be told once it has the run.
 */
export class Fence {
  private readonly since: number;
  /** The organizations whose code has been let through. */
  private readonly admitted = new Set<string>();

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: FenceDependencies,
  ) {
    this.since = context.clock();
  }

  /** Comes before an attempt's first effect. It is UNAVAILABLE until Restate knows what Postgres does. */
  async admitGraph(handover: Handover, invocationId: string) {
    const { id, organizationId, startedAt, hasRequestedAction } = handover;
    if (Date.parse(startedAt) >= this.since && !hasRequestedAction) return;
    const { reader, restate } = this.deps;
    const run = await reader.find(organizationId, id);
    let faults: Fault[];
    if (!run?.stage) {
      faults = [killing(restate, { organizationId, runId: id, invocationId }, 'invoked')];
    } else if (run.actionDueAt && run.requestedAction !== 'resume') {
      throw unavailable('The run is about to be paused or stopped.');
    } else {
      const live = { ...run, invocationId, isActionPending: run.actionDueAt !== null };
      faults = await missedControls(this.deps, [live]);
    }
    if (faults.length === 0) return;
    await repairAll(this.context.log, faults);
    throw unavailable('The run is being paused or stopped.');
  }

  /** Comes before a build of these pipelines begins to serve. */
  async admitCode(organizationId: string, names: string[]): Promise<void> {
    if (this.admitted.has(organizationId)) return;
    const { database } = this.deps;
    const { log } = this.context;
    const owners = new Map(names.map((name) => [name, organizationId]));
    for await (const orphans of orphansIn(this.deps, { owners, organizationId })) {
      await repairAll(log, orphans);
    }
    for (const stage of STAGES) {
      const search = { stage, organizationId, startedBefore: new Date(this.since) };
      for await (const page of liveRuns(database, search)) {
        const ofCode = page.filter(({ engine }) => engine === 'code');
        await repairAll(log, await missedControls(this.deps, ofCode));
      }
    }
    // Restate may be from before a deploy, and so is told of the pipelines again.
    await database.query('update worker_leases set registered = null where organization_id = $1', [
      organizationId,
    ]);
    this.admitted.add(organizationId);
  }
}
