import { create } from '@bufbuild/protobuf';
import {
  alreadyExists,
  failedPrecondition,
  ScheduleSchema,
  ScheduleService,
  topics,
} from '@penstock/api';
import type { Limits } from '@penstock/graph';
import {
  maskedFields,
  memberService,
  pageOf,
  readPage,
  type Database,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { v7 as uuid } from 'uuid';
import type { Change, Changes } from '../changes/changes';
import { once } from '../changes/idempotency';
import { newEtag, requireEtag, requireRoom } from '../changes/rules';
import { Organizations } from '../organizations/store';
import { getPipeline } from '../pipelines/store';
import { pageByKey } from '../schema/columns';
import { checkSchedule, type ScheduleDraft } from './check';
import {
  describeSchedules,
  getSchedule,
  SCENARIO_PREFIX,
  Schedules,
  type ScheduleRow,
} from './store';

const SET_BY_SCENARIO = ['pipeline', 'cron', 'timezone', 'input_json'] as const;

export function scheduleHandlers(database: Database, changes: Changes, limits: Limits) {
  async function save(
    change: Change,
    organizationId: string,
    draft: ScheduleDraft,
    stored?: ScheduleRow,
  ) {
    const { sql, now } = change;
    const values = checkSchedule(draft, limits, now);
    const { id: pipelineId } = await getPipeline(sql, organizationId, draft.pipeline);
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
    return answerWith(sql, row);
  }

  return memberService(ScheduleService, {
    createSchedule: (request, call) =>
      changes.commit(call, (change) =>
        once(change, ScheduleService.method.createSchedule, request, async () => {
          const { organizationId } = call.caller;
          const { schedule = create(ScheduleSchema) } = request;
          requireRoom('schedules', await change.sql.countBy(Schedules, { organizationId }));
          if (await change.sql.existsBy(Schedules, { organizationId, key: schedule.key })) {
            throw alreadyExists('schedule key', schedule.key);
          }
          return save(change, organizationId, schedule);
        }),
      ),

    getSchedule: ({ key }, call) =>
      database.snapshot(async (sql) =>
        answerWith(sql, await getSchedule(sql, call.caller.organizationId, key)),
      ),

    listSchedules: (request, call) =>
      database.snapshot(async (sql) => {
        const page = readPage(request);
        const rows = await sql.find(Schedules, pageByKey(call.caller.organizationId, page));
        const { items, nextPageToken } = pageOf(rows, page.size, ({ key }) => key);
        const described = await describeSchedules(sql, items);
        return { schedules: described.map(({ schedule }) => schedule), nextPageToken };
      }),

    updateSchedule({ schedule = create(ScheduleSchema), updateMask }, call) {
      const { organizationId } = call.caller;
      const { key, pipeline, cron, timezone, inputJson, enabled, etag } = schedule;
      const covers = maskedFields(updateMask, {
        pipeline: pipeline !== '',
        cron: cron !== '',
        timezone: timezone !== '',
        input_json: inputJson !== '',
        enabled: enabled !== undefined,
      });
      return changes.commit(call, async (change) => {
        const stored = await getSchedule(change.sql, organizationId, key);
        requireEtag(etag, stored);
        if (key.startsWith(SCENARIO_PREFIX)) {
          if (SET_BY_SCENARIO.some(covers)) throw setByScenario();
          return setEnabled(
            change,
            stored,
            covers('enabled') ? (enabled ?? false) : stored.enabled,
          );
        }
        const draft = {
          key,
          pipeline: covers('pipeline') ? pipeline : stored.pipelineId,
          cron: covers('cron') ? cron : stored.cron,
          timezone: covers('timezone') ? timezone : stored.timezone,
          inputJson: covers('input_json') ? inputJson : stored.input,
          enabled: covers('enabled') ? (enabled ?? false) : stored.enabled,
        };
        return save(change, organizationId, draft, stored);
      });
    },

    deleteSchedule: ({ key }, call) =>
      changes.commit(call, async (change) => {
        const row = await getSchedule(change.sql, call.caller.organizationId, key);
        if (key.startsWith(SCENARIO_PREFIX)) throw setByScenario();
        await change.sql.delete(Schedules, { id: row.id });
        await announce(change, 'schedule.deleted', row);
        return {};
      }),

    setScheduleBrake: ({ braked }, call) =>
      changes.commit(call, async (change) => {
        await setBrake(change, call.caller.organizationId, braked);
        return {};
      }),
  });
}

function setByScenario() {
  return failedPrecondition("A scenario's file sets this schedule. Here it can only be disabled.");
}

async function setEnabled(change: Change, stored: ScheduleRow, enabled: boolean) {
  const { sql, now } = change;
  if (enabled === stored.enabled) return answerWith(sql, stored);
  const row = { ...stored, enabled, activeSince: now, etag: newEtag(), updatedAt: now };
  await sql.upsert(Schedules, row, ['id']);
  await announce(change, 'schedule.updated', row);
  return answerWith(sql, row);
}

async function setBrake({ sql, now, announce: tell }: Change, id: string, braked: boolean) {
  const { affected } = await sql.update(
    Organizations,
    { id, schedulesBraked: !braked },
    { schedulesBraked: braked },
  );
  if (!affected) return;
  await sql.update(Schedules, { organizationId: id }, { activeSince: now });
  const action = braked ? 'schedules.braked' : 'schedules.released';
  await tell({ organizationId: id, action, target: id, topics: [topics.schedules(id)] });
}

async function answerWith(sql: EntityManager, row: ScheduleRow) {
  const [described] = await describeSchedules(sql, [row]);
  return { schedule: described?.schedule };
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
