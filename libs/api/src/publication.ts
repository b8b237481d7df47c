import { eventTypeSchema } from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { closedObject, literal } from '@penstock/validation';
import { z } from 'zod';
import { fields } from './fields';
import type { PublishEventRequest } from './gen/penstock/executor/v1/events_pb';
import { identifier, labels, plainSubject } from './labels';
import { statusEntryDocument } from './run-message';

/** A gate with the default step limit returns no more status entries or events than this. */
const MOST_HANDED_BACK = 1000;

const statusEntry = closedObject({
  statusTag: z.string().min(1),
  name: z.string(),
  phase: z.string().nullish(),
}).transform(({ phase, ...entry }) => (phase ? { ...entry, phase } : entry));

/** What code runs can wait on, such as "ticket:42". */
export const resourceSchema = fields.line(500).min(1);

export const resourcesSchema = z.array(resourceSchema).max(32);

/** An event, with what its gate returned. */
export const publicationSchema = closedObject(
  {
    type: eventTypeSchema,
    payload: z
      .custom<JsonObject>(isJsonObject, {
        error: 'The payload must be a JSON object.',
        abort: false,
      })
      .meta({ type: 'object' }),
    id: identifier.nullish(),
    ...labels,
    resources: resourcesSchema.nullish(),
    author: identifier.nullish(),
    statusEntries: z.array(statusEntry).max(MOST_HANDED_BACK).nullish(),
    emittedEvents: z
      .array(closedObject({ eventType: eventTypeSchema, payload: literal.optional() }))
      .max(MOST_HANDED_BACK)
      .nullish(),
  },
  ({ subject, statusEntries }, report) => {
    if (!subject && Array.isArray(statusEntries) && statusEntries.length > 0) {
      report('Status entries need a subject, because they are added to its history.', ['subject']);
    }
  },
);

export type Publication = z.output<typeof publicationSchema>;

/** A message in the form that `publicationSchema` checks. */
export function publicationIn(
  request: PublishEventRequest,
  parse: (text: string, field: string) => Json,
) {
  return {
    type: request.type,
    payload: parse(request.payloadJson || '{}', 'payload'),
    id: request.id || undefined,
    subject: plainSubject(request.subject),
    correlationId: request.correlationId,
    resources: request.resources,
    author: request.author || undefined,
    statusEntries: request.statusEntries.map(statusEntryDocument),
    emittedEvents: request.emittedEvents.map(({ eventType, payloadJson }, index) => ({
      eventType,
      payload: parse(payloadJson || '{}', `emittedEvents[${index}].payload`),
    })),
  };
}
