import { create } from '@bufbuild/protobuf';
import {
  WebhookSchema,
  WebhookService,
  type UpdateWebhookRequest,
  type WebhookReading,
} from '@penstock/api';
import {
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Cipher,
  type Database,
} from '@penstock/service-kit';
import type { Changes } from '../changes/changes';
import { pageByKey } from '../changes/columns';
import { once } from '../changes/idempotency';
import { createWebhook, deleteWebhook, rotateSecret, updateWebhook } from '../webhooks/save';
import { newSecret, newVerifyToken, sealVerifyToken } from '../webhooks/secrets';
import {
  getWebhook,
  webhookMessage,
  Webhooks,
  webhookUrl,
  type WebhookRow,
} from '../webhooks/store';

interface WebhooksApiDependencies {
  database: Database;
  changes: Changes;
  cipher: Cipher;
  publicUrl: string;
}

export function webhookHandlers({ database, changes, cipher, publicUrl }: WebhooksApiDependencies) {
  const { method } = WebhookService;
  const toMessage = (row: WebhookRow) => ({
    ...webhookMessage(row),
    url: webhookUrl(publicUrl, row),
  });

  // A secret that is made here stays out of what `once` stores.
  return memberService(WebhookService, {
    createWebhook: (request, call) =>
      changes.commit(call, async (change) => {
        const { webhook: draft = create(WebhookSchema) } = request;
        const { organizationId } = call.caller;
        const made = { secret: '', verifyToken: '' };
        const { webhook } = await once(change, method.createWebhook, request, async () => {
          const row = await createWebhook(change, cipher, {
            ...draft,
            organizationId,
            secret: request.secret || (made.secret = newSecret()),
            verifyToken: draft.verifyToken || (made.verifyToken = newVerifyToken(draft.scheme)),
          });
          return { webhook: toMessage(row) };
        });
        return { webhook, ...made };
      }),

    rotateWebhookSecret: (request, call) =>
      changes.commit(call, async (change) => {
        let made = '';
        const { webhook } = await once(change, method.rotateWebhookSecret, request, async () => {
          const stored = await getWebhook(change.sql, call.caller.organizationId, request.key);
          requireEtag(request.etag, stored);
          const secret = request.secret || (made = newSecret());
          const row = await rotateSecret(change, cipher, stored, { ...request, secret });
          return { webhook: toMessage(row) };
        });
        return { webhook, secret: made };
      }),

    getWebhook: ({ key }, call) =>
      database.use(async (sql) => ({
        webhook: toMessage(await getWebhook(sql, call.caller.organizationId, key)),
      })),

    async listWebhooks(request, call) {
      const page = readPage(request);
      const search = pageByKey(call.caller.organizationId, page);
      const rows = await database.use((sql) => sql.find(Webhooks, search));
      const { items, nextPageToken } = pageOf(rows, page.size, ({ key }) => key);
      return { webhooks: items.map(toMessage), nextPageToken };
    },

    updateWebhook: (request, call) =>
      changes.commit(call, async (change) => {
        const { key = '', etag = '' } = request.webhook ?? {};
        const stored = await getWebhook(change.sql, call.caller.organizationId, key);
        requireEtag(etag, stored);
        const { verifyToken, ...draft } = updated(stored, request);
        const sealedVerifyToken =
          sealVerifyToken(cipher, stored, verifyToken) ?? stored.sealedVerifyToken;
        const row = await updateWebhook(change, { ...stored, sealedVerifyToken }, draft);
        return { webhook: toMessage(row) };
      }),

    deleteWebhook: ({ key }, call) =>
      changes.commit(call, async (change) => {
        await deleteWebhook(change, await getWebhook(change.sql, call.caller.organizationId, key));
        return {};
      }),
  });
}

const UPDATABLE: Record<string, keyof WebhookReading> = {
  header: 'header',
  event_type: 'eventType',
  event_type_header: 'eventTypeHeader',
  event_type_field: 'eventTypeField',
  event_type_prefix: 'eventTypePrefix',
  delivery_id_header: 'deliveryIdHeader',
  delivery_id_field: 'deliveryIdField',
  resources: 'resources',
  author_field: 'authorField',
  connection: 'connection',
};

function updated({ reading, enabled }: WebhookRow, request: UpdateWebhookRequest) {
  const { webhook = create(WebhookSchema), updateMask } = request;
  const members = Object.entries(UPDATABLE);
  const isSet = Object.fromEntries(members.map(([path, name]) => [path, webhook[name].length > 0]));
  const covers = maskedFields<string>(updateMask, {
    ...isSet,
    enabled: webhook.enabled !== undefined,
    verify_token: webhook.verifyToken !== '',
  });
  const changed = members.flatMap(([path, name]) => (covers(path) ? [[name, webhook[name]]] : []));
  return {
    ...reading,
    ...Object.fromEntries(changed),
    enabled: covers('enabled') ? (webhook.enabled ?? false) : enabled,
    // It cannot be read back, so an empty one, as in a webhook that was just read, changes nothing.
    verifyToken: covers('verify_token') ? webhook.verifyToken : '',
  };
}
