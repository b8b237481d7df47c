import type { RestateClient } from '@penstock/restate/client';
import { hasBeenPaused, pauseFailureOf, statusesOf } from '@penstock/restate/tables';
import type { RequestedActions } from '../../runs/control/requested-actions';
import type { OutcomeCollector } from '../../runs/ending/outcome-collector';
import { PAUSE_CLASSES, type Cause } from '../../runs/store/metadata';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import type { Catalog } from '../../shared/catalog/catalog';
import { findingOf, type Fault } from './findings';
import type { LiveRun } from './live-runs';
import { pauseReasonFor } from './pause-reasons';

// Repairs a run whose status in Restate differs from its status in the run store.

export interface RepairDependencies {
  catalog: Catalog;
  runStore: RunStore;
  reader: RunReader;
  restate: RestateClient;
  outcomes: OutcomeCollector;
  requestedActions: RequestedActions;
}

type RepairAction = 'end' | 'drop' | 'pause' | 'resume' | 'suspend';

export type Difference = Fault & { run: LiveRun; action: RepairAction };

export async function differencesOf(
  deps: RepairDependencies,
  runs: LiveRun[],
): Promise<Difference[]> {
  const statuses = await statusesOf(
    deps.restate,
    runs.map((run) => run.invocationId),
  );
  return runs.flatMap((run) => {
    const restateStatus = statuses.get(run.invocationId) ?? 'missing';
    const action = repairActionFor(run, restateStatus);
    if (!action) return [];
    const finding = findingOf(run, 'status', restateStatus);
    return { run, action, finding, repair: () => repair(deps, run, action) };
  });
}

function repairActionFor(
  { stage, status, requestedAction, isActionPending }: LiveRun,
  restateStatus: string,
): RepairAction | undefined {
  if (restateStatus === 'completed' || restateStatus === 'missing') return 'end';
  // It waits for its object's key, or could not say that it waits.
  if (stage === 'working' && (restateStatus === 'inboxed' || restateStatus === 'suspended')) {
    return 'suspend';
  }
  const isPaused = restateStatus === 'paused';
  // A cancellation does not reach a run that cannot be replayed.
  if (requestedAction === 'cancel' && !isActionPending && isPaused) return 'drop';
  if (requestedAction !== null || isPaused === (status === 'PAUSED')) return undefined;
  return isPaused ? 'pause' : 'resume';
}

async function repair(
  deps: RepairDependencies,
  seen: LiveRun,
  action: RepairAction,
): Promise<void> {
  const { outcomes, runStore, requestedActions, restate } = deps;
  if (action === 'end') return outcomes.collect(seen, 'output');
  const isPaused = action === 'pause' || action === 'drop';
  const failure =
    seen.engine === 'code' && isPaused
      ? await pauseFailureOf(restate, seen.invocationId)
      : undefined;
  const pauseReason = failure && pauseReasonFor(failure);
  const isFatal =
    pauseReason?.errorClass === PAUSE_CLASSES.exhausted && (await asksForKill(deps, seen));
  // A Restate from before the pause has not resumed the run. It has never heard of the pause.
  const isPauseLost = action === 'resume' && !(await hasBeenPaused(restate, seen.invocationId));

  await runStore.write(async (transaction) => {
    const [run] = await transaction.lockLive([seen.id]);
    // What Restate said may be older than a change of ours.
    if (run?.revision !== seen.revision || run.requestedAction !== seen.requestedAction) return;
    if (action === 'suspend') return void transaction.apply(run, { type: 'suspended' });
    if (isPauseLost) return requestedActions.request(transaction, run, 'pause');
    if (action === 'resume') return void transaction.apply(run, { type: 'resumed' });
    if (isFatal) {
      return requestedActions.stop(transaction, run, 'kill', { ...pauseReason, isFailure: true });
    }
    // Code that has been told of its cancellation is paused like any other, to compensate later.
    const canGoOn = pauseReason !== undefined && pauseReason.errorClass !== PAUSE_CLASSES.mismatch;
    if (action === 'drop' && !canGoOn) return requestedActions.request(transaction, run, 'drop');
    markPaused(transaction, run, pauseReason);
  });
}

function markPaused(transaction: RunTransaction, run: Run, pauseReason: Cause | undefined): void {
  if (pauseReason) transaction.annotate(run, { pauseReason });
  const lastFailure =
    pauseReason?.reason ?? run.lastFailure ?? 'Restate has paused the run. Its log says why';
  transaction.apply(run, { type: 'paused', lastFailure });
}

/** Whether its author's retry policy ends it when its attempts run out. */
async function asksForKill(
  { reader, catalog }: RepairDependencies,
  { id, organizationId }: LiveRun,
) {
  const { pipelineId, spec } = await reader.get(organizationId, id);
  const pipeline = await catalog.pipelineNamed({ organizationId }, pipelineId);
  const handler = pipeline?.code?.handlers.find(({ name }) => name === spec.code?.handler);
  return handler?.options.retryPolicy?.onMaxAttempts === 'kill';
}
