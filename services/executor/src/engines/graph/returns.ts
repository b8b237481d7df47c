import { execute } from '@penstock/service-kit';
import type { EndHook } from '../../runs/ending/ending';
import { removalOfTurns } from '../../shared/egress/throttles';
import { givingBack } from '../../shared/quotas/quotas';

/**
 * A graph's run that does not succeed gives back what it has taken from quotas, and gives up its
 * places in connections' queues.
 */
export const giveBackQuotasAndTurns: EndHook = async ({ sql, lastWrites }, ends) => {
  const ids = ends.flatMap(({ run, outcome }) =>
    !run.spec.code && outcome.status !== 'SUCCEEDED' ? run.id : [],
  );
  if (ids.length === 0) return;
  await execute(sql, givingBack(ids));
  lastWrites.push(removalOfTurns(ids));
};
