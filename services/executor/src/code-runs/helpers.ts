import { HelperService, resourcesSchema } from '@penstock/api';
import { eventTypeSchema, type Limits } from '@penstock/graph';
import { checked, memberService, parsePayload } from '@penstock/service-kit';
import { z } from 'zod';
import { askerOf } from '../catalog/catalog';
import type { Contexts } from '../contexts/contexts';
import { contextHelpers } from '../contexts/helpers';
import { cycleHelpers, type CycleParts } from '../cycles/helpers';
import { delegationHelpers, type DelegationParts } from '../delegation/helpers';
import type { EffectStore } from '../durable/effect-store';
import type { Gate } from '../gate/gate';
import { gateHelpers } from '../gate/helpers';
import { arrivalFrom, type EventIntake } from '../intake/events';
import { routeEvents } from '../intake/triggers';
import { kvHelpers } from '../kv/helpers';
import { peopleHelpers } from '../people/helpers';
import type { People } from '../people/people';
import { resourceHelpers } from '../resources/helpers';
import { widgetHelpers } from '../widgets/helpers';
import { origins } from './origins';
import { bookSpend, spendSchema } from './spend';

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
