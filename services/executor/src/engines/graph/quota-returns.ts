import { execute } from '@penstock/service-kit';
import type { EndHook } from '../../runs/ending/ending';
import { givingBack } from '../../shared/quotas/quotas';

/** A graph's run that does not succeed gives back what it has taken from quotas. */
export const giveBackQuotas: EndHook = async ({ sql }, ends) => {
  const failed = ends.filter(
    ({ run, outcome }) => !run.spec.code && outcome.status !== 'SUCCEEDED',
  );
  if (failed.length > 0) await execute(sql, givingBack(failed.map(({ run }) => run.id)));
};
