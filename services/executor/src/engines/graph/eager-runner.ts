import { isUnavailable } from '@penstock/api';
import { EDITION, type Graph } from '@penstock/graph';
import { isJsonObject, mostBytesOf } from '@penstock/json';
import {
  repeat,
  timeOfId,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Ending } from '../../runs/ending/ending';
import {
  hasExpiredLeases,
  leaseStateOf,
  lockExpired,
  renewLeases,
} from '../../runs/store/eager-leases';
import type { EagerEngine, EagerStart, ParsedInput } from '../../runs/store/engine';
import type { Run } from '../../runs/store/run';
import type { CompiledGraph, CompiledPipeline } from '../../shared/catalog/compile';
import { EagerRun } from './eager-run';
import { EagerStore } from './eager-store';
import type { ExecutionDependencies } from './execution';
import { eagerHandover, variablesOf, type Handover } from './handover';

/** A runner that has this many under way leaves the next ones to Restate. */
const MOST_EAGER_RUNS = 2000;
/** How often leases are renewed, and so how soon an action from another replica is noticed. */
const RENEW_MS = 500;

/** By an estimate that is several times too high. */
const LARGE_INPUT_BYTES = 1024 * 1024;

const WAITING_NODES = new Set(['wait', 'wait-for-event', 'approval', 'call-pipeline', 'agent']);

interface EagerRunnerDependencies extends ExecutionDependencies {
  database: Database;
  ending: Ending;
}

/**
 * Executes graphs' runs in the process that has accepted or claimed them, which spares a short run
 * every call to Restate. It also hands over the runs whose runners have lost their leases.
 */
export class EagerRunner implements EagerEngine {
  private readonly running = new Map<string, { run: EagerRun; done: Promise<void> }>();
  private readonly runDependencies: ExecutionDependencies & { store: EagerStore };
  private readonly loop: Loop;
  private readonly since: number;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: EagerRunnerDependencies,
  ) {
    this.since = context.clock();
    this.runDependencies = { ...deps, store: new EagerStore(deps, context.draining) };
    const options = { task: 'keep the leases of eager runs', log: context.log, pauseMs: RENEW_MS };
    this.loop = repeat(options, async () => {
      if (!deps.database.isOpen) return 'later';
      await this.renew();
      if (await this.handOverExpired()) return 'now';
      return this.running.size > 0 ? 'later' : 'idle';
    });
    deps.runStore.on('committed', ({ changed }) => {
      for (const run of changed) this.running.get(run.id)?.run.follow(leaseStateOf(run));
    });
  }

  async offer(
    run: Run,
    pipeline: CompiledPipeline,
    start: ParsedInput,
  ): Promise<EagerStart | undefined> {
    const { input } = start;
    const { catalog } = this.deps;
    if (pipeline.code || !isJsonObject(input) || !this.accepts(run, pipeline)) return undefined;
    const settings = {
      variables: await variablesOf(catalog, run, pipeline),
      limits: this.context.settings.limits,
    };
    return {
      settings,
      execute: (started) =>
        this.execute(started, eagerHandover(started, settings, { ...start, input }), pipeline),
    };
  }

  /** Waits for the effects under way. Their runs are handed over before their next ones. */
  async close(): Promise<void> {
    while (this.running.size > 0) {
      await Promise.all([...this.running.values()].map(({ done }) => done));
    }
    await this.loop.close();
  }

  private accepts({ id, spec }: Run, { graph }: CompiledGraph): boolean {
    return (
      this.running.size < MOST_EAGER_RUNS &&
      !this.context.draining.aborted &&
      spec.effects.edition === EDITION &&
      // A restored Postgres can have an older run as queued that Restate has begun since.
      timeOfId(id) >= this.since &&
      // Restate ends a cancelled run that it has not begun without calling us, so nothing would be undone.
      !graph.hasUndo &&
      !isBoundToWait(graph)
    );
  }

  private execute(started: Run, handover: Handover, pipeline: CompiledGraph): void {
    const { id, startedAt, input } = handover;
    const isLarge = mostBytesOf(input, LARGE_INPUT_BYTES) > LARGE_INPUT_BYTES;
    const run = new EagerRun(
      this.context,
      this.runDependencies,
      handover,
      Date.parse(startedAt),
      isLarge,
    );
    const done = run
      .execute(pipeline, started)
      .catch((error: unknown) => {
        if (isUnavailable(error)) return;
        this.context.log.error({ err: error, run_id: id }, 'Could not end a run');
      })
      .finally(() => this.running.delete(id));
    this.running.set(id, { run, done });
    this.loop.nudge();
  }

  private async renew(): Promise<void> {
    const now = this.context.clock();
    const due = [...this.running].filter(([, { run }]) => now - run.leasedAt >= RENEW_MS);
    if (due.length === 0) return;
    const leases = await renewLeases(
      this.deps.database,
      due.map(([id]) => id),
    );
    for (const [id, { run }] of due) {
      const lease = leases.get(id);
      if (lease?.isRenewed) run.leasedAt = now;
      if (lease) run.follow(lease);
    }
  }

  /** Says whether there were any. */
  private async handOverExpired(): Promise<boolean> {
    const { database, runStore } = this.deps;
    const own = [...this.running.keys()];
    if (!(await hasExpiredLeases(database, own))) return false;
    return runStore.write(async (transaction) => {
      const expired = await lockExpired(transaction.sql, own);
      for (const run of expired) transaction.apply(run, { type: 'handedOver' });
      return expired.length > 0;
    });
  }
}

/** Whether a run comes to a node that waits before its path first forks. Restate takes those at once. */
function isBoundToWait({ entry, nodes }: Graph): boolean {
  let node: Graph['entry'] | undefined = entry;
  for (let steps = 0; node && steps < nodes.length; steps++) {
    if (WAITING_NODES.has(node.type)) return true;
    node = node.next.get(undefined) ?? node.next.get('success');
  }
  return false;
}
