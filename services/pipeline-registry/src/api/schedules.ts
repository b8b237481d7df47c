import { create } from '@bufbuild/protobuf';
import { failedPrecondition, ScheduleSchema, ScheduleService, topics } from '@penstock/api';
import {
  etagOf,
  maskedFields,
  memberService,
  pageOf,
  readPage,
  requireEtag,
  type Database,
} from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import type { Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import { pageByKey } from '../changes/columns';
import { once } from '../changes/idempotency';
import { Organizations } from '../organizations/store';
import { checkSchedule } from '../schedules/check';
import { createSchedule, deleteSchedule, saveSchedule, setEnabled } from '../schedules/save';
import {
  describeSchedules,
  getSchedule,
  isOwnSchedule,
  Schedules,
  type ScheduleRow,
} from '../schedules/store';

const SET_BY_SCENARIO = ['pipeline', 'cron', 'timezone', 'input_json'] as const;

export function scheduleHandlers(database: Database, changes: Changes, limits: Limits) {
  return memberService(ScheduleService, {
    createSchedule: (request, call) =>
      changes.commit(call, (change) =>
        once(change, ScheduleService.method.createSchedule, request, async () => {
          const { organizationId } = call.caller;
          const { schedule = create(ScheduleSchema) } = request;
          const checked = checkSchedule(schedule, limits, change.now);
          return answerWith(change.sql, await createSchedule(change, organizationId, checked));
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
        const { braked, etag: brakeEtag } = await readBrake(sql, call.caller.organizationId);
        const schedules = described.map(({ schedule }) => schedule);
        return { schedules, nextPageToken, braked, brakeEtag };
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
        if (isOwnSchedule(key)) {
          if (SET_BY_SCENARIO.some(covers)) throw setByScenario();
          const wanted = covers('enabled') ? (enabled ?? false) : stored.enabled;
          return answerWith(change.sql, await setEnabled(change, stored, wanted));
        }
        const draft = {
          key,
          pipeline: covers('pipeline') ? pipeline : stored.pipelineId,
          cron: covers('cron') ? cron : stored.cron,
          timezone: covers('timezone') ? timezone : stored.timezone,
          inputJson: covers('input_json') ? inputJson : stored.input,
          enabled: covers('enabled') ? (enabled ?? false) : stored.enabled,
        };
        const checked = checkSchedule(draft, limits, change.now);
        return answerWith(change.sql, await saveSchedule(change, organizationId, checked, stored));
      });
    },

    deleteSchedule: ({ key }, call) =>
      changes.commit(call, async (change) => {
        const row = await getSchedule(change.sql, call.caller.organizationId, key);
        if (isOwnSchedule(key)) throw setByScenario();
        await deleteSchedule(change, row);
        return {};
      }),

    setScheduleBrake: ({ braked, etag }, call) =>
      changes.commit(call, async (change) => {
        const { organizationId } = call.caller;
        requireEtag(etag, await readBrake(change.sql, organizationId));
        await setBrake(change, organizationId, braked);
        return { etag: etagOf(braked) };
      }),
  });
}

function setByScenario() {
  return failedPrecondition(
    "A scenario's file or a graph's loop sets this schedule. Here it can only be disabled.",
  );
}

async function readBrake(sql: EntityManager, id: string) {
  const braked = await sql.existsBy(Organizations, { id, schedulesBraked: true });
  return { braked, etag: etagOf(braked) };
}

async function setBrake({ sql, now, announce }: Change, id: string, braked: boolean) {
  const { affected } = await sql.update(
    Organizations,
    { id, schedulesBraked: !braked },
    { schedulesBraked: braked },
  );
  if (!affected) return;
  await sql.update(Schedules, { organizationId: id }, { activeSince: now });
  const action = braked ? 'schedules.braked' : 'schedules.released';
  await announce({ organizationId: id, action, target: id, topics: [topics.schedules(id)] });
}

async function answerWith(sql: EntityManager, row: ScheduleRow) {
  const [described] = await describeSchedules(sql, [row]);
  return { schedule: described?.schedule };
}
