import { RunStatus, ScheduleOverviewService, timestampOf, type RunStatusName } from '@penstock/api';
import { memberService, type Database } from '@penstock/service-kit';
import type { ScheduleCatalog } from '../triggers/schedules/catalog';
import { lastFires } from '../triggers/schedules/store';

export function scheduleOverviewHandlers(
  clock: () => number,
  database: Database,
  catalog: ScheduleCatalog,
) {
  return memberService(ScheduleOverviewService, {
    async getScheduleOverview(_, { caller: { organizationId } }) {
      const { schedules, braked } = await catalog.of(organizationId);
      const fires = await database.use((sql) => lastFires(sql, organizationId));
      const runs = await database.query<{ id: string; status: RunStatusName }>(
        'select id, status from runs where id = any($1)',
        [[...fires.values()].map(({ runId }) => runId)],
      );
      const statuses = new Map<string | undefined, RunStatus>(
        runs.map(({ id, status }) => [id, RunStatus[status]]),
      );
      return {
        braked,
        schedules: schedules.map(({ id, settings, timetable, active }) => {
          const { key, pipeline, cron, timezone } = settings;
          const next = active && !braked ? timetable.nextAfter(clock()) : Infinity;
          const last = fires.get(id);
          return {
            key,
            pipeline,
            cron,
            timezone,
            enabled: active,
            nextDueAt: next === Infinity ? undefined : timestampOf(new Date(next)),
            lastDueAt: timestampOf(last?.dueAt),
            lastRunId: last?.runId,
            lastWasLate: last?.late,
            lastRunStatus: statuses.get(last?.runId),
          };
        }),
      };
    },
  });
}
