import type { EndHook, RunEnd } from '../../runs/ending/ending';
import { endEffectName } from '../../triggers/events/end-effects';
import type { ArrivalHook } from '../../triggers/events/intake';
import { appendEntries, registerSubjects, type NewEntry } from './store';

/** Stores what new events say of their subjects. */
export const recordArrivals: ArrivalHook = async (transaction, arrivals) => {
  const about = arrivals.flatMap(({ subject, ...rest }) => (subject ? { ...rest, subject } : []));
  await registerSubjects(transaction, about);
  await appendEntries(
    transaction,
    about.flatMap((each) => (each.statusEntries ?? []).map((entry) => ({ ...each, entry }))),
  );
};

/** Writes the status entries that ended runs have not written to their subjects yet. */
export const writeStatusEntries: EndHook = async (transaction, ends) => {
  await appendEntries(transaction, ends.flatMap(unwrittenEntries));
};

function unwrittenEntries({ run, outcome }: RunEnd): NewEntry[] {
  const { id: runId, organizationId, spec } = run;
  const { subject } = spec;
  if (!subject) return [];
  const written = new Set(outcome.written);
  return outcome.statusEntries.flatMap((entry, index) => {
    if (written.has(index)) return [];
    const effect = spec.parent && endEffectName(run, ['status', index, entry]);
    return { organizationId, subject, entry, runId, effect };
  });
}
