import type { StatusEntry } from '@penstock/graph';
import type { Catalog } from '../catalog/catalog';
import type { Handover } from '../dispatch/handover';
import type { RequestSender } from '../egress/sender';
import type { Answers } from '../ending/answers';
import type { Admission } from '../intake/admission';
import type { Ledger } from '../ledger/ledger';
import type { People } from '../people/people';
import type { SubjectActions } from '../subjects/actions';
import type { EffectNames } from './effect-names';
import type { EffectStore } from './effect-store';
import type { Journal } from './journal';
import type { Memory } from './memory';
import type { HandledFailures } from './replay-hazards';
import type { Reporter } from './reporter';
import type { Scheduler } from './scheduler';
import type { Stretches } from './stretches';

/** The parts of the executor through which steps have their effects. */
export interface EffectParts {
  clock: () => number;
  catalog: Catalog;
  sender: RequestSender;
  ledger: Ledger;
  admission: Admission;
  answers: Answers;
  subjects: SubjectActions;
  effects: EffectStore;
  people: People;
}

/** What the steps of one invocation share. A replay builds all of it anew. */
export interface DurableRun {
  parts: EffectParts;
  handover: Handover;
  invocationId: string;
  scheduler: Scheduler;
  stretches: Stretches;
  journal: Journal;
  reporter: Reporter;
  names: EffectNames;
  memory: Memory;
  failures: HandledFailures;
  /** Aborts when Restate no longer listens to this invocation. */
  cutOff: AbortSignal;
  /** The entries that `immediate` has written to the subject. */
  written: Set<StatusEntry>;
  /** Tells the ledger that the run is about to wait and, if so, for which failure. */
  note(retrying?: string | null, answered?: string): Promise<void>;
}
