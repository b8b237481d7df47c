import { fields, MetricsService } from '@penstock/api';
import {
  checked,
  memberService,
  type Database,
  type Directory,
  type ServiceContext,
} from '@penstock/service-kit';
import { z } from 'zod';
import { readMeasureTotals } from '../measures/totals';
import { groupsOf, measureOf } from './histogram';
import { HOUR_MS, readRollups, startOfHour, WHOLE_RUN, type NodeBin } from './rollups';
import { readSeries } from './series';
import { readViolations } from './violations';

const seriesRule = z.object({
  periods: z
    .int()
    .min(0)
    .max(200)
    .transform((periods) => periods || 24),
  periodHours: z
    .int()
    .min(0)
    .max(168)
    .transform((hours) => hours || 1),
});

const queryRule = z.object({
  version: z.int().min(0),
  since: fields.timestamp.optional(),
  until: fields.timestamp.optional(),
});

export function metricsHandlers(
  { clock }: ServiceContext,
  database: Database,
  directory: Directory,
) {
  return memberService(MetricsService, {
    async getPipelineMetrics(request, call) {
      const range = checked(queryRule, request);
      const { id: pipelineId } = await directory.pipeline(call, request.pipeline);
      const query = { pipelineId, ...range };
      const { organizationId } = call.caller;
      const { bins, violations, measures } = await database.snapshot(async (sql) => ({
        bins: await readRollups(sql, organizationId, query),
        violations: await readViolations(sql, organizationId, query),
        measures: await readMeasureTotals(sql, organizationId, { ...query, ...wholeHours(range) }),
      }));
      const violationsOf = (wanted: number) =>
        violations.filter(({ version }) => version === wanted);
      return {
        runs: measureOf(bins.filter(({ nodeId }) => nodeId === WHOLE_RUN)),
        violations: violationsOf(0),
        versions: groupsOf(bins, 'version').map(([version, its]) => ({
          ...sideOf(version),
          measures: measures.filter((each) => each.version === version),
          ...byNode(its),
          violations: violationsOf(version),
        })),
      };
    },

    async getRunSeries(request, call) {
      const span = checked(seriesRule, request);
      const only = request.pipeline ? await directory.pipeline(call, request.pipeline) : undefined;
      const query = { ...span, pipelineId: only?.id, now: clock() };
      return database.use((sql) => readSeries(sql, call.caller.organizationId, query));
    },
  });
}

/** Runs are counted by the hour, and their measures cover the same time. */
function wholeHours({ since, until }: z.output<typeof queryRule>) {
  return {
    since: since && new Date(startOfHour(since.getTime())),
    until: until && new Date(startOfHour(until.getTime() + HOUR_MS - 1)),
  };
}

function sideOf(version: number) {
  return version < 0 ? { candidate: true, candidateNumber: -version } : { version };
}

function byNode(bins: NodeBin[]) {
  const measures = groupsOf(bins, 'nodeId').map(([nodeId, its]) => ({
    nodeId: nodeId.toWellFormed(),
    measure: measureOf(its),
  }));
  return {
    runs: measures.find(({ nodeId }) => nodeId === WHOLE_RUN)?.measure,
    steps: measures.filter(({ nodeId }) => nodeId !== WHOLE_RUN),
  };
}
