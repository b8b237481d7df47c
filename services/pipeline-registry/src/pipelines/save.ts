import { isDeepStrictEqual } from 'node:util';
import {
  alreadyExists,
  CYCLE_SCHEDULE_PREFIX,
  failedPrecondition,
  LIFECYCLE_EVENTS,
  PIPELINE_DELETED,
  PIPELINE_UPDATED,
  topics,
} from '@penstock/api';
import { EDITION, loopOf, sameMeaning } from '@penstock/graph';
import { parseJson, printJson, type JsonObject } from '@penstock/json';
import { newEtag } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { v7 as uuid } from 'uuid';
import { getVersion, Pipelines, Versions, type PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/changes';
import { setOwnSchedule } from '../schedules/own';
import { Schedules } from '../schedules/store';
import { gateAfter, type CheckedDraft } from './draft';

const SETTINGS = [
  'key',
  'name',
  'trigger',
  'enabled',
  'held',
  'gate',
  'concurrency',
  'index',
] as const;

export async function createPipeline(change: Change, organizationId: string, draft: CheckedDraft) {
  const { sql, now } = change;
  const { key = '', name = '', trigger = '', enabled = true, concurrency = null, graph } = draft;
  await requireFreeKey(sql, organizationId, key);
  const row: PipelineRow = {
    id: uuid(),
    organizationId,
    key,
    name,
    trigger,
    enabled,
    gate: draft.gate ?? null,
    held: false,
    concurrency,
    index: draft.index ?? {},
    codeState: null,
    codeCause: '',
    codeTriggers: [],
    version: 1,
    etag: newEtag(),
    createdAt: now,
    updatedAt: now,
  };
  const definition = printJson(graph?.definition);
  await sql.insert(Pipelines, row);
  await addVersion(change, row, definition);
  await saveCycleSchedule(change, row, definition);
  await announcePipeline(change, 'pipeline.created', row);
  return { row, definition };
}

export async function updatePipeline(
  change: Change,
  stored: PipelineRow,
  draft: CheckedDraft,
  note: { action: string; detail?: JsonObject } = { action: PIPELINE_UPDATED },
) {
  const { sql, now } = change;
  const { key = stored.key, name = stored.name, graph } = draft;
  const {
    trigger = stored.trigger,
    enabled = stored.enabled,
    held = stored.held,
    concurrency = stored.concurrency,
    index = stored.index,
  } = draft;
  const isRenamed = key !== stored.key || name !== stored.name;
  if (stored.codeState && (graph || isRenamed || trigger || draft.gate)) {
    throw failedPrecondition(
      `"${stored.key}" is code. Only its settings "enabled", "held", "concurrency" and "index" can be changed here.`,
    );
  }
  if (key !== stored.key) await requireFreeKey(sql, stored.organizationId, key);

  const current = await getVersion(sql, stored);
  const definition = graph ? printJson(graph.definition) : current.definition;
  const row = {
    ...stored,
    key,
    name,
    trigger,
    enabled,
    gate: gateAfter(stored, draft),
    held,
    concurrency,
    index,
  };
  const changed: string[] = SETTINGS.filter(
    (field) => !isDeepStrictEqual(row[field], stored[field]),
  );
  if (definition !== current.definition) changed.push('definition');
  if (changed.length === 0) return { row: stored, definition };

  if (graph && !sameMeaning(graph.definition, parseJson(current.definition))) {
    row.version++;
    await addVersion(change, row, definition);
  } else if (definition !== current.definition) {
    // The same graph, laid out differently.
    await sql.update(Versions, { pipelineId: row.id, version: row.version }, { definition });
  }
  row.etag = newEtag();
  row.updatedAt = now;
  await sql.update(Pipelines, { id: row.id }, row);
  if (!row.codeState) await saveCycleSchedule(change, row, definition);
  if (changed.includes('enabled')) {
    await sql.update(Schedules, { pipelineId: row.id }, { activeSince: now });
  }
  await announcePipeline(
    change,
    note.action,
    row,
    { ...note.detail, changed, ...(changed.includes('held') && { held }) },
    stored,
  );
  return { row, definition };
}

export async function deletePipeline(change: Change, row: PipelineRow): Promise<void> {
  if (row.codeState && row.codeState !== 'gone') {
    throw failedPrecondition(
      `"${row.key}" is code, and its file is still there. Remove that first.`,
    );
  }
  await change.sql.delete(Pipelines, { id: row.id });
  await announcePipeline(change, PIPELINE_DELETED, row);
}

async function saveCycleSchedule(change: Change, row: PipelineRow, definition: string) {
  const { schedule } = loopOf(parseJson(definition));
  await setOwnSchedule(change, row, CYCLE_SCHEDULE_PREFIX, schedule, true);
}

async function requireFreeKey(sql: EntityManager, organizationId: string, key: string) {
  if (await sql.existsBy(Pipelines, { organizationId, key })) {
    throw alreadyExists('pipeline key', key);
  }
}

export async function addVersion({ sql, call, now }: Change, row: PipelineRow, definition: string) {
  await sql.insert(Versions, {
    pipelineId: row.id,
    version: row.version,
    definition,
    edition: EDITION,
    createdBy: call.caller.actor,
    createdAt: now,
  });
}

export async function announcePipeline(
  change: Change,
  action: string,
  row: PipelineRow,
  detail: JsonObject = {},
  former = row,
): Promise<void> {
  const { id, organizationId, key, trigger, enabled, version } = row;
  const isScheduled = row.codeState || (await change.sql.existsBy(Schedules, { pipelineId: id }));
  const triggers = [row, former].flatMap((each) => [each.trigger, ...each.codeTriggers]);
  return change.announce({
    organizationId,
    action,
    target: id,
    detail: { key, trigger, enabled, version, ...detail },
    topics: [
      ...new Set([
        ...triggers.map((each) => topics.trigger(organizationId, each)),
        ...[id, key, former.key].map((each) => topics.pipeline(organizationId, each)),
        topics.schedules(organizationId),
        ...(isScheduled ? [topics.scheduledOrganizations] : []),
        ...(triggers.some((each) => LIFECYCLE_EVENTS.includes(each))
          ? [topics.lifecycleTriggers]
          : []),
      ]),
    ],
  });
}
