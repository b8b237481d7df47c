import { alreadyExists, topics } from '@penstock/api';
import { newEtag } from '@penstock/service-kit';
import { v7 as uuid } from 'uuid';
import { getPipeline, getVersion } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { requireRoom } from '../changes/rules';
import { requireStartable, type CheckedSchedule } from './check';
import { isOwnSchedule, Schedules, type ScheduleRow } from './store';

export async function createSchedule(
  change: Change,
  organizationId: string,
  schedule: CheckedSchedule,
) {
  requireRoom('schedules', await change.sql.countBy(Schedules, { organizationId }));
  if (await change.sql.existsBy(Schedules, { organizationId, key: schedule.key })) {
    throw alreadyExists('schedule key', schedule.key);
  }
  return saveSchedule(change, organizationId, schedule);
}

export async function saveSchedule(
  change: Change,
  organizationId: string,
  { pipeline, ...values }: CheckedSchedule,
  stored?: ScheduleRow,
): Promise<ScheduleRow> {
  const { sql, now } = change;
  const target = await getPipeline(sql, organizationId, pipeline);
  const { id: pipelineId } = target;
  if (target.codeState === 'served' && values.enabled && !isOwnSchedule(values.key)) {
    requireStartable(
      JSON.parse((await getVersion(sql, target)).definition),
      target.key,
      values.input,
    );
  }
  const keepsItsTimes =
    stored?.enabled &&
    stored.cron === values.cron &&
    stored.timezone === values.timezone &&
    stored.pipelineId === pipelineId;
  const row: ScheduleRow = {
    ...values,
    id: stored?.id ?? uuid(),
    organizationId,
    pipelineId,
    activeSince: keepsItsTimes ? stored.activeSince : now,
    etag: newEtag(),
    updatedAt: now,
  };
  await sql.upsert(Schedules, row, ['id']);
  await announce(change, stored ? 'schedule.updated' : 'schedule.created', row);
  return row;
}

export async function setEnabled(change: Change, stored: ScheduleRow, enabled: boolean) {
  const { sql, now } = change;
  if (enabled === stored.enabled) return stored;
  const row = { ...stored, enabled, activeSince: now, etag: newEtag(), updatedAt: now };
  await sql.upsert(Schedules, row, ['id']);
  await announce(change, 'schedule.updated', row);
  return row;
}

export async function deleteSchedule(change: Change, row: ScheduleRow): Promise<void> {
  await change.sql.delete(Schedules, { id: row.id });
  await announce(change, 'schedule.deleted', row);
}

function announce(change: Change, action: string, row: ScheduleRow): Promise<void> {
  const { organizationId, key, pipelineId, cron, timezone, enabled } = row;
  return change.announce({
    organizationId,
    action,
    target: key,
    detail: { pipelineId, cron, timezone, enabled },
    topics: [topics.schedules(organizationId), topics.scheduledOrganizations],
  });
}
