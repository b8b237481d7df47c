import { CYCLE_SCHEDULE_PREFIX, notFound, timestampOf } from '@penstock/api';
import { EntitySchema, In, type EntityManager } from 'typeorm';
import { Pipelines } from '../catalog/pipelines';
import { columns } from '../changes/columns';
import { Organizations } from '../organizations/store';

/** Starts the key of a schedule that a scenario's file sets. */
export const SCENARIO_PREFIX = 'scenario:';

/** Whether its pipeline's own definition sets it. No other key can hold a colon. */
export function isOwnSchedule(key: string): boolean {
  return key.startsWith(SCENARIO_PREFIX) || key.startsWith(CYCLE_SCHEDULE_PREFIX);
}

export interface ScheduleRow {
  id: string;
  organizationId: string;
  key: string;
  pipelineId: string;
  cron: string;
  timezone: string;
  input: string;
  enabled: boolean;
  /** Nothing that was due before this fires. */
  activeSince: Date;
  etag: string;
  updatedAt: Date;
}

export const Schedules = new EntitySchema<ScheduleRow>({
  name: 'schedules',
  columns: {
    id: columns.id,
    organizationId: columns.organizationId,
    key: columns.text,
    pipelineId: { type: 'uuid', name: 'pipeline_id' },
    cron: columns.text,
    timezone: columns.text,
    input: columns.text,
    enabled: { type: 'boolean' },
    activeSince: { type: 'timestamptz', name: 'active_since' },
    etag: columns.text,
    updatedAt: columns.updatedAt,
  },
});

export async function getSchedule(sql: EntityManager, organizationId: string, key: string) {
  const row = await sql.findOneBy(Schedules, { organizationId, key });
  if (!row) throw notFound('schedule', key);
  return row;
}

/** Each row's message, with what the executor needs beside it. */
export async function describeSchedules(sql: EntityManager, rows: ScheduleRow[]) {
  const found = await sql.findBy(Pipelines, { id: In(rows.map((row) => row.pipelineId)) });
  const pipelines = new Map(found.map((pipeline) => [pipeline.id, pipeline]));
  return rows.map((row) => {
    const { id, key, cron, timezone, input: inputJson, enabled, etag } = row;
    const pipeline = pipelines.get(row.pipelineId);
    const updatedAt = timestampOf(row.updatedAt);
    return {
      id,
      schedule: {
        key,
        pipeline: pipeline?.key,
        cron,
        timezone,
        inputJson,
        enabled,
        etag,
        updatedAt,
      },
      active: enabled && pipeline?.enabled && (pipeline.codeState ?? 'served') === 'served',
      activeSince: timestampOf(row.activeSince),
    };
  });
}

export async function resolveSchedules(sql: EntityManager, organizationId: string) {
  const { schedulesBraked } = await sql.findOneByOrFail(Organizations, { id: organizationId });
  const rows = await sql.find(Schedules, { where: { organizationId }, order: { key: 'ASC' } });
  return { schedules: await describeSchedules(sql, rows), braked: schedulesBraked };
}

export async function scheduledOrganizations(sql: EntityManager): Promise<string[]> {
  const rows: { id: string }[] = await sql.query(
    'select distinct organization_id as id from schedules',
  );
  return rows.map(({ id }) => id);
}
