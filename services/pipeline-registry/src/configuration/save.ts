import { invalidField, type Resource, type ResourceOf } from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Cipher } from '@penstock/service-kit';
import { Pipelines, type PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { createConnection, updateConnection } from '../connections/save';
import { createPipeline, updatePipeline } from '../pipelines/save';
import { createSchedule, saveSchedule } from '../schedules/save';
import { getSchedule } from '../schedules/store';
import { saveVariable } from '../variables/save';
import { createWebhook, updateWebhook } from '../webhooks/save';
import { newSecret, newVerifyToken } from '../webhooks/secrets';
import { getWebhook, webhookUrl } from '../webhooks/store';

export interface Saving {
  change: Change;
  organizationId: string;
  cipher: Cipher;
  publicUrl: string;
}

export interface Saved {
  pipeline?: PipelineRow;
  /** Of a new webhook endpoint. */
  endpoint?: { url: string; secret: string; verifyToken: string };
}

/** Saves a checked resource just as its own RPC would. */
export async function saveResource(
  saving: Saving,
  resource: Resource,
  { isNew }: { isNew: boolean },
): Promise<Saved> {
  const { change, organizationId } = saving;
  switch (resource.kind) {
    case 'graph':
      return { pipeline: await saveGraph(saving, resource) };
    case 'webhook':
      if (isNew) return { endpoint: await addEndpoint(saving, resource) };
      await changeEndpoint(saving, resource);
      break;
    case 'schedule':
      await saveTimes(saving, resource, isNew);
      break;
    case 'connection':
      await (isNew ? createConnection : updateConnection)(change, organizationId, resource);
      break;
    case 'variable':
      await saveVariable(change, organizationId, resource);
  }
  return {};
}

async function saveGraph({ change, organizationId }: Saving, graph: ResourceOf<'graph'>) {
  const stored = await change.sql.findOneBy(Pipelines, { organizationId, key: graph.key });
  if (stored?.codeState) throw invalidField('key', `"${graph.key}" is a code pipeline's name.`);
  const draft = {
    ...graph,
    tests: printJson(graph.tests),
    graph: { definition: graph.definition, warnings: [] },
  };
  const saved = stored
    ? await updatePipeline(change, stored, draft)
    : await createPipeline(change, organizationId, draft);
  return saved.row;
}

async function addEndpoint(saving: Saving, webhook: ResourceOf<'webhook'>) {
  const { change, organizationId, cipher, publicUrl } = saving;
  const made = { secret: newSecret(), verifyToken: newVerifyToken(webhook.scheme) };
  const row = await createWebhook(change, cipher, { ...webhook, organizationId, ...made });
  return { url: webhookUrl(publicUrl, row), ...made };
}

async function changeEndpoint({ change, organizationId }: Saving, webhook: ResourceOf<'webhook'>) {
  const stored = await getWebhook(change.sql, organizationId, webhook.key);
  if (webhook.scheme !== stored.scheme) {
    throw invalidField(
      'scheme',
      `This endpoint's scheme is "${stored.scheme}", and cannot be changed. Use another key.`,
    );
  }
  await updateWebhook(change, stored, webhook);
}

async function saveTimes(
  { change, organizationId }: Saving,
  { kind: _, input, ...settings }: ResourceOf<'schedule'>,
  isNew: boolean,
) {
  // An id would mean nothing in another organization.
  if (!(await change.sql.existsBy(Pipelines, { organizationId, key: settings.pipeline }))) {
    throw invalidField('pipeline', `There is no pipeline with the key "${settings.pipeline}".`);
  }
  const schedule = { ...settings, input: printJson(input) };
  if (isNew) return createSchedule(change, organizationId, schedule);
  const stored = await getSchedule(change.sql, organizationId, schedule.key);
  return saveSchedule(change, organizationId, schedule, stored);
}
