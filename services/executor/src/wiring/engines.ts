import { knownGood } from '@penstock/restate';
import { lostSpanCounter, startTracing, type ServiceContext } from '@penstock/service-kit';
import { codeRunHandlers } from '../api/code-runs';
import { workerHandlers } from '../api/workers';
import { Adoption } from '../engines/code/adoption';
import { Reports } from '../engines/code/reports';
import { manifestHandler } from '../engines/code/workers/manifest';
import { Routing } from '../engines/code/workers/routing';
import { Settlement } from '../engines/code/workers/settlement';
import { Upkeep } from '../engines/code/workers/upkeep';
import { EagerRunner } from '../engines/graph/eager-runner';
import { Progress } from '../engines/graph/progress';
import { GraphRunner } from '../engines/graph/runner';
import { resourcesForGraphs } from '../features/resources/graph-waits';
import type { Deletions } from '../features/retention/deletions';
import { SubjectActions } from '../features/subjects/actions';
import type { Fence } from '../recovery/restores/fence';
import type { Dispatcher } from '../runs/queue/dispatcher';
import { readSuspendAfterMs, serveEndpoint } from '../shared/restate/endpoint';
import { relay } from '../shared/restate/relay';
import type { Base } from './base';
import type { RunServices } from './runs';

/** Executes graphs: eagerly, and at the endpoint that Restate calls. */
export async function serveGraphs(
  context: ServiceContext,
  { database, outbox, catalog, sender, quotas }: Base,
  runs: RunServices,
  { fence, deletions }: { fence: Fence; deletions: Deletions },
): Promise<void> {
  const { runStore, restate, admission, intake, answers, effects, people } = runs;
  const { clock, closers } = context;
  const subjects = new SubjectActions({ database, runStore, catalog, intake });
  const execution = {
    clock,
    outbox,
    catalog,
    sender,
    quotas,
    runStore,
    admission,
    answers,
    effects,
    people,
    subjects,
    measures: runs.measures,
    resources: resourcesForGraphs(database, clock),
  };

  const eager = closers.add(
    new EagerRunner(context, { ...execution, database, ending: runs.ending }),
  );
  // Whoever asks for a replay at every step gets that from the first step on.
  if (readSuspendAfterMs(context.env) > 0) {
    runs.bypass.startEagerlyWith(eager);
    runs.engines.graph.startEagerlyWith(eager);
  }

  const { outcomes, requestedActions, provenance } = runs;
  const progress = new Progress(runStore);
  const runner = new GraphRunner(context, {
    ...execution,
    progress,
    outcomes,
    requestedActions,
    fence,
    provenance,
    deletions,
  });
  await serveEndpoint(context, restate, {
    services: [runner.service(), relay, knownGood],
    inputs: runner.inputs,
    manifests: manifestHandler(context, database),
  });
}

/** Gives the RPCs through which workers hold their leases and report their runs. */
export async function serveWorkers(
  context: ServiceContext,
  { database, directory, catalog }: Base,
  runs: RunServices,
  { fence, dispatcher }: { fence: Fence; dispatcher: Dispatcher },
) {
  const { clock, closers, env, log, metrics } = context;
  const { limits } = context.settings;
  const { runStore, reader, restate, provenance, admission, outcomes, requestedActions } = runs;
  const tracing = await startTracing('penstock-worker', {
    env,
    log,
    countLost: lostSpanCounter(metrics),
  });
  const workerSpans = closers.add(tracing).spans;

  const onRequeued = () => dispatcher.wake();
  const upkeep = closers.add(
    new Upkeep(context, { database, runStore, requestedActions, onRequeued }),
  );
  const onRouted = () => upkeep.wake();
  const routing = closers.add(new Routing(context, { database, catalog, restate, onRouted }));
  const settlement = new Settlement({ runStore, catalog, admission, requestedActions });
  const adoption = new Adoption(limits, { catalog, runStore, reader, provenance, admission });
  const reports = new Reports({ runStore, admission, outcomes, requestedActions, workerSpans });
  return [
    workerHandlers(context, {
      clock,
      database,
      directory,
      catalog,
      restate,
      provenance,
      fence,
      routing,
      settlement,
    }),
    codeRunHandlers({ adoption, reports, reader, effects: runs.effects }, limits),
  ];
}
