import type { Webhook } from './gen/penstock/registry/v1/webhooks_pb';
import { isoOf } from './timestamps';

export const WEBHOOK_SCHEMES = [
  'standard-webhooks',
  'github',
  'stripe',
  'slack',
  'meta',
  'hmac-sha256',
  'token',
] as const;

export type WebhookScheme = (typeof WEBHOOK_SCHEMES)[number];

/** Where a delivery has its signature, its event type and its id. What is unset is empty. */
export type WebhookReading = {
  header: string;
  eventType: string;
  eventTypeHeader: string;
  eventTypeField: string;
  eventTypePrefix: string;
  deliveryIdHeader: string;
  deliveryIdField: string;
  /** Endpoints that were saved before there were resources lack the rest. */
  resources?: string[];
  authorField?: string;
  connection?: string;
};

/** Where deliveries arrive, before the endpoint's id. */
export const WEBHOOK_PATH = '/api/hooks/';

/**
 * An endpoint in its REST shape. It has `enabled` only if that is false, and a `secret` or a
 * `verifyToken` only when Penstock has just made one.
 */
export function webhookDocument(answer: {
  webhook?: Webhook;
  secret?: string;
  verifyToken?: string;
}) {
  const { webhook, secret, verifyToken } = answer;
  if (!webhook) throw new TypeError('The registry answered without a webhook');
  return {
    id: webhook.id,
    key: webhook.key,
    url: webhook.url,
    scheme: webhook.scheme,
    header: webhook.header || null,
    eventType: webhook.eventType || null,
    eventTypeHeader: webhook.eventTypeHeader || null,
    eventTypeField: webhook.eventTypeField || null,
    eventTypePrefix: webhook.eventTypePrefix || null,
    deliveryIdHeader: webhook.deliveryIdHeader || null,
    deliveryIdField: webhook.deliveryIdField || null,
    resources: webhook.resources,
    authorField: webhook.authorField || null,
    connection: webhook.connection || null,
    oldSecretExpiresAt: isoOf(webhook.oldSecretExpiresAt),
    etag: webhook.etag,
    updatedAt: isoOf(webhook.updatedAt),
    ...(webhook.enabled === false ? { enabled: false } : {}),
    ...(secret ? { secret } : {}),
    ...(verifyToken ? { verifyToken } : {}),
  };
}

export type WebhookDocument = ReturnType<typeof webhookDocument>;

/** Aliases do not apply, so a sender reaches only what its endpoint's type or prefix allows. */
export function triggerOfWebhook(type: string | undefined): string {
  if (type === undefined) return 'webhook.received';
  return type.includes('.') ? type : `event.${type}`;
}
