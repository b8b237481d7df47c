import { HelperService, resourcesSchema } from '@penstock/api';
import { eventTypeSchema, type Limits } from '@penstock/graph';
import { checked, memberService, parsePayload } from '@penstock/service-kit';
import { z } from 'zod';
import { bookSpend, spendSchema } from '../../features/delegation/spend';
import type { Contexts } from '../../features/people/contexts';
import type { People } from '../../features/people/people';
import type { Gate } from '../../gate/gate';
import type { EffectStore } from '../../runs/store/effect-store';
import { askerOf } from '../../shared/catalog/catalog';
import { routeEvents } from '../../shared/catalog/event-routes';
import { arrivalFrom, type EventIntake } from '../../triggers/events/intake';
import { contextHelpers } from './contexts';
import { delegationHelpers, type DelegationParts } from './delegation';
import { gateHelpers } from './gate';
import { kvHelpers } from './kv';
import { origins } from './origins';
import { peopleHelpers } from './people';
import { cycleHelpers, type CycleParts } from './proposals';
import { resourceHelpers } from './resources';
import { widgetHelpers } from './widgets';

interface Parts extends DelegationParts, CycleParts {
  contexts: Contexts;
  clock: () => number;
  effects: EffectStore;
  intake: EventIntake;
  gate: Gate;
  people: People;
}

const eventRule = z.object({ type: eventTypeSchema, resources: resourcesSchema });

/** What the SDK's helpers do, each on behalf of a live run. */
export function helperHandlers(parts: Parts, limits: Limits) {
  const { catalog, ledger, reader, intake } = parts;
  const { stepOf } = origins(reader);

  return memberService(HelperService, {
    ...peopleHelpers(parts, limits),
    ...delegationHelpers(parts, limits),
    ...widgetHelpers(parts),
    ...contextHelpers(parts, limits),
    ...cycleHelpers(parts, limits),
    ...kvHelpers(parts, limits),
    ...resourceHelpers(parts),
    ...gateHelpers(parts, limits),

    async emitEvent(request, call) {
      const { run, key: id } = await stepOf(call, request.origin);
      const { type: eventType, resources } = checked(eventRule, request);
      const payload = parsePayload(request.payloadJson, { field: 'payload', limits });
      if (run.facts.isDry) return { id };
      const events = await routeEvents(catalog, askerOf(call), [{ eventType, payload }]);
      const arrival = { ...arrivalFrom(run, id, events), resources, author: `run:${run.id}` };
      await intake.accept(arrival, request.payloadJson.length);
      return { id };
    },

    async bookSpend(request, call) {
      const { run, index } = await stepOf(call, request.origin);
      const spend = checked(spendSchema, request.spend);
      await ledger.write((change) => bookSpend(change, run, index, spend));
      return {};
    },
  });
}
