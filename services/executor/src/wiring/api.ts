import type { ServiceContext } from '@penstock/service-kit';
import { backtestRoute } from '../api/backtests';
import { blobHandlers } from '../api/blobs';
import { bulkActionHandlers } from '../api/bulk-actions';
import { candidateRoutes } from '../api/candidates';
import { deadLetterHandlers } from '../api/dead-letters';
import { eventHandlers, eventRoute } from '../api/events';
import { helperHandlers } from '../api/helpers/service';
import { historyRoutes } from '../api/history';
import { measureRoute } from '../api/measures';
import { pipelineRoutes } from '../api/pipelines';
import { durableRunHandlers } from '../api/runs';
import { scheduleOverviewHandlers } from '../api/schedules';
import { subjectHandlers, subjectRoute } from '../api/subjects';
import { testHandlers, testRoute } from '../api/test-runs';
import { toolRelays } from '../api/tool-relays';
import { createWebhookRoute, deliveryRoutes } from '../api/webhooks';
import type { Backtests } from '../features/backtests/backtests';
import type { Shadows } from '../features/backtests/shadows';
import { BulkActions } from '../features/control/bulk-actions';
import { Calls } from '../features/control/calls';
import { Control } from '../features/control/control';
import { DeadLetters } from '../features/dead-letters/dead-letters';
import { Erasures } from '../features/erasure/erasures';
import { GitHubClient } from '../features/github/client';
import { gitRelayRoutes } from '../features/github/git-relay';
import { KvQuota } from '../features/kv/quota';
import { TestRuns } from '../features/test-runs/test-runs';
import type { Survey } from '../recovery/restores/survey';
import type { ScheduleCatalog } from '../triggers/schedules/catalog';
import type { Base } from './base';
import type { RunServices } from './runs';
import type { Triggers } from './triggers';

interface ApiDependencies {
  triggers: Triggers;
  survey: Survey;
  backtests: Backtests;
  shadows: Shadows;
  schedules: ScheduleCatalog;
}

/** The runner's RPCs and REST routes, with the features that only a call reaches. */
export function wireApi(
  context: ServiceContext,
  { registry, observability, directory, database, catalog, inlineRuns, gate, sender }: Base,
  runs: RunServices,
  {
    triggers: { starter, publish, webhooks },
    survey,
    backtests,
    shadows,
    schedules,
  }: ApiDependencies,
) {
  const { clock, env, closers } = context;
  const { limits } = context.settings;
  const { runStore, reader, restate, admission, effects, requestedActions, waiters } = runs;
  const { answers, contexts, intake, people, history, measures, blobs } = runs;
  const stores = { database, catalog, runStore, reader };
  const control = new Control({ ...stores, restate, admission, requestedActions, waiters });
  const calls = new Calls(limits, { database, catalog, restate, starter, waiters });
  const deadLetters = new DeadLetters({
    database,
    runStore,
    reader,
    catalog,
    admission,
    effects,
    history,
  });
  const bulkActions = new BulkActions({ database, runStore, requestedActions });
  const erasures = closers.add(
    new Erasures(context, {
      database,
      runStore,
      restate,
      requestedActions,
      history,
      people,
      blobs,
    }),
  );
  const tests = new TestRuns(limits, directory, catalog, inlineRuns);
  const kvQuota = new KvQuota({ clock, env }, database);
  const forHelpers = {
    github: new GitHubClient(clock, { database, sender }),
    kvQuota,
    admission,
    answers,
    backtests,
    contexts,
    effects,
    gate,
    history,
    measures,
    intake,
    people,
  };
  return {
    rpcs: [
      testHandlers({ directory, tests, backtests, shadows }, limits),
      eventHandlers({ publish, measures, database }, limits),
      durableRunHandlers({ ...stores, starter, waiters, control, survey, calls, deadLetters }),
      deadLetterHandlers({ clock, database, catalog, reader, deadLetters }),
      bulkActionHandlers({ clock, database, catalog, reader, history, bulkActions }),
      subjectHandlers(database, erasures),
      blobHandlers({ reader, blobs }),
      helperHandlers({ ...stores, ...forHelpers, clock, directory, waiters }, limits),
      ...toolRelays(registry, observability),
      scheduleOverviewHandlers(clock, database, schedules),
    ],
    routes: [
      ...pipelineRoutes(registry, limits),
      ...candidateRoutes({ registry, directory, shadows }, limits),
      measureRoute(measures, limits),
      ...historyRoutes(observability),
      testRoute(tests, limits),
      backtestRoute(backtests, limits),
      eventRoute(publish, limits),
      subjectRoute(database),
      createWebhookRoute(registry, limits),
      ...deliveryRoutes(webhooks),
    ],
    // Only a worker's git calls these, so the REST API's description leaves them out.
    gitRoutes: gitRelayRoutes({ catalog, sender }),
  };
}
