import { isDeepStrictEqual } from 'node:util';
import {
  alreadyExists,
  CYCLE_SCHEDULE_PREFIX,
  failedPrecondition,
  PIPELINE_DELETED,
  PIPELINE_UPDATED,
} from '@penstock/api';
import { loopOf, sameMeaning } from '@penstock/graph';
import { parseJson, printJson, type JsonObject } from '@penstock/json';
import { newEtag } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { v7 as uuid } from 'uuid';
import {
  getVersion,
  NO_TESTS,
  Pipelines,
  Versions,
  type PipelineRow,
  type VersionRow,
} from '../catalog/pipelines';
import type { Change } from '../changes/change';
import type { Switches } from '../changes/edits';
import { setOwnSchedules } from '../schedules/own';
import { Schedules } from '../schedules/store';
import { storeCandidate } from './candidates';
import { gateAfter, type CheckedDraft } from './draft';
import { addVersion, announcePipeline } from './records';

const SWITCHES = ['key', 'trigger', 'enabled', 'gate', 'concurrency'] as const;
const SETTINGS = [...SWITCHES, 'name', 'held', 'index'] as const;

/** A new pipeline that waits for a review is stored as disabled. */
export async function createPipeline(change: Change, organizationId: string, draft: CheckedDraft) {
  const { sql, now } = change;
  const { key = '', name = '', trigger = '', enabled = true, concurrency = null, graph } = draft;
  await requireFreeKey(sql, organizationId, key);
  const id = uuid();
  const isOn =
    enabled &&
    change.admit(organizationId, { kind: 'switches', pipelineId: id, switches: { enabled } });
  const row: PipelineRow = {
    id,
    organizationId,
    key,
    name,
    trigger,
    enabled: isOn,
    gate: draft.gate ?? null,
    candidate: null,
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
  const { tests = NO_TESTS } = draft;
  await addVersion(change, row, { definition, tests });
  await saveCycleSchedule(change, row, definition);
  await announcePipeline(change, 'pipeline.created', row);
  return { row, definition, tests };
}

export async function updatePipeline(
  change: Change,
  stored: PipelineRow,
  wanted: CheckedDraft,
  note: { action: string; detail?: JsonObject } = { action: PIPELINE_UPDATED },
) {
  const { sql, now } = change;
  const { key = stored.key, name = stored.name } = wanted;
  const isRenamed = key !== stored.key || name !== stored.name;
  const hasTests = (wanted.tests ?? NO_TESTS) !== NO_TESTS;
  if (
    stored.codeState &&
    (wanted.graph || hasTests || isRenamed || wanted.trigger || wanted.gate)
  ) {
    throw failedPrecondition(
      `"${stored.key}" is code. Only its settings "enabled", "held", "concurrency" and "index" can be changed here.`,
    );
  }
  if (key !== stored.key) await requireFreeKey(sql, stored.organizationId, key);

  const current = await getVersion(sql, stored);
  const { row, graph, tests = current.tests } = await admitted(change, stored, wanted, current);
  const definition = graph ? printJson(graph.definition) : current.definition;
  const changed: string[] = SETTINGS.filter(
    (field) => !isDeepStrictEqual(row[field], stored[field]),
  );
  if (definition !== current.definition) changed.push('definition');
  if (tests !== current.tests) changed.push('tests');
  if (changed.length === 0) return { row, definition, tests };

  if (graph?.isNew) {
    row.version++;
    await addVersion(change, row, { definition, tests });
    // Whoever saves a version means it for everyone, and the candidate does not have its changes.
    row.candidate &&= { ...row.candidate, activePercent: 0 };
  } else if (definition !== current.definition || tests !== current.tests) {
    // The same graph, laid out differently or with other tests.
    await sql.update(Versions, { pipelineId: row.id, version: row.version }, { definition, tests });
  }
  row.etag = newEtag();
  row.updatedAt = now;
  await sql.update(Pipelines, { id: row.id }, row);
  if (!row.codeState) await saveCycleSchedule(change, row, definition);
  if (changed.includes('enabled')) {
    await sql.update(Schedules, { pipelineId: row.id }, { activeSince: now });
  }
  const detail = { ...note.detail, changed, ...(changed.includes('held') && { held: row.held }) };
  await announcePipeline(change, note.action, row, detail, stored);
  return { row, definition, tests };
}

/** Gives the part of a draft that is to be saved now. A definition that has to wait becomes the candidate. */
async function admitted(
  change: Change,
  stored: PipelineRow,
  draft: CheckedDraft,
  current: VersionRow,
) {
  const { id: pipelineId, organizationId } = stored;
  const { name = stored.name, held = stored.held, index = stored.index, graph, tests } = draft;
  const row = { ...stored, name, held, index };
  const given = { ...draft, gate: gateAfter(stored, draft) };
  const differing = SWITCHES.filter(
    (each) => given[each] !== undefined && !isDeepStrictEqual(given[each], stored[each]),
  );
  const switches: Switches = Object.fromEntries(differing.map((each) => [each, given[each]]));
  if (
    differing.length > 0 &&
    change.admit(organizationId, { kind: 'switches', pipelineId, switches })
  ) {
    Object.assign(row, switches);
  }

  const isNew =
    graph !== undefined && !sameMeaning(graph.definition, parseJson(current.definition));
  if (!isNew) {
    const haveToWait = change.reviewId && tests !== undefined && tests !== current.tests;
    if (haveToWait) change.admit(organizationId, { kind: 'tests', pipelineId, testsJson: tests });
    return { row, graph: graph && { ...graph, isNew }, tests: haveToWait ? undefined : tests };
  }
  if (change.reviewId) {
    row.candidate = await storeCandidate(change, stored, { definition: graph.definition, tests });
  }
  const promotion = { kind: 'promotion', pipelineId, number: row.candidate?.number ?? 0 } as const;
  return change.admit(organizationId, promotion)
    ? { row, graph: { ...graph, isNew }, tests }
    : { row };
}

export async function deletePipeline(change: Change, row: PipelineRow): Promise<void> {
  if (row.codeState && row.codeState !== 'gone') {
    throw failedPrecondition(
      `"${row.key}" is code, and its file is still there. Remove that first.`,
    );
  }
  if (!change.admit(row.organizationId, { kind: 'deletion', pipelineId: row.id })) return;
  await change.sql.delete(Pipelines, { id: row.id });
  await announcePipeline(change, PIPELINE_DELETED, row);
}

async function saveCycleSchedule(change: Change, row: PipelineRow, definition: string) {
  const { schedule } = loopOf(parseJson(definition));
  await setOwnSchedules(change, row, CYCLE_SCHEDULE_PREFIX, { [row.key]: schedule }, true);
}

async function requireFreeKey(sql: EntityManager, organizationId: string, key: string) {
  if (await sql.existsBy(Pipelines, { organizationId, key })) {
    throw alreadyExists('pipeline key', key);
  }
}
