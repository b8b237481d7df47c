import { EventService, identifier, publicationIn, publicationSchema } from '@penstock/api';
import { checked, memberService, parsePayload, type Database } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Measures } from '../features/measures/measures';
import { answer, restRoute } from '../shared/rest/route';
import type { Publish } from '../triggers/events/publish';
import { listDeliveries } from '../triggers/webhooks/log';
import { measureHandler } from './measures';

export function eventHandlers(
  { publish, measures, database }: { publish: Publish; measures: Measures; database: Database },
  limits: Limits,
) {
  return memberService(EventService, {
    async publishEvent(request, call) {
      const parse = (text: string, field: string) => parsePayload(text, { field, limits });
      const publication = checked(publicationSchema, publicationIn(request, parse));
      const bytes = [request, ...request.emittedEvents].reduce(
        (sum, each) => sum + each.payloadJson.length,
        0,
      );
      return { id: await publish(call, publication, bytes) };
    },

    recordMeasure: measureHandler(measures),

    listWebhookDeliveries: (request, { caller }) =>
      listDeliveries(database, caller.organizationId, request),
  });
}

const headerRule = z.object({ 'Idempotency-Key': identifier.optional() });

export function eventRoute(publish: Publish, limits: Limits) {
  return restRoute(limits, {
    method: 'POST',
    path: '/api/events',
    permission: 'event:publish',
    operationId: 'publishEvent',
    summary: 'Store an event with what its gate returned. Its graph then runs exactly once.',
    headers: { 'Idempotency-Key': "The event's id, if the body has none." },
    body: publicationSchema,
    answers: { 202: ['The event is stored, or was already.', z.object({ id: z.string() })] },
    async handle({ call, body, bodyBytes }) {
      const header = { 'Idempotency-Key': call.header('idempotency-key') || undefined };
      const id = body.id ?? checked(headerRule, header)['Idempotency-Key'];
      return answer({ id: await publish(call, { ...body, id }, bodyBytes) }, 202);
    },
  });
}
