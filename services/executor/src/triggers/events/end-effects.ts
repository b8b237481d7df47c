import { printJson } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { NewEntry } from '../../features/subjects/store';
import type { Outcome, Run } from '../../runs/store/run';
import type { RoutedEvent } from '../../shared/catalog/event-routes';
import { arrivalFrom, type Arrival } from './intake';

// What a run leaves when it succeeds. A replay of its parent may run a child again, with an input
// that the fix has changed. Its entries and events then have the names that they had, and are
// passed over.

export interface End {
  run: Run;
  outcome: Outcome;
  /** Its emitted events, with their graphs. */
  events?: RoutedEvent[];
}

export function unwrittenEntries({ run, outcome }: End): NewEntry[] {
  const { id: runId, organizationId, facts } = run;
  const { subject } = facts;
  if (!subject) return [];
  const written = new Set(outcome.written);
  return outcome.statusEntries.flatMap((entry, index) => {
    if (written.has(index)) return [];
    const effect = facts.parent && nameOf(run, ['status', index, entry]);
    return { organizationId, subject, entry, runId, effect };
  });
}

export function arrivalsOf({ run, events = [] }: End): Arrival[] {
  return events.map((event, index) => {
    const content = run.facts.parent ? [event.type, event.payload] : [run.id];
    return arrivalFrom(run, nameOf(run, ['event', index, ...content]), [event]);
  });
}

function nameOf({ facts }: Run, content: unknown[]): string {
  return derivedId(facts.effects.context.byValue, printJson(content));
}
