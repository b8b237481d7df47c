import type { ServiceContext } from '@penstock/service-kit';
import { Backtests } from '../features/backtests/backtests';
import { Shadows } from '../features/backtests/shadows';
import { Deletions } from '../features/retention/deletions';
import { followRegistry } from '../features/retention/registry-changes';
import { startRetention } from '../features/retention/retention';
import { Reviews } from '../features/reviews/reviews';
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
  const { database, directory, bus, catalog } = base;
  const runs = wireRuns(context, base);
  const { runStore, backlog, engines, ending } = runs;
  const { fence, survey } = wireRecovery(context, base, runs);

  const schedules = new ScheduleCatalog(directory);
  const deletions = closers.add(new Deletions(context, database));
  closers.add(startRetention(context, { database, directory, schedules, blobs: runs.blobs }));

  await serveGraphs(context, base, runs, { fence, deletions });
  const dispatcher = closers.add(
    new Dispatcher(context, { database, runStore, catalog, backlog, engines, ending }),
  );
  const onRequeued = () => dispatcher.wake();
  const releasing = closers.add(startReleasing(context, { database, catalog, onRequeued }));
  directory.onChange(() => releasing.wake());
  const workerRpcs = await serveWorkers(context, base, runs, { fence, dispatcher });
  closers.add(followRegistry(context, { bus, database, directory, runStore, deletions }));

  const replaying = { directory, catalog, database, history: runs.history };
  const backtests = new Backtests(context, replaying);
  const shadows = closers.add(new Shadows(context, replaying));
  closers.add(new Reviews(context, { bus, database, directory, people: runs.people, shadows }));
  const triggers = wireTriggers(context, base, runs, schedules);
  const { rpcs, ...routes } = wireApi(context, base, runs, {
    triggers,
    survey,
    backtests,
    shadows,
    schedules,
  });
  return { rpcs: [...rpcs, ...workerRpcs], ...routes };
}
