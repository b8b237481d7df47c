import { timestampDate } from '@bufbuild/protobuf/wkt';
import { IngestService, invalidField, runSearchRule } from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  checked,
  readStreamRetentionMs,
  rpcService,
  type Database,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Measures } from '../measures/store';
import { readMeasureTotals, sumMeasures } from '../measures/totals';
import { eraseRuns, markErased, runsOfSubjects, subjectsWithKey } from '../runs/erasure';
import { outlineRun } from '../runs/outline';
import { readSummary } from '../runs/read';
import { listRecords } from '../runs/records';
import { findReplayHazard } from '../runs/replay-hazards';
import { matchesAmong, unknownAmong } from '../runs/search';
import { readShadow, storeShadowResults, takeShadowRuns } from '../shadows/store';
import type { Projection } from './projection';

export function ingestHandlers(
  { env, settings: { limits } }: ServiceContext,
  database: Database,
  projection: Projection,
  measures: Measures,
) {
  const streamRetentionMs = readStreamRetentionMs(env);
  const service = rpcService(IngestService, {
    async outlineRun({ organizationId, runId }) {
      const outline = await database.use((sql) => outlineRun(sql, organizationId, runId));
      return { outlineJson: outline ? JSON.stringify(outline) : '' };
    },

    async summarizeRun({ organizationId, runId }) {
      const run = await database.use((sql) => readSummary(sql, organizationId, runId));
      return { runJson: run ? printJson(run) : '' };
    },

    listRecords: (request) => database.use((sql) => listRecords(sql, request)),

    async findReplayHazard(request) {
      const hazard = await database.use((sql) => findReplayHazard(sql, request));
      return { hazardJson: hazard ? JSON.stringify(hazard) : '' };
    },

    findSubjectsByKey: async ({ organizationId, name, value }) => ({
      subjects: await subjectsWithKey(database, organizationId, name, value),
    }),

    findRunsOfSubjects: async ({ organizationId, subjects }) => ({
      runIds: await database.use((sql) => runsOfSubjects(sql, organizationId, subjects)),
    }),

    matchRuns({ organizationId, runIds, search }) {
      const filters = { ...checked(runSearchRule, search), organizationId, statuses: [] };
      return database.snapshot(async (sql) => ({
        runIds: await matchesAmong(sql, filters, runIds),
        unknownIds: await unknownAmong(sql, runIds),
      }));
    },

    async eraseHistory({ organizationId, runIds, subjects, before }) {
      if (before) {
        await database.transaction((sql) =>
          markErased(sql, organizationId, subjects, timestampDate(before)),
        );
      }
      await database.transaction((sql) => eraseRuns(sql, organizationId, runIds));
      return { streamRetentionMs };
    },

    async storeMeasure(request) {
      await measures.store(request);
      return {};
    },

    sumMeasures: async ({ organizationId, runIds }) => ({
      measures: await database.use((sql) => sumMeasures(sql, organizationId, runIds)),
    }),

    async listMeasureTotals({ organizationId, pipelineId }) {
      const totals = await database.use((sql) =>
        readMeasureTotals(sql, organizationId, { pipelineId }),
      );
      const numbers = new Set(totals.map(({ version }) => version).filter((each) => each > 0));
      const measuresOf = (wanted: number) => totals.filter(({ version }) => version === wanted);
      return {
        versions: [...numbers].map((version) => ({ version, measures: measuresOf(version) })),
      };
    },

    takeShadowRuns: () => database.transaction(takeShadowRuns),

    async storeShadowResults({ shadow, results }) {
      if (shadow) await database.transaction((sql) => storeShadowResults(sql, shadow, results));
      return {};
    },

    readShadow: async ({ shadow }) =>
      shadow ? database.snapshot((sql) => readShadow(sql, shadow)) : {},

    async recordEvent({ event }) {
      if (!event) throw invalidField('event', 'This is required.');
      await projection.apply([event]);
      return {};
    },
  });
  // A step's record can come again among the run's reasons, statuses or events.
  return { ...service, maxRequestBytes: 3 * limits.maxRecordBytes + 4 * limits.maxPayloadBytes };
}
