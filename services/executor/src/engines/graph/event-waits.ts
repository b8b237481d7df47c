import type { EventWait } from '@penstock/graph';
import { parseJson, type JsonObject } from '@penstock/json';
import { stepSignal } from '@penstock/restate';
import { isSealed, timeOfId } from '@penstock/service-kit';
import type { EffectContext } from '../../runs/store/run';
import type { Attempts } from './attempts';
import type { DurableRun } from './durable-run';
import type { Handover } from './handover';
import type { Tried } from './retries';

type ReceivedEvent = JsonObject & { eventId: string };

/** What one look for an event has found. `until` is the step's deadline. */
type Look = { event?: ReceivedEvent; hasTimedOut?: true; until: number | null };

/** The waits of one run for events. A replay of its journal builds the same state again. */
export class EventWaits {
  /** The events that the run has already received. No step gets one of them again. */
  private readonly eventIds: Set<string>;
  private watches = 0;

  constructor({ spec }: Pick<Handover, 'spec'>) {
    this.eventIds = new Set(spec.event ? [spec.event.id] : []);
  }

  async next(
    run: DurableRun,
    attempts: Attempts,
    names: EffectContext,
    wait: EventWait,
  ): Promise<JsonObject> {
    const waits = run.journal.waits();
    let deadline: Look['until'] | undefined;
    for (;;) {
      const watch = ++this.watches;
      const search = { ...wait, deadline, watch, exceptIds: [...this.eventIds] };
      const attempt = () => look(run, names, search);
      const { event, hasTimedOut, until } = await attempts.untilSettled(names, attempt, {
        thenWaits: true,
      });
      deadline = until;
      if (hasTimedOut) return { timedOut: true };
      if (!event) {
        await waits.signalWithin(stepSignal(watch), (until ?? Infinity) - run.deps.clock());
        // Another branch may have taken the event while this one was looking.
      } else if (!this.eventIds.has(event.eventId)) {
        this.eventIds.add(event.eventId);
        run.memory.note(names, { anchor: names.byValue, value: event });
        return event;
      }
    }
  }
}

interface Search extends EventWait {
  /** Unset for the step's first look. */
  deadline: Look['until'] | undefined;
  watch: number;
  exceptIds: string[];
}

async function look(
  { deps, handover, journal, memory }: DurableRun,
  names: EffectContext,
  { deadline, timeoutMs, ...search }: Search,
): Promise<Tried<Look>> {
  const until = deadline ?? (timeoutMs === null ? null : deps.clock() + timeoutMs);
  if (deadline === undefined) {
    const { value: event } = await memory.recall<ReceivedEvent>(names);
    if (event) return { value: { event, until }, recalled: true };
    await journal.waits().announce();
  }

  // A dead letter's replay also gets the events that have come since its original run was accepted.
  const { recalls, lineage } = handover.spec.effects;
  const found = await deps.resources.nextEvent({
    ...search,
    run: handover,
    since: new Date(timeOfId(recalls ? lineage : handover.id)),
    until: until === null ? undefined : new Date(until),
  });
  if (found === 'watching') return { value: { until } };
  if (found === 'timed out') return { value: { hasTimedOut: true, until } };

  let { payload } = found;
  if (isSealed(payload)) {
    const opener = handover.redactor ?? (await deps.catalog.redactors.of(handover.organizationId));
    payload = opener.open(payload);
  }
  const event = { ...found, payload: parseJson(payload) };
  handover.redactor?.noteResult(event);
  return { value: { event, until } };
}
