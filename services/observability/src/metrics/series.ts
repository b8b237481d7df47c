import { timestampOf } from '@penstock/api';
import type { EntityManager } from 'typeorm';
import { groupsOf, measureOf, type Bin } from './histogram';
import { BIN_SUMS, HOUR_MS, startOfHour, WHOLE_RUN } from './rollups';

interface SeriesQuery {
  pipelineId: string | undefined;
  periods: number;
  periodHours: number;
  now: number;
}

type PeriodBin = Bin & { pipelineId: string; period: number };

/** Whole runs over time. The last period ends with the present hour. */
export async function readSeries(sql: EntityManager, organizationId: string, query: SeriesQuery) {
  const { pipelineId, periods, periodHours, now } = query;
  const periodMs = periodHours * HOUR_MS;
  const startMs = startOfHour(now) + HOUR_MS - periods * periodMs;
  const bins: PeriodBin[] = await sql.query(
    `select pipeline_id as "pipelineId", floor(extract(epoch from hour - $3) / $4)::int as period, bin,
            ${BIN_SUMS}
     from rollups
     where organization_id = $1 and ($2::uuid is null or pipeline_id = $2) and hour >= $3 and node = $5
       and not exists (select from deleted_pipelines d where d.pipeline_id = rollups.pipeline_id)
     group by 1, 2, 3`,
    [organizationId, pipelineId, new Date(startMs), periodMs / 1000, WHOLE_RUN],
  );

  function seriesOf(its: PeriodBin[]) {
    const byPeriod = new Map(groupsOf(its, 'period'));
    return {
      runs: measureOf(its),
      periods: Array.from({ length: periods }, (_, period) => ({
        start: timestampOf(new Date(startMs + period * periodMs)),
        runs: measureOf(byPeriod.get(period) ?? []),
      })),
    };
  }
  return {
    total: seriesOf(bins),
    pipelines: groupsOf(bins, 'pipelineId').map(([id, its]) => ({
      pipelineId: id,
      ...seriesOf(its),
    })),
  };
}
