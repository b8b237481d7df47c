import { isKill, isStop, type Wish } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import type { RestateClient } from '../../shared/restate/client';
import { hasBeenCancelled, hasBeenPaused, statusesOf } from '../../shared/restate/tables';
import { findingOf, type Fault } from '../reconciler/findings';
import type { LiveRun } from '../reconciler/live-runs';

export interface ControlParts {
  ledger: Ledger;
  restate: RestateClient;
}

type Controlled = Omit<LiveRun, 'position' | 'stage' | 'isCode'>;

/** The runs that were paused, cancelled or killed in a Restate that was newer than this one. */
export async function missedControls(parts: ControlParts, runs: Controlled[]): Promise<Fault[]> {
  const told = runs.filter(
    ({ status, wish, isWishPending }) => !isWishPending && (isStop(wish) || status === 'PAUSED'),
  );
  const statuses = await statusesOf(
    parts.restate,
    told.map(({ invocationId }) => invocationId),
  );
  const faults: Fault[] = [];
  for (const run of told) {
    const restateStatus = statuses.get(run.invocationId) ?? 'completed';
    const wish = await missedWish(parts.restate, run, restateStatus);
    if (!wish) continue;
    const finding = findingOf(run, 'missed_control', restateStatus);
    faults.push({ finding, mend: () => tellAgain(parts, run, wish) });
  }
  return faults;
}

/** A second cancellation would cut a compensation short, so the journal is asked for the first. */
async function missedWish(
  restate: RestateClient,
  { wish, invocationId }: Controlled,
  restateStatus: string,
): Promise<Wish | undefined> {
  if (restateStatus === 'completed') return undefined;
  if (wish === 'cancel') return (await hasBeenCancelled(restate, invocationId)) ? undefined : wish;
  if (wish) return wish;
  if (restateStatus === 'paused' || (await hasBeenPaused(restate, invocationId))) return undefined;
  return 'pause';
}

/** Restate knows once this resolves. The lock keeps it from undoing what someone has asked since. */
function tellAgain({ ledger, restate }: ControlParts, seen: Controlled, wish: Wish): Promise<void> {
  return ledger.write(async (change) => {
    const [run] = await change.lockLive([seen.id]);
    if (run?.revision !== seen.revision || run.wish !== seen.wish || run.wishDueAt) return;
    // Another replica may have come first.
    if (wish === 'cancel' && (await hasBeenCancelled(restate, seen.invocationId))) return;
    await restate.control(seen.invocationId, isKill(wish) ? 'kill' : wish);
  });
}
