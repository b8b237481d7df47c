import { notFound, timestampOf } from '@penstock/api';
import { EntitySchema, type EntityManager } from 'typeorm';
import { columns } from '../schema/columns';

/** Where a delivery has its signature, its event type and its id. What is unset is empty. */
export type Reading = {
  header: string;
  eventType: string;
  eventTypeHeader: string;
  eventTypeField: string;
  eventTypePrefix: string;
  deliveryIdHeader: string;
  deliveryIdField: string;
  /** Endpoints that were saved before there were resources lack these two. */
  resources?: string[];
  authorField?: string;
};

export interface WebhookRow {
  id: string;
  organizationId: string;
  key: string;
  scheme: string;
  reading: Reading;
  sealedSecret: Buffer;
  sealedOldSecret: Buffer | null;
  oldSecretExpiresAt: Date | null;
  etag: string;
  updatedAt: Date;
}

export const Webhooks = new EntitySchema<WebhookRow>({
  name: 'webhooks',
  columns: {
    id: columns.id,
    organizationId: columns.organizationId,
    key: columns.text,
    scheme: columns.text,
    reading: { type: 'json' },
    sealedSecret: { type: 'bytea', name: 'sealed_secret' },
    sealedOldSecret: { type: 'bytea', name: 'sealed_old_secret', nullable: true },
    oldSecretExpiresAt: { type: 'timestamptz', name: 'old_secret_expires_at', nullable: true },
    etag: columns.text,
    updatedAt: columns.updatedAt,
  },
});

export async function getWebhook(sql: EntityManager, organizationId: string, key: string) {
  const row = await sql.findOneBy(Webhooks, { organizationId, key });
  if (!row) throw notFound('webhook', key);
  return row;
}

export function webhookMessage(row: WebhookRow) {
  const { id, key, scheme, reading, etag } = row;
  return {
    id,
    key,
    scheme,
    ...reading,
    oldSecretExpiresAt: timestampOf(row.oldSecretExpiresAt),
    etag,
    updatedAt: timestampOf(row.updatedAt),
  };
}
