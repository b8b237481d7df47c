import { checked, newEtag, timesSchema } from '@penstock/service-kit';
import { Like } from 'typeorm';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import type { PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { Schedules } from './store';

/**
 * Makes a schedule that a pipeline's own definition sets match that. If the pipeline `hasRun`
 * until now, times that have not changed go on from where they were.
 */
export async function setOwnSchedule(
  { sql, now }: Change,
  { id: pipelineId, organizationId, key: name }: PipelineRow,
  prefix: string,
  times: { cron: string; timezone?: string | undefined } | null | undefined,
  hasRun: boolean,
): Promise<void> {
  const its = { organizationId, pipelineId, key: Like(`${prefix}%`) };
  if (!times) {
    await sql.delete(Schedules, its);
    return;
  }

  const rule = z.object({ schedule: timesSchema(now) });
  const { cron, timezone } = checked(rule, { schedule: times }).schedule;
  const stored = await sql.findOneBy(Schedules, its);
  const keepsItsTimes = hasRun && stored?.cron === cron && stored.timezone === timezone;
  const row = { id: uuid(), organizationId, pipelineId, input: '{}', enabled: true, ...stored };
  const fresh = { cron, timezone, activeSince: now, updatedAt: now, etag: newEtag() };
  await sql.upsert(Schedules, { ...row, ...(!keepsItsTimes && fresh), key: prefix + name }, ['id']);
}
