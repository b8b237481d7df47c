import { timestampMs } from '@bufbuild/protobuf/wkt';
import { Code } from '@connectrpc/connect';
import {
  ApiError,
  notFound,
  topics,
  triggerOfWebhook,
  WEBHOOK_SCHEMES,
  type ResolveWebhookResponse,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  derivedId,
  type Directory,
  type DirectoryCache,
  type HttpAnswer,
  type ServiceContext,
  type SignedCall,
} from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import type { Admission } from '../../runs/admission/admission';
import type { Backlog } from '../../runs/admission/backlog';
import type { Catalog } from '../../shared/catalog/catalog';
import { answer } from '../../shared/rest/route';
import type { Arrival, EventIntake } from '../events/intake';
import { answerMetaChallenge } from './challenges';
import { aboutOf, deliveryIdOf, eventTypeOf, headersToKeep, queryToKeep } from './delivery';
import type { Sighting } from './github/deliveries';
import { payloadOf } from './payload';
import { SCHEMES } from './schemes';

interface WebhookReceiverDependencies {
  directory: Directory;
  catalog: Catalog;
  backlog: Backlog;
  admission: Admission;
  intake: EventIntake;
  /** Stores a delivery from GitHub under the pull requests that it is about. */
  pullRequests: { deliver(arrival: Arrival, sighting: Sighting): Promise<void> };
}

/** Turns signed deliveries into events. Nothing of one is read before its signature holds. */
export class WebhookReceiver {
  private readonly endpoints: DirectoryCache<ResolveWebhookResponse>;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: WebhookReceiverDependencies,
  ) {
    this.endpoints = deps.directory.cache(16 * 1024 * 1024, () => 2048);
  }

  /** Answers the GET with which Meta tries an endpoint. No other scheme has one. */
  async confirm(call: SignedCall): Promise<HttpAnswer> {
    const { webhook, organizationId, verifyToken } = await this.endpointOf(call);
    if (!verifyToken) throw notFound('webhook with the scheme meta', webhook.id);
    const confirmation = answerMetaChallenge(call.query, verifyToken);
    call.countFor(organizationId);
    return confirmation;
  }

  /** Answers with the event's id, once it is stored. */
  async receive(call: SignedCall): Promise<HttpAnswer> {
    const { catalog, backlog, admission, intake, pullRequests } = this.deps;
    const { trace, headers, query } = call;
    const { webhook, scheme, organizationId, secrets } = await this.endpointOf(call);
    const body = await call.readBytes(organizationId);
    const header = (name: string) => headers[name.toLowerCase()]?.toString() ?? '';
    const signed = { header, body, namedHeader: webhook.header, now: this.context.clock() };
    if (!secrets.some((secret) => scheme.verify(signed, secret))) {
      throw new ApiError(Code.Unauthenticated, `The delivery fails its ${webhook.scheme} check.`);
    }
    call.countFor(organizationId);

    const { limits } = this.context.settings;
    const sent = await payloadOf(body, header, limits);
    const payload = scheme.unwrap?.(sent, limits) ?? sent;
    const confirmation = scheme.answerChallenge?.(payload);
    if (confirmation) return confirmation;

    const type = eventTypeOf(webhook, { header, payload });
    const deliveryId = deliveryIdOf(webhook, scheme, { header, payload });
    const id =
      deliveryId === undefined ? admission.newId() : derivedId(webhook.id, printJson(deliveryId));

    const asker = { organizationId, trace };
    const trigger = triggerOfWebhook(type);
    const pipelines = await catalog.pipelinesOn(asker, trigger);
    if (pipelines.length > 0) await backlog.requireRoom(organizationId, id);
    const sighting = scheme.sightingIn?.({ header, payload });
    const arrival = {
      organizationId,
      organizationName: (await catalog.environment(asker)).organizationName,
      id,
      events: [{ type: type ?? sighting?.name ?? trigger, payload, trigger, pipelines }],
      ...aboutOf(webhook, payload),
      headers: headersToKeep(headers, webhook),
      query: queryToKeep(query, webhook),
      webhookId: webhook.id,
      startedBy: `webhook:${webhook.key}`,
      trace,
    };
    await (sighting
      ? pullRequests.deliver(arrival, sighting)
      : intake.accept(arrival, body.length));
    return answer({ id }, 202);
  }

  private async endpointOf({ params, trace }: SignedCall) {
    const id = params.id?.toLowerCase() ?? '';
    const topic = topics.webhook(id);
    const found = isUuid(id)
      ? await this.endpoints.get(topic, trace, (registry, options) =>
          this.deps.directory.lookupLimit.run(id, () => registry.resolveWebhook({ id }, options)),
        )
      : undefined;
    const name = WEBHOOK_SCHEMES.find((each) => each === found?.webhook?.scheme);
    if (!found?.webhook || !name) {
      // So that no number of wrong ids can push a right one out.
      this.endpoints.forget(topic);
      throw notFound('webhook', id);
    }
    const { webhook, organizationId, secret, oldSecret, verifyToken } = found;
    const overlapEnd = webhook.oldSecretExpiresAt ? timestampMs(webhook.oldSecretExpiresAt) : 0;
    const secrets = this.context.clock() < overlapEnd ? [secret, oldSecret] : [secret];
    return { webhook, scheme: SCHEMES[name], organizationId, secrets, verifyToken };
  }
}
