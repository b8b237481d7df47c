import type { RestateClient } from '@penstock/restate/client';
import { hasBeenCancelled, hasBeenPaused, statusesOf } from '@penstock/restate/tables';
import { isKill, isStop, type RequestedAction } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { findingOf, type Fault } from '../reconciler/findings';
import type { LiveRun } from '../reconciler/live-runs';

export interface MissedControlDependencies {
  runStore: RunStore;
  restate: RestateClient;
}

type Controlled = Omit<LiveRun, 'position' | 'stage' | 'engine'>;

/** The runs that were paused, cancelled or killed in a Restate that was newer than this one. */
export async function missedControls(
  deps: MissedControlDependencies,
  runs: Controlled[],
): Promise<Fault[]> {
  const controlled = runs.filter(
    ({ status, requestedAction, isActionPending }) =>
      !isActionPending && (isStop(requestedAction) || status === 'PAUSED'),
  );
  const statuses = await statusesOf(
    deps.restate,
    controlled.map(({ invocationId }) => invocationId),
  );
  const faults: Fault[] = [];
  for (const run of controlled) {
    const restateStatus = statuses.get(run.invocationId) ?? 'completed';
    const requestedAction = await missedAction(deps.restate, run, restateStatus);
    if (!requestedAction) continue;
    const finding = findingOf(run, 'missed_control', restateStatus);
    faults.push({ finding, repair: () => sendAgain(deps, run, requestedAction) });
  }
  return faults;
}

/** A second cancellation would cut a compensation short, so the journal is asked for the first. */
async function missedAction(
  restate: RestateClient,
  { requestedAction, invocationId }: Controlled,
  restateStatus: string,
): Promise<RequestedAction | undefined> {
  if (restateStatus === 'completed') return undefined;
  if (requestedAction === 'cancel') {
    return (await hasBeenCancelled(restate, invocationId)) ? undefined : requestedAction;
  }
  if (requestedAction) return requestedAction;
  if (restateStatus === 'paused' || (await hasBeenPaused(restate, invocationId))) return undefined;
  return 'pause';
}

/** Restate knows once this resolves. The lock keeps it from undoing what someone has asked since. */
function sendAgain(
  { runStore, restate }: MissedControlDependencies,
  seen: Controlled,
  requestedAction: RequestedAction,
): Promise<void> {
  return runStore.write(async (transaction) => {
    const [run] = await transaction.lockLive([seen.id]);
    if (
      run?.revision !== seen.revision ||
      run.requestedAction !== seen.requestedAction ||
      run.actionDueAt
    ) {
      return;
    }
    // Another replica may have come first.
    if (requestedAction === 'cancel' && (await hasBeenCancelled(restate, seen.invocationId))) {
      return;
    }
    await restate.control(seen.invocationId, isKill(requestedAction) ? 'kill' : requestedAction);
  });
}
