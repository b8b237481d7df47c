import type { ServiceContext } from '@penstock/service-kit';
import { Backtests } from '../features/backtests/backtests';
import { Deletions } from '../features/retention/deletions';
import { followRegistry } from '../features/retention/registry-changes';
import { startRetention } from '../features/retention/retention';
import { Dispatcher } from '../runs/queue/dispatcher';
import { startReleasing } from '../runs/queue/holds';
import { ScheduleCatalog } from '../triggers/schedules/catalog';
import { wireApi } from './api';
import type { Base } from './base';
import { serveGraphs, serveWorkers } from './engines';
import { wireRecovery } from './recovery';
import { wireRuns } from './runs';
import { wireTriggers } from './triggers';

/**
 * Starts everything but the gate. Parts close in the reverse order, so whatever feeds the engines
 * stops before they do.
 */
export async function startRunnerRole(context: ServiceContext, base: Base) {
  const { closers } = context;
  const { database, directory, bus, catalog, observability } = base;
  const runs = wireRuns(context, base);
  const { runStore, backlog, engines, ending } = runs;
  const { fence, survey } = wireRecovery(context, base, runs);

  const schedules = new ScheduleCatalog(directory);
  const deletions = closers.add(new Deletions(context, database));
  closers.add(startRetention(context, { database, directory, schedules }));

  await serveGraphs(context, base, runs, { fence, deletions });
  const dispatcher = closers.add(
    new Dispatcher(context, { database, runStore, catalog, backlog, engines, ending }),
  );
  const onRequeued = () => dispatcher.wake();
  const releasing = closers.add(startReleasing(context, { database, catalog, onRequeued }));
  directory.onChange(() => releasing.wake());
  const workerRpcs = await serveWorkers(context, base, runs, { fence, dispatcher });
  closers.add(followRegistry(context, { bus, database, directory, runStore, deletions }));

  const backtests = new Backtests(context, { directory, catalog, database, observability });
  const triggers = wireTriggers(context, base, runs, { schedules, history: backtests.history });
  const { rpcs, routes } = wireApi(context, base, runs, { triggers, survey, backtests, schedules });
  return { rpcs: [...rpcs, ...workerRpcs], routes };
}
