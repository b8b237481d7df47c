import { createClient, type Transport } from '@connectrpc/connect';
import { WEBHOOK_PATH, webhookDocument, WebhookService } from '@penstock/api';
import { forwarding, type SignedCall } from '@penstock/service-kit';
import { closedObject, type Limits } from '@penstock/validation';
import { z } from 'zod';
import {
  answer,
  IDEMPOTENCY_KEY,
  restRoute,
  wellFormedText,
  type RouteDescription,
} from '../shared/rest/route';
import type { WebhookReceiver } from '../triggers/webhooks/receiver';
import { webhookShape } from './shapes';

const optional = wellFormedText.nullish().transform((text) => text ?? '');

/** A client of the registry, which judges the values and checks the caller's key again. */
export function createWebhookRoute(registry: Transport, limits: Limits) {
  const webhooks = createClient(WebhookService, registry);
  return restRoute(limits, {
    method: 'POST',
    path: '/api/webhooks',
    permission: 'pipeline:write',
    operationId: 'createWebhook',
    summary: 'Create an endpoint for signed deliveries. Without a secret, one is made.',
    headers: IDEMPOTENCY_KEY,
    body: closedObject({
      key: wellFormedText,
      scheme: wellFormedText,
      secret: optional,
      verifyToken: optional,
      header: optional,
      eventType: optional,
      eventTypeHeader: optional,
      eventTypeField: optional,
      eventTypePrefix: optional,
      deliveryIdHeader: optional,
      deliveryIdField: optional,
      resources: z
        .array(wellFormedText)
        .nullish()
        .transform((all) => all ?? []),
      authorField: optional,
      connection: optional,
    }),
    answers: { 201: ['The endpoint, with the `url` to give the sender.', webhookShape] },
    async handle({ call, body: { secret, ...webhook } }) {
      const request = { webhook, secret, idempotencyKey: call.header('idempotency-key') };
      return answer(webhookDocument(await webhooks.createWebhook(request, forwarding(call))), 201);
    },
  });
}

export function deliveryRoutes(receiver: WebhookReceiver) {
  const path = `${WEBHOOK_PATH}:id`;
  const delivery = {
    method: 'POST',
    path,
    operationId: 'deliverWebhook',
    summary: "Deliver a webhook, signed by its endpoint's scheme. The body can be of any type.",
    answers: {
      200: ["The answer to Slack's `url_verification`.", z.object({ challenge: z.string() })],
      202: ['The delivery is stored, or was already.', z.object({ id: z.string() })],
    },
  } satisfies RouteDescription;
  return [
    { ...delivery, handleSigned: (call: SignedCall) => receiver.receive(call) },
    // Only Meta calls this, so the OpenAPI document leaves it out.
    { method: 'GET', path, handleSigned: (call: SignedCall) => receiver.confirm(call) } as const,
  ];
}
