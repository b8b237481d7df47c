import { notFound, timestampOf, WEBHOOK_PATH, type WebhookReading } from '@penstock/api';
import { EntitySchema, type EntityManager } from 'typeorm';
import { columns } from '../changes/columns';

export interface WebhookRow {
  id: string;
  organizationId: string;
  key: string;
  scheme: string;
  reading: WebhookReading;
  enabled: boolean;
  sealedSecret: Buffer;
  sealedOldSecret: Buffer | null;
  sealedVerifyToken: Buffer | null;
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
    enabled: { type: 'boolean' },
    sealedSecret: { type: 'bytea', name: 'sealed_secret' },
    sealedOldSecret: { type: 'bytea', name: 'sealed_old_secret', nullable: true },
    sealedVerifyToken: { type: 'bytea', name: 'sealed_verify_token', nullable: true },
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

export function webhookUrl(publicUrl: string, { id }: WebhookRow): string {
  return publicUrl + WEBHOOK_PATH + id;
}

export function webhookMessage(row: WebhookRow) {
  const { id, key, scheme, reading, enabled, etag } = row;
  return {
    id,
    key,
    scheme,
    ...reading,
    enabled,
    oldSecretExpiresAt: timestampOf(row.oldSecretExpiresAt),
    etag,
    updatedAt: timestampOf(row.updatedAt),
  };
}
