import { HelperService, resourcesSchema } from '@penstock/api';
import { eventTypeSchema } from '@penstock/graph';
import { checked, memberService, parsePayload } from '@penstock/service-kit';
import { type Limits } from '@penstock/validation';
import { z } from 'zod';
import { bookSpend, payersOf, spendSchema } from '../../features/delegation/spend';
import { GitHubClient } from '../../features/github/client';
import type { KvQuota } from '../../features/kv/quota';
import type { Measures } from '../../features/measures/measures';
import type { Contexts } from '../../features/people/contexts';
import type { Gate } from '../../gate/gate';
import type { EffectStore } from '../../runs/store/effect-store';
import { askerOf } from '../../shared/catalog/catalog';
import { routeEvents } from '../../shared/catalog/event-routes';
import { arrivalFrom, type EventIntake } from '../../triggers/events/intake';
import { contextHelpers } from './contexts';
import { delegationHelpers, type DelegationDependencies } from './delegation';
import { gateHelpers } from './gate';
import { kvHelpers } from './kv';
import { origins, redactorOfCall } from './origins';
import { peopleHelpers } from './people';
import { cycleHelpers, type ProposalDependencies } from './proposals';
import { repoHelpers } from './repos';
import { resourceHelpers } from './resources';
import { widgetHelpers } from './widgets';

interface HelperServiceDependencies extends DelegationDependencies, ProposalDependencies {
  contexts: Contexts;
  clock: () => number;
  effects: EffectStore;
  intake: EventIntake;
  gate: Gate;
  kvQuota: KvQuota;
  measures: Measures;
  github: GitHubClient;
}

const eventRule = z.object({ type: eventTypeSchema, resources: resourcesSchema });

/** What the SDK's helpers do, each on behalf of a live run. */
export function helperHandlers(deps: HelperServiceDependencies, limits: Limits) {
  const { catalog, runStore, reader, intake } = deps;
  const { originOf, stepOf } = origins(reader);

  return memberService(HelperService, {
    ...peopleHelpers(deps, limits),
    ...delegationHelpers(deps, limits),
    ...widgetHelpers(deps),
    ...contextHelpers(deps, limits),
    ...cycleHelpers(deps, limits),
    ...kvHelpers(deps, limits),
    ...resourceHelpers(deps),
    ...gateHelpers(deps, limits),
    ...repoHelpers(deps),

    async emitEvent(request, call) {
      const { run, key: id } = await stepOf(call, request.origin);
      const { type: eventType, resources } = checked(eventRule, request);
      const payload = parsePayload(request.payloadJson, { field: 'payload', limits });
      if (run.spec.isDry) return { id };
      const events = await routeEvents(catalog, askerOf(call), [{ eventType, payload }]);
      const arrival = { ...arrivalFrom(run, id, events), resources, author: `run:${run.id}` };
      const redactor = await redactorOfCall(catalog, run, request);
      await intake.accept({ ...arrival, redactor }, request.payloadJson.length);
      return { id };
    },

    async recordRunMeasure(request, call) {
      const { run, key } = await originOf(call, request.origin);
      const measure = parsePayload(request.measureJson, { field: 'measure', limits });
      const redactor = await redactorOfCall(catalog, run, request);
      await deps.measures.recordFor({ ...run, redactor }, measure, { key, trace: call.trace });
      return {};
    },

    async bookSpend(request, call) {
      const { run, index } = await stepOf(call, request.origin);
      const spend = checked(spendSchema, request.spend);
      const payers = await payersOf(reader, run);
      await runStore.write((transaction) => bookSpend(transaction, payers, index, spend));
      return {};
    },
  });
}
