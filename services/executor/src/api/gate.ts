import { GateService, runDocumentSchema, unavailable } from '@penstock/api';
import { memberService, type HttpRoute } from '@penstock/service-kit';
import { z } from 'zod';
import { gateBodySchema } from '../gate/calls';
import type { Offloading } from '../gate/threads/offloading';
import type { RestRoute } from '../shared/rest/route';
import { skippedShape } from './shapes';

export function gateHandlers(gate: Offloading) {
  return memberService(GateService, {
    runGate: (request, call) => gate.answer('runGate', call, request, request.inputJson.length),

    async runGates(request, call) {
      const reply = await gate.answer('runGates', call, request, Infinity);
      call.count(reply.results.length - 1);
      return reply;
    },
  });
}

export function gateRoute(gate: Offloading): RestRoute {
  return {
    method: 'POST',
    path: '/api/triggers/:trigger',
    permission: 'pipeline:run',
    operationId: 'runGate',
    summary: "Ask the gate: run the trigger's graph, and answer at once.",
    body: gateBodySchema,
    answers: {
      200: [
        'The run succeeded, or the trigger has no enabled graph.',
        z.union([runDocumentSchema, skippedShape]),
      ],
      422: ['The run failed. See its reasons and errorClass.', runDocumentSchema],
    },
    handle: ({ call, params: { trigger = '' }, body }) =>
      gate.answer('rest', call, { trigger, body }, body.length),
  };
}

/**
 * A proxy may drop the gate's route while no gate is ready, and the runner's then matches instead. A
 * caller must not take that for a trigger that does not exist.
 */
export const ABSENT_GATE: HttpRoute = {
  method: 'POST',
  path: '/api/triggers/:trigger',
  handleSigned: () => Promise.reject(unavailable('No gate is ready, and this is a runner.')),
};
