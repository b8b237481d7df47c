import {
  invalidField,
  RunStatus,
  timestampOf,
  type ListWebhookDeliveriesRequest,
  type RunStatusName,
} from '@penstock/api';
import { pageOf, readPage, type Database } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import type { RunSpec } from '../../runs/store/run';
import { causeOfEvent } from '../events/intake';

interface RunRow {
  id: string;
  cause: string;
  status: RunStatusName;
  facts: string;
}

/** What an endpoint has accepted, newest first, with the runs that each delivery started. */
export async function listDeliveries(
  database: Database,
  organizationId: string,
  request: ListWebhookDeliveriesRequest,
) {
  if (!isUuid(request.webhookId)) throw invalidField('webhookId', "An endpoint's id is a UUID.");
  const page = readPage(request, isUuid);
  const events = await database.query<{
    id: string;
    type: string;
    receivedAt: Date;
    keys: string | null;
  }>(
    `select id, type, received_at as "receivedAt", pipeline_keys as keys from events
     where organization_id = $1 and webhook_id = $2
       and ($3::text is null
            or (received_at, id) < (select received_at, id from events where organization_id = $1 and id = $3))
     order by received_at desc, id desc limit ${page.limit}`,
    [organizationId, request.webhookId, page.after],
  );
  const { items, nextPageToken } = pageOf(events, page.size, ({ id }) => id);
  const runs = await database.query<RunRow>(
    'select id, cause, status, facts from runs where organization_id = $1 and cause = any($2) order by id',
    [organizationId, items.map(({ id }) => causeOfEvent(id))],
  );
  const deliveries = items.map(({ id, type, receivedAt, keys }) => ({
    pipelineKeys: JSON.parse(keys ?? '[]'),
    eventId: id,
    eventType: type,
    receivedAt: timestampOf(receivedAt),
    runs: runs.filter(({ cause }) => cause === causeOfEvent(id)).map(relatedRun),
  }));
  return { deliveries, nextPageToken };
}

function relatedRun({ id, status, facts }: RunRow) {
  const { pipelineKey }: RunSpec = JSON.parse(facts);
  return { id, pipelineKey, status: RunStatus[status] };
}
