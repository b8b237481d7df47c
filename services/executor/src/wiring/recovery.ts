import type { ServiceContext } from '@penstock/service-kit';
import { Reconciler } from '../recovery/reconciler/reconciler';
import { Fence } from '../recovery/restores/fence';
import { startRepublishing } from '../recovery/restores/republishing';
import { Survey } from '../recovery/restores/survey';
import type { Base } from './base';
import type { RunServices } from './runs';

/** What puts runs right after a crash or a restore. */
export function wireRecovery(context: ServiceContext, base: Base, runs: RunServices) {
  const { closers } = context;
  const { database, catalog, bus } = base;
  const { runStore, reader, restate, outcomes, requestedActions, answers, people } = runs;
  const repairs = { database, catalog, runStore, reader, restate, outcomes, requestedActions };

  closers.add(new Reconciler(context, repairs));
  closers.add(startRepublishing(context, { bus, database, runStore }));
  return {
    fence: new Fence(context, { database, runStore, reader, restate }),
    survey: closers.add(new Survey(context, { ...repairs, answers, people })),
  };
}
