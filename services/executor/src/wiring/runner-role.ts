import type { Transport } from '@connectrpc/connect';
import { knownGood } from '@penstock/restate';
import type { Bus, Database, Directory, Outbox, ServiceContext } from '@penstock/service-kit';
import { backtestRoute } from '../api/backtests';
import { deadLetterHandlers } from '../api/dead-letters';
import { eventHandlers, eventRoute } from '../api/events';
import { historyRoutes } from '../api/history';
import { pipelineRoutes } from '../api/pipelines';
import { durableRunHandlers } from '../api/runs';
import { scheduleOverviewHandlers } from '../api/schedules';
import { subjectHandlers, subjectRoute } from '../api/subjects';
import { testHandlers, testRoute } from '../api/test-runs';
import { toolRelays } from '../api/tool-relays';
import { createWebhookRoute, deliveryRoutes } from '../api/webhooks';
import { manifestHandler } from '../engines/code/workers/manifest';
import { Progress } from '../engines/graph/progress';
import { GraphRunner } from '../engines/graph/runner';
import { Backtests } from '../features/backtests/backtests';
import { followChatStarts } from '../features/chat/starts';
import { followChatTurns } from '../features/chat/turns';
import { Calls } from '../features/control/calls';
import { Control } from '../features/control/control';
import { DeadLetters } from '../features/dead-letters/dead-letters';
import { GitHubPolling } from '../features/github/polling';
import { PullRequests } from '../features/github/pull-requests';
import { Contexts } from '../features/people/contexts';
import { People } from '../features/people/people';
import { Watches } from '../features/resources/watches';
import { Deletions } from '../features/retention/deletions';
import { followRegistry } from '../features/retention/registry-changes';
import { startRetention } from '../features/retention/retention';
import { SubjectActions } from '../features/subjects/actions';
import { TestRuns } from '../features/test-runs/test-runs';
import type { Gate } from '../gate/gate';
import type { InlineRuns } from '../gate/inline-runs';
import { Reconciler } from '../recovery/reconciler/reconciler';
import { Fence } from '../recovery/restores/fence';
import { startRetelling } from '../recovery/restores/republishing';
import { Survey } from '../recovery/restores/survey';
import { Admission } from '../runs/admission/admission';
import { Backlog } from '../runs/admission/backlog';
import { Answers } from '../runs/children/answers';
import { Wishes } from '../runs/control/requested-actions';
import { Ending } from '../runs/ending/ending';
import { Dispatcher } from '../runs/queue/dispatcher';
import { EffectStore } from '../runs/store/effect-store';
import { RunReader } from '../runs/store/reader';
import { Ledger } from '../runs/store/run-store';
import { Waiters } from '../runs/store/waiters';
import type { Catalog } from '../shared/catalog/catalog';
import type { RequestSender } from '../shared/egress/sender';
import { RestateClient } from '../shared/restate/client';
import { serveEndpoint } from '../shared/restate/endpoint';
import { relay } from '../shared/restate/relay';
import { EventIntake } from '../triggers/events/intake';
import { publisher } from '../triggers/events/publish';
import { followLifecycleTriggers } from '../triggers/lifecycle/lifecycle-triggers';
import { ScheduleCatalog } from '../triggers/schedules/catalog';
import { Ticker } from '../triggers/schedules/ticker';
import { Starter } from '../triggers/start/starter';
import { WebhookReceiver } from '../triggers/webhooks/receiver';
import { serveWorkers } from './code-role';

/** What both of the executor's roles are built on. */
export interface Base {
  registry: Transport;
  observability: Transport;
  directory: Directory;
  database: Database;
  bus: Bus;
  outbox: Outbox;
  catalog: Catalog;
  sender: RequestSender;
  runs: InlineRuns;
  gate: Gate;
}

export type Core = ReturnType<typeof startIntake>;

