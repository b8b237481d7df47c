import type { CodeState } from '@penstock/api';
import { checked, timesSchema } from '@penstock/service-kit';
import { v7 as uuid } from 'uuid';
import type { Change } from '../changes/changes';
import { newEtag } from '../changes/rules';
import { addVersion, announcePipeline } from '../pipelines/save';
import { Pipelines, type PipelineRow } from '../pipelines/store';
import { SCENARIO_PREFIX, Schedules } from '../schedules/store';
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
    concurrency: null,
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
  if (isNew) await addVersion(change, row, definitionJson);
  await saveSchedule(change, row, offer, stored?.row.codeState);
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

/** What fell due while the scenario was broken fires late, as after any downtime. */
async function saveSchedule(
  { sql, now }: Change,
  { id: pipelineId, organizationId }: PipelineRow,
  { name, definition: { schedule } }: Offered,
  formerState: CodeState | null | undefined,
): Promise<void> {
  const key = SCENARIO_PREFIX + name;
  if (!schedule) {
    await sql.delete(Schedules, { organizationId, key });
    return;
  }

  const { cron, timezone } = checked(timesSchema(now), schedule);
  const stored = await sql.findOneBy(Schedules, { organizationId, key });
  const keepsItsTimes =
    stored?.cron === cron &&
    stored.timezone === timezone &&
    (formerState === 'served' || formerState === 'broken');
  if (keepsItsTimes) return;
  const row = {
    id: uuid(),
    organizationId,
    key,
    pipelineId,
    input: '{}',
    enabled: true,
    ...stored,
  };
  const times = { cron, timezone, activeSince: now, updatedAt: now, etag: newEtag() };
  await sql.upsert(Schedules, { ...row, ...times }, ['id']);
}
