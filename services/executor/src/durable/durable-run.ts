import type { StatusEntry } from '@penstock/graph';
import type { Handover } from '../dispatch/handover';
import type { SubjectActions } from '../subjects/actions';
import type { EffectKeys } from './effect-keys';
import type { EffectStore } from './effect-store';
import type { Journal } from './journal';
import type { Performer } from './performer';
import type { Reporter } from './reporter';
import type { Scheduler } from './scheduler';
import type { Stretches } from './stretches';

/** What the steps of one invocation share. A replay builds all of it anew. */
export interface DurableRun {
  handover: Handover;
  clock: () => number;
  scheduler: Scheduler;
  stretches: Stretches;
  journal: Journal;
  reporter: Reporter;
  keys: EffectKeys;
  performer: Performer;
  subjects: SubjectActions;
  store: EffectStore;
  /** Aborts when Restate no longer listens to this invocation. */
  cutOff: AbortSignal;
  /** Of the effects that have succeeded, by the key under which a replay looks for them. */
  results: Map<string, unknown>;
  /** The entries that `immediate` has written to the subject. */
  written: Set<StatusEntry>;
  note(retrying?: string | null): Promise<void>;
}
