import {
  fields,
  invalid,
  LIFECYCLE_EVENTS,
  WEBHOOK_SCHEMES,
  type FieldViolation,
  type WebhookReading,
} from '@penstock/api';
import { dataTemplateSchema, eventTypeSchema } from '@penstock/graph';
import { findViolations, oneOf } from '@penstock/validation';
import { z } from 'zod';

export type WebhookDraft = WebhookReading & {
  key: string;
  scheme: string;
  enabled?: boolean | undefined;
};

const headerName = z
  .string()
  .regex(/^[\w-]{1,100}$/, 'This must be the name of a header, such as "X-Signature".');

const fieldRules = z.object({
  key: fields.key,
  scheme: oneOf('scheme', WEBHOOK_SCHEMES),
  header: headerName.optional(),
  eventType: eventTypeSchema.optional(),
  eventTypeHeader: headerName.optional(),
  eventTypeField: fields.path.optional(),
  eventTypePrefix: fields
    .line(100)
    .regex(/^\S+[.:]$/, 'This must be a name that ends in "." or ":", such as "erp.".')
    .optional(),
  deliveryIdHeader: headerName.optional(),
  deliveryIdField: fields.path.optional(),
  resources: z.array(fields.line(500).min(1).pipe(dataTemplateSchema)).max(32).optional(),
  authorField: fields.path.optional(),
  connection: fields.line(100).optional(),
});

/**
 * Refuses a draft with all its faults, or gives the part of it that says how to read a delivery.
 */
export function checkWebhook(draft: WebhookDraft): WebhookReading {
  const given = Object.fromEntries(Object.entries(draft).filter(([, value]) => value !== ''));
  const violations = [...findViolations(fieldRules, given), ...conflictsIn(draft)];
  if (violations.length > 0) throw invalid(violations);
  return {
    header: draft.header,
    eventType: draft.eventType,
    eventTypeHeader: draft.eventTypeHeader,
    eventTypeField: draft.eventTypeField,
    eventTypePrefix: draft.eventTypePrefix,
    deliveryIdHeader: draft.deliveryIdHeader,
    deliveryIdField: draft.deliveryIdField,
    resources: draft.resources,
    authorField: draft.authorField,
    connection: draft.connection,
  };
}

function conflictsIn(draft: WebhookDraft): FieldViolation[] {
  const { scheme, header, eventType, eventTypeHeader, eventTypeField, eventTypePrefix } = draft;
  const readsType = Boolean(eventTypeHeader || eventTypeField);
  const rules: [broken: unknown, path: keyof WebhookReading, message: string][] = [
    [
      header && scheme !== 'hmac-sha256' && scheme !== 'token',
      'header',
      'Only the schemes hmac-sha256 and token take a header.',
    ],
    [
      draft.connection && scheme !== 'github',
      'connection',
      'Only the scheme github takes a connection.',
    ],
    [
      [eventType, eventTypeHeader, eventTypeField].filter(Boolean).length > 1,
      'eventType',
      'Give only one of eventType, eventTypeHeader and eventTypeField.',
    ],
    [
      readsType && !eventTypePrefix,
      'eventTypePrefix',
      'A type that is read from a delivery needs a prefix, or the sender could fire any trigger.',
    ],
    [
      !readsType && eventTypePrefix,
      'eventTypePrefix',
      'A prefix needs an eventTypeHeader or an eventTypeField.',
    ],
    [
      LIFECYCLE_EVENTS.some((type) => eventTypePrefix && type.startsWith(eventTypePrefix)),
      'eventTypePrefix',
      "With this prefix, the sender could pass for Penstock's own events.",
    ],
    [
      draft.deliveryIdHeader && draft.deliveryIdField,
      'deliveryIdField',
      'Give a deliveryIdHeader or a deliveryIdField, not both.',
    ],
  ];
  return rules.filter(([broken]) => broken).map(([, at, message]) => ({ path: at, message }));
}
