import type { EndHook } from '../ending/ending';
import type { RunTransaction } from '../store/transaction';
import { removeDelegations, type Delegation } from './delegations';

/** Cancels the runs that these steps wait for, unless they are being stopped already. */
export async function cancelDelegated(
  { sql, now }: RunTransaction,
  delegations: Pick<Delegation, 'runId'>[],
) {
  if (delegations.length === 0) return;
  await sql.query(
    `update runs set wish = 'cancel', wish_due_at = $2
     where id = any($1) and stage is not null and coalesce(wish, '') not in ('cancel', 'kill', 'drop')`,
    [delegations.map(({ runId }) => runId), now],
  );
}

/** A turn ends with its caller, even one that has lost a race. A planned run needs a cancellation. */
export const releaseDelegated: EndHook = async (transaction, ends) => {
  const callers = ends.map(({ run }) => run).filter(({ metadata }) => metadata?.hasDelegated);
  const cancelled = new Set(
    callers.flatMap(({ id, status }) => (status === 'CANCELLED' ? id : [])),
  );
  const all = await removeDelegations(
    transaction.sql,
    callers.map(({ id }) => id),
  );
  await cancelDelegated(
    transaction,
    all.filter(({ callerId, isIndependent }) => !isIndependent || cancelled.has(callerId)),
  );
};

/**
 * A graph that succeeds has waited for its children, and any other takes them and its turns with
 * it. Of what Restate's clients started, Restate stops what was called, and leaves what was sent.
 */
export const stopChildren: EndHook = async ({ sql, now }, ends) => {
  const stopped = ends.filter(({ outcome }) => outcome.status !== 'SUCCEEDED');
  if (stopped.length === 0) return;
  const killed = stopped.filter(({ outcome }) => outcome.status === 'KILLED');
  await sql.query(
    `update runs set wish = case when parent_id = any($2) then 'kill' else 'cancel' end, wish_due_at = $3
     where parent_id = any($1) and stage is not null and cause like 'child/%'
       and coalesce(wish, '') not in ('kill', 'drop')`,
    [stopped.map(({ run }) => run.id), killed.map(({ run }) => run.id), now],
  );
};
