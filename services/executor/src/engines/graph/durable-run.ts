import type { StatusEntry } from '@penstock/graph';
import type { Admission } from '../../runs/admission/admission';
import type { Answers } from '../../runs/children/answers';
import type { EffectStore } from '../../runs/store/effect-store';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import type { RequestSender } from '../../shared/egress/sender';
import type { Quotas } from '../../shared/quotas/quotas';
import type { EffectNames } from './effect-names';
import type { EventWaits } from './event-waits';
import type { Handover } from './handover';
import type { Journal } from './journal';
import type { Memory } from './memory';
import type { MeasuresPort, PeoplePort, ResourcesPort, SubjectsPort } from './ports';
import type { HandledFailures } from './replay-hazards';
import type { Reporter } from './reporter';
import type { StepBatches } from './step-batches';

/** The parts of the executor through which steps have their effects. */
export interface EffectDependencies {
  clock: () => number;
  catalog: Catalog;
  sender: RequestSender;
  quotas: Quotas;
  runStore: RunStore;
  admission: Admission;
  answers: Answers;
  subjects: SubjectsPort;
  effects: EffectStore;
  people: PeoplePort;
  resources: ResourcesPort;
  measures: MeasuresPort;
}

/** What the steps of one execution share. A replay builds all of it anew. */
export interface DurableRun {
  deps: EffectDependencies;
  handover: Handover;
  batches: StepBatches;
  journal: Journal;
  reporter: Reporter;
  names: EffectNames;
  memory: Memory;
  failures: HandledFailures;
  eventWaits: EventWaits;
  /** Aborts when Restate no longer listens to this invocation. */
  cutOff: AbortSignal;
  /** The entries that `immediate` has written to the subject. */
  written: Set<StatusEntry>;
}
