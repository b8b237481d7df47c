import { durationMs } from '@bufbuild/protobuf/wkt';
import {
  alreadyExists,
  invalidField,
  topics,
  type RotateWebhookSecretRequest,
  type WebhookReading,
} from '@penstock/api';
import { newEtag, type Cipher } from '@penstock/service-kit';
import { v4 as randomId } from 'uuid';
import type { Change } from '../changes/change';
import { requireRoom } from '../changes/rules';
import { Connections } from '../connections/store';
import { checkWebhook, type WebhookDraft } from './check';
import { sealSecret, sealVerifyToken } from './secrets';
import { Webhooks, type WebhookRow } from './store';

const DAY_MS = 86_400_000;
const LONGEST_OVERLAP_MS = 30 * DAY_MS;

export async function createWebhook(
  change: Change,
  cipher: Cipher,
  draft: WebhookDraft & { organizationId: string; secret: string; verifyToken: string },
): Promise<WebhookRow> {
  const { organizationId, key, scheme, secret, enabled = true } = draft;
  const reading = checkWebhook(draft);
  await requireConnection(change, organizationId, reading.connection);
  requireRoom('webhooks', await change.sql.countBy(Webhooks, { organizationId }));
  if (await change.sql.existsBy(Webhooks, { organizationId, key })) {
    throw alreadyExists('webhook key', key);
  }
  const id = randomId();
  return saveWebhook(change, 'webhook.created', {
    id,
    organizationId,
    key,
    scheme,
    reading,
    enabled,
    sealedSecret: sealSecret(cipher, { id, scheme }, secret),
    sealedVerifyToken: sealVerifyToken(cipher, { id, scheme }, draft.verifyToken),
    sealedOldSecret: null,
    oldSecretExpiresAt: null,
  });
}

/** Its URL, its scheme and its secrets stay. */
export async function updateWebhook(
  change: Change,
  stored: WebhookRow,
  draft: WebhookReading & { enabled: boolean },
): Promise<WebhookRow> {
  const reading = checkWebhook({ ...draft, key: stored.key, scheme: stored.scheme });
  if (reading.connection !== stored.reading.connection) {
    await requireConnection(change, stored.organizationId, reading.connection);
  }
  return saveWebhook(change, 'webhook.updated', { ...stored, reading, enabled: draft.enabled });
}

export function rotateSecret(
  change: Change,
  cipher: Cipher,
  stored: WebhookRow,
  { secret, overlap }: Pick<RotateWebhookSecretRequest, 'secret' | 'overlap'>,
): Promise<WebhookRow> {
  const overlapMs = overlap ? durationMs(overlap) : DAY_MS;
  if (overlapMs < 0 || overlapMs > LONGEST_OVERLAP_MS) {
    throw invalidField('overlap', 'This must be from 0 to 30 days.');
  }
  return saveWebhook(change, 'webhook.rotated', {
    ...stored,
    sealedSecret: sealSecret(cipher, stored, secret),
    sealedOldSecret: overlapMs > 0 ? stored.sealedSecret : null,
    oldSecretExpiresAt: overlapMs > 0 ? new Date(change.now.getTime() + overlapMs) : null,
  });
}

async function requireConnection({ sql }: Change, organizationId: string, name = '') {
  if (!name || (await sql.existsBy(Connections, { organizationId, name }))) return;
  throw invalidField('connection', `There is no connection "${name}".`);
}

async function saveWebhook(
  change: Change,
  action: string,
  values: Omit<WebhookRow, 'etag' | 'updatedAt'>,
): Promise<WebhookRow> {
  const row = { ...values, etag: newEtag(), updatedAt: change.now };
  await change.sql.upsert(Webhooks, row, ['id']);
  await announce(change, action, row);
  return row;
}

export async function deleteWebhook(change: Change, row: WebhookRow): Promise<void> {
  await change.sql.delete(Webhooks, { id: row.id });
  await announce(change, 'webhook.deleted', row);
}

function announce(change: Change, action: string, row: WebhookRow): Promise<void> {
  const { id, organizationId, key, scheme, enabled } = row;
  const changed = [
    topics.webhook(id),
    ...(scheme === 'github' ? [topics.environment(organizationId)] : []),
  ];
  return change.announce({
    organizationId,
    action,
    target: key,
    detail: { scheme, enabled },
    topics: changed,
  });
}
