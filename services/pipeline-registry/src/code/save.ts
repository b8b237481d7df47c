import { CYCLE_SCHEDULE_PREFIX, ROLE_PREFIX, type CodeState } from '@penstock/api';
import { newEtag } from '@penstock/service-kit';
import { v7 as uuid } from 'uuid';
import { NO_TESTS, Pipelines, type PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { addVersion, announcePipeline } from '../pipelines/records';
import { setOwnSchedules } from '../schedules/own';
import { SCENARIO_PREFIX } from '../schedules/store';
import type { Offered } from './register';
import type { StoredCode } from './store';

/** Saves a pipeline that a build serves. A new definition is a new version. */
export async function saveServed(
  change: Change,
  organizationId: string,
  offer: Offered,
  stored: StoredCode | undefined,
): Promise<void> {
  const { sql, now } = change;
  const { name: key, definition } = offer;
  const definitionJson = JSON.stringify(definition);
  const isNew = definitionJson !== stored?.definitionJson;
  if (!isNew && stored?.row.codeState === 'served') return;

  const row: PipelineRow = {
    id: uuid(),
    organizationId,
    key,
    trigger: '',
    enabled: true,
    gate: null,
    held: false,
    concurrency: null,
    index: {},
    candidate: null,
    createdAt: now,
    ...stored?.row,
    name: definition.title,
    version: (stored?.row.version ?? 0) + (isNew ? 1 : 0),
    codeState: 'served',
    codeCause: '',
    codeTriggers: definition.on,
    etag: newEtag(),
    updatedAt: now,
  };
  await sql.upsert(Pipelines, row, ['id']);
  if (isNew) await addVersion(change, row, { definition: definitionJson, tests: NO_TESTS });
  // What fell due while the scenario was broken fires late, as after any downtime.
  const hasRun = stored?.row.codeState === 'served' || stored?.row.codeState === 'broken';
  await setOwnSchedules(change, row, SCENARIO_PREFIX, { [key]: definition.schedule }, hasRun);
  const ofRoles = (definition.roles ?? []).map(({ name, loop }) => [
    ROLE_PREFIX + name,
    loop?.schedule,
  ]);
  const rounds = { [key]: definition.loop?.schedule, ...Object.fromEntries(ofRoles) };
  await setOwnSchedules(change, row, CYCLE_SCHEDULE_PREFIX, rounds, hasRun);
  await announcePipeline(change, 'pipeline.served', row, {}, stored?.row);
}

export async function saveUnserved(
  change: Change,
  stored: PipelineRow,
  { state, cause }: { state: CodeState; cause: string },
): Promise<void> {
  if (stored.codeState === state && stored.codeCause === cause) return;
  const row = { ...stored, codeState: state, codeCause: cause, etag: newEtag() };
  await change.sql.update(Pipelines, { id: row.id }, row);
  await announcePipeline(change, 'pipeline.unserved', row, { state });
}
