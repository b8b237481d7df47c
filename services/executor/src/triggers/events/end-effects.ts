import { printJson } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { EndHook, RunEnd } from '../../runs/ending/ending';
import type { Run } from '../../runs/store/run';
import { arrivalFrom, type Arrival, type EventIntake } from './intake';

/** Stores the events that ended runs have emitted, and queues the runs that those start. */
export function storeEmittedEvents(intake: EventIntake): EndHook {
  return (transaction, ends) => intake.store(transaction, ends.flatMap(arrivalsOf));
}

function arrivalsOf({ run, events = [], redactor }: RunEnd): Arrival[] {
  return events.map((event, index) => {
    const content = run.spec.parent ? [event.type, event.payload] : [run.id];
    return {
      ...arrivalFrom(run, endEffectName(run, ['event', index, ...content]), [event]),
      redactor,
    };
  });
}

/**
 * Names something that a run leaves when it succeeds. A replay of its parent may run a child again,
 * with an input that the fix has changed. The child's entries and events then have the names that
 * they had before, and are passed over.
 */
export function endEffectName({ spec }: Run, content: unknown[]): string {
  return derivedId(spec.effects.context.byValue, printJson(content));
}
