import { checked, newEtag, timesSchema } from '@penstock/service-kit';
import { Like } from 'typeorm';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import type { PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { Schedules } from './store';

type Times = { cron: string; timezone?: string | undefined } | null | undefined;

/**
 * Makes the schedules with a prefix match those that a pipeline's own definition sets, by the rest of
 * their keys. If the pipeline `hasRun` until now, times that have not changed go on from where they were.
 */
export async function setOwnSchedules(
  { sql, now }: Change,
  { id: pipelineId, organizationId }: PipelineRow,
  prefix: string,
  wanted: Record<string, Times>,
  hasRun: boolean,
): Promise<void> {
  const all = await sql.findBy(Schedules, { organizationId, pipelineId, key: Like(`${prefix}%`) });
  const removed = all.filter(({ key }) => !wanted[key.slice(prefix.length)]);
  if (removed.length > 0) {
    await sql.delete(
      Schedules,
      removed.map(({ id }) => id),
    );
  }

  const rule = z.object({ schedule: timesSchema(now) });
  for (const [name, times] of Object.entries(wanted)) {
    if (!times) continue;
    const key = prefix + name;
    const { cron, timezone } = checked(rule, { schedule: times }).schedule;
    const stored = all.find((each) => each.key === key);
    const keepsItsTimes = hasRun && stored?.cron === cron && stored.timezone === timezone;
    const row = { id: uuid(), organizationId, pipelineId, input: '{}', enabled: true, ...stored };
    const fresh = { cron, timezone, activeSince: now, updatedAt: now, etag: newEtag() };
    await sql.upsert(Schedules, { ...row, ...(!keepsItsTimes && fresh), key }, ['id']);
  }
}
