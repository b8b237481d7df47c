import type { Transport } from '@connectrpc/connect';
import { knownGood } from '@penstock/restate';
import type { Bus, Database, Directory, Outbox, ServiceContext } from '@penstock/service-kit';
import { Backtests } from './backtests/backtests';
import { backtestRoute } from './backtests/handlers';
import type { Catalog } from './catalog/catalog';
import { serveWorkers } from './code-role';
import { Calls } from './code-runs/calls';
import { followChatTurns } from './contexts/chat-turns';
import { Contexts } from './contexts/contexts';
import { Control } from './control/control';
import { durableRunHandlers } from './control/handlers';
import { Wishes } from './control/wishes';
import { DeadLetters } from './dead-letters/dead-letters';
import { deadLetterHandlers } from './dead-letters/handlers';
import { Dispatcher } from './dispatch/dispatcher';
import { EffectStore } from './durable/effect-store';
import { Progress } from './durable/progress';
import { GraphRunner } from './durable/runner';
import type { RequestSender } from './egress/sender';
import { Answers } from './ending/answers';
import { Ending } from './ending/ending';
import { Reconciler } from './ending/reconciler';
import { Waiters } from './ending/waiters';
import { followLifecycleTriggers } from './following/lifecycle-triggers';
import { followRegistry } from './following/registry-changes';
import type { Gate } from './gate/gate';
import { GitHubPolling } from './github/polling';
import { PullRequests } from './github/pull-requests';
import { Admission } from './intake/admission';
import { Backlog } from './intake/backlog';
import { EventIntake } from './intake/events';
import { eventHandlers, eventRoute } from './intake/handlers';
import { publisher } from './intake/publish';
import { Starter } from './intake/start';
import { Ledger } from './ledger/ledger';
import { RunReader } from './ledger/reader';
import { followChatStarts } from './people/chat-starts';
import { People } from './people/people';
import { Watches } from './resources/watches';
import { historyRoutes } from './rest/history';
import { pipelineRoutes } from './rest/pipelines';
import { RestateClient } from './restate/client';
import { serveEndpoint } from './restate/endpoint';
import { relay } from './restate/relay';
import { Fence } from './restores/fence';
import { startRetelling } from './restores/retelling';
import { Survey } from './restores/survey';
import { Deletions } from './retention/deletions';
import { startRetention } from './retention/retention';
import type { InlineRuns } from './runs/inline-runs';
import { ScheduleCatalog } from './schedules/catalog';
import { scheduleOverviewHandlers } from './schedules/handlers';
import { Ticker } from './schedules/ticker';
import { SubjectActions } from './subjects/actions';
import { subjectHandlers, subjectRoute } from './subjects/handlers';
import { testHandlers, testRoute } from './test-runs/handlers';
import { TestRuns } from './test-runs/test-runs';
import { WebhookReceiver } from './webhooks/receiver';
import { createWebhookRoute, deliveryRoutes } from './webhooks/routes';
import { manifestHandler } from './workers/manifest';
import { toolRelays } from './workers/relays';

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
