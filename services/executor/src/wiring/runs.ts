import { IngestService } from '@penstock/api';
import { RestateClient } from '@penstock/restate/client';
import { peerOf, type ServiceContext } from '@penstock/service-kit';
import { CodeEngine } from '../engines/code/engine';
import { forgetEagerEntries } from '../engines/graph/eager-store';
import { GraphEngine } from '../engines/graph/engine';
import { recordUnfinishedCode } from '../engines/graph/replay-hazards';
import { giveBackQuotasAndTurns } from '../engines/graph/returns';
import { Blobs } from '../features/blobs/blobs';
import { Measures } from '../features/measures/measures';
import { ScenarioMeasures } from '../features/measures/scenarios';
import { Contexts } from '../features/people/contexts';
import { People } from '../features/people/people';
import { Watches } from '../features/resources/watches';
import { recordArrivals, writeStatusEntries } from '../features/subjects/hooks';
import { Admission } from '../runs/admission/admission';
import { Backlog } from '../runs/admission/backlog';
import { QueueBypass } from '../runs/admission/queue-bypass';
import { Answers } from '../runs/children/answers';
import { releaseDelegated, stopChildren } from '../runs/children/release';
import { RequestedActions } from '../runs/control/requested-actions';
import { Ending } from '../runs/ending/ending';
import { OutcomeCollector } from '../runs/ending/outcome-collector';
import { EffectStore } from '../runs/store/effect-store';
import { RunReader } from '../runs/store/reader';
import { RunStore } from '../runs/store/run-store';
import { Waiters } from '../runs/store/waiters';
import { Provenance } from '../shared/restate/provenance';
import { storeEmittedEvents } from '../triggers/events/end-effects';
import { EventIntake } from '../triggers/events/intake';
import type { Base } from './base';

export type RunServices = ReturnType<typeof wireRuns>;

/** How runs are accepted, stored, controlled and ended, with the features that hook into that. */
export function wireRuns(
  context: ServiceContext,
  { database, outbox, catalog, observability }: Base,
) {
  const { clock, closers, settings } = context;
  const runStore = new RunStore(clock, database, outbox);
  const reader = new RunReader(database);
  const restate = closers.add(new RestateClient(context.env));
  const provenance = new Provenance(settings.serviceKey, restate);
  const backlog = closers.add(new Backlog(context, database));
  const bypass = new QueueBypass(context);
  const admission = new Admission(context, backlog, catalog, bypass);
  const watches = closers.add(new Watches(context, { database, restate }));
  const intake = new EventIntake(runStore, catalog, admission, [recordArrivals, watches.onArrival]);
  const effects = closers.add(new EffectStore(database));
  const contexts = new Contexts(context, catalog);
  const people = closers.add(new People(context, { database, runStore, contexts }));
  const answers = closers.add(new Answers(context, database, restate));

  const history = peerOf(context, IngestService, observability);
  const measures = new Measures(history);
  const scenarioMeasures = closers.add(
    new ScenarioMeasures(context, { database, catalog, runStore, reader, admission }),
  );
  const ending = new Ending(context, [
    writeStatusEntries,
    storeEmittedEvents(intake),
    stopChildren,
    forgetEagerEntries,
    watches.onRunsEnded,
    recordUnfinishedCode,
    giveBackQuotasAndTurns,
    releaseDelegated,
    answers.onRunsEnded,
    people.onRunsEnded,
    scenarioMeasures.onRunsEnded,
  ]);
  const engines = {
    graph: new GraphEngine({
      database,
      catalog,
      restate,
      provenance,
      effects,
      limits: settings.limits,
    }),
    code: new CodeEngine({ database, catalog, restate, provenance }),
  };
  const outcomes = new OutcomeCollector(context, { runStore, catalog, restate, engines, ending });
  const requestedActions = closers.add(
    new RequestedActions(context, { database, runStore, restate, ending, outcomes }),
  );
  const waiters = closers.add(new Waiters(context, { database, runStore, reader }));
  const blobs = closers.add(new Blobs(context, { database, catalog, reader }));
  return {
    blobs,
    runStore,
    reader,
    restate,
    provenance,
    backlog,
    bypass,
    admission,
    intake,
    effects,
    contexts,
    people,
    history,
    measures,
    answers,
    ending,
    engines,
    outcomes,
    requestedActions,
    waiters,
  };
}