/** How runs get into the ledger, and what everything else is built on. */
function startIntake(context: ServiceContext, base: Base) {
  const { clock, closers } = context;
  const { directory, database, outbox } = base;
  const ledger = new Ledger(clock, database, outbox);
  const restate = closers.add(new RestateClient(context.env));
  const backlog = closers.add(new Backlog(context, database));
  const admission = new Admission(context, backlog, base.catalog);
  const watches = closers.add(new Watches(context, { database, restate }));
  const contexts = new Contexts(context, base.catalog);
  return {
    ...base,
    contexts,
    clock,
    ledger,
    restate,
    backlog,
    admission,
    reader: new RunReader(database),
    intake: new EventIntake(ledger, admission, watches),
    effects: closers.add(new EffectStore(database)),
    schedules: new ScheduleCatalog(directory),
    people: closers.add(new People(context, { database, ledger, contexts })),
  };
}

/** Everything but the gate. Each part's own `Parts` says which of the others it takes. */
export async function startRunnerRole(context: ServiceContext, base: Base) {
  const { clock, closers } = context;
  const { limits } = context.settings;
  const core = startIntake(context, base);
  const { registry, observability, directory, database, runs, ledger, restate, schedules } = core;

  // How they leave it, or are stopped.
  const answers = closers.add(new Answers(context, database, restate));
  const ending = new Ending(context, { ...core, answers });
  const wishes = closers.add(new Wishes(context, { ...core, ending }));
  closers.add(new Reconciler(context, { ...core, ending, wishes }));
  const waiters = closers.add(new Waiters(context, core));
  const deletions = closers.add(new Deletions(context, database));
  closers.add(startRetention(context, core));

  // What a restore may have left amiss.
  const fence = new Fence(context, core);
  const survey = closers.add(new Survey(context, { ...core, answers, ending, wishes }));
  closers.add(startRetelling(context, core));

  // How they run. Whatever feeds the runner comes after it, and so is closed before it.
  const subjects = new SubjectActions(core);
  const progress = new Progress(ledger);
  const runner = new GraphRunner(context, {
    ...core,
    subjects,
    progress,
    answers,
    ending,
    wishes,
    deletions,
    fence,
  });
  await serveEndpoint(context, restate, {
    services: [runner.service(), relay, knownGood],
    manifests: manifestHandler(context, database),
  });
  const dispatcher = closers.add(new Dispatcher(context, { ...core, ending }));
  const backtests = new Backtests(context, core);
  const { history } = backtests;
  const workerRpcs = await serveWorkers(context, {
    ...core,
    answers,
    ending,
    waiters,
    wishes,
    dispatcher,
    fence,
    backtests,
  });
  closers.add(new Ticker(context, core));
  closers.add(followRegistry(context, { ...core, deletions }));
  closers.add(followLifecycleTriggers(context, { ...core, history }));

  const publish = publisher(core);
  const starter = new Starter(limits, core);
  closers.add(followChatStarts(context, { ...core, starter }));
  closers.add(followChatTurns(context, core));
  const control = new Control({ ...core, wishes, waiters });
  const calls = new Calls(limits, { ...core, starter, waiters });
  const tests = new TestRuns(limits, directory, runs);
  const pullRequests = new PullRequests(core);
  closers.add(new GitHubPolling(context, { ...core, pullRequests }));
  return {
    rpcs: [
      testHandlers(tests, backtests, limits),
      eventHandlers(publish, database, limits),
      durableRunHandlers({ ...core, starter, waiters, control, survey, calls }),
      deadLetterHandlers({ ...core, deadLetters: new DeadLetters({ ...core, history }) }),
      subjectHandlers(database),
      ...workerRpcs,
      ...toolRelays(registry, observability),
      scheduleOverviewHandlers(clock, database, schedules),
    ],
    routes: [
      ...pipelineRoutes(registry, limits),
      ...historyRoutes(observability),
      testRoute(tests, limits),
      backtestRoute(backtests, limits),
      eventRoute(publish, limits),
      subjectRoute(database),
      createWebhookRoute(registry, limits),
      ...deliveryRoutes(new WebhookReceiver(context, { ...core, pullRequests })),
    ],
  };
}
