import { invalidField, resourceSchema, type Webhook } from '@penstock/api';
import { eventTypeSchema, fillDataTemplate, keyText, readPath } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import type { SignedCall } from '@penstock/service-kit';

const CREDENTIAL_NAME =
  /auth|cookie|session|credential|signature|hmac|token|secret|passw|jwt|(?:api|access|subscription|functions)[-_]?key/;
/** The short names that credentials also go by in a URL. */
const CREDENTIAL_PARAMETER = /^(?:key|sig|pass|pwd)$/;

export interface Delivery {
  header: (name: string) => string;
  payload: JsonObject;
}

/** `undefined` if neither the endpoint nor the delivery names a type. */
export function eventTypeOf(webhook: Webhook, delivery: Delivery): string | undefined {
  const { eventType, eventTypeHeader, eventTypeField, eventTypePrefix } = webhook;
  if (eventType) return eventType;
  const named = valueAt(delivery, [eventTypeHeader], eventTypeField);
  if (named === undefined) return undefined;
  const { data, error } = eventTypeSchema.safeParse(eventTypePrefix + named);
  if (error) throw invalidField(eventTypeHeader || eventTypeField, 'This cannot be an event type.');
  return data;
}

/** Where the endpoint says that the id is, or else where its scheme has it. */
export function deliveryIdOf(
  { deliveryIdHeader, deliveryIdField }: Webhook,
  { idHeaders = [], idField = '' }: { idHeaders?: string[]; idField?: string },
  delivery: Delivery,
): string | undefined {
  return deliveryIdHeader || deliveryIdField
    ? valueAt(delivery, [deliveryIdHeader], deliveryIdField)
    : valueAt(delivery, idHeaders, idField);
}

/** A value that cannot be part of a name, as one with a line break, names nothing. */
export function aboutOf({ resources: templates, authorField }: Webhook, payload: JsonObject) {
  const named = (text: string | undefined) => resourceSchema.safeParse(text).data;
  return {
    resources: templates.flatMap((template) => named(fillDataTemplate(template, payload)) ?? []),
    author: authorField ? named(keyText(readPath(authorField, payload) ?? '')) : undefined,
  };
}

/** `$event.headers`: all but those that prove who sent it, or might. */
export function headersToKeep(headers: SignedCall['headers'], { header }: Webhook) {
  const kept = Object.entries(headers).filter(
    ([name]) =>
      !name.startsWith(':') && name !== header.toLowerCase() && !CREDENTIAL_NAME.test(name),
  );
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

/** `$event.query`: likewise without credentials. A parameter that is repeated is a list. */
export function queryToKeep(query: SignedCall['query'], { header }: Webhook) {
  const isCredential = (name: string) =>
    name === header.toLowerCase() || CREDENTIAL_NAME.test(name) || CREDENTIAL_PARAMETER.test(name);
  const kept = Object.entries(query).filter(([name]) => !isCredential(name.toLowerCase()));
  return Object.fromEntries(
    kept.map(([name, value]) => [name, Array.isArray(value) ? value.map(String) : String(value)]),
  );
}

function valueAt({ header, payload }: Delivery, headers: string[], field: string) {
  const text = field ? keyText(readPath(field, payload) ?? '') : headers.map(header).find(Boolean);
  return text || undefined;
}
