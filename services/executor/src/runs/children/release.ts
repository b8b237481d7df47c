import type { Run } from '../store/run';
import type { Change } from '../store/transaction';
import { removeDelegations, type Delegation } from './delegations';

/** Cancels the runs that these steps wait for, unless they are being stopped already. */
export async function cancelDelegated({ sql, now }: Change, delegations: Delegation[]) {
  if (delegations.length === 0) return;
  await sql.query(
    `update runs set wish = 'cancel', wish_due_at = $2
     where id = any($1) and stage is not null and coalesce(wish, '') not in ('cancel', 'kill', 'drop')`,
    [delegations.map(({ runId }) => runId), now],
  );
}

/** A turn ends with its caller, even one that has lost a race. A planned run needs a cancellation. */
export async function releaseDelegated(change: Change, ended: Run[]): Promise<void> {
  const callers = ended.filter(({ notes }) => notes?.hasDelegated);
  const cancelled = new Set(
    callers.flatMap(({ id, status }) => (status === 'CANCELLED' ? id : [])),
  );
  const all = await removeDelegations(
    change.sql,
    callers.map(({ id }) => id),
  );
  await cancelDelegated(
    change,
    all.filter(({ callerId, isIndependent }) => !isIndependent || cancelled.has(callerId)),
  );
}
