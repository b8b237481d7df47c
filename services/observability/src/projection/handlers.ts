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
import { eraseRuns, markErased, runsOfSubjects, subjectsWithKey } from '../runs/erasure';
import { outlineRun } from '../runs/outline';
import { readSummary } from '../runs/read';
import { listRecords } from '../runs/records';
import { findReplayHazard } from '../runs/replay-hazards';
import { matchesAmong, unknownAmong } from '../runs/search';
import type { Projection } from './projection';

export function ingestHandlers(
  { env, settings: { limits } }: ServiceContext,
  database: Database,
  projection: Projection,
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

    async recordEvent({ event }) {
      if (!event) throw invalidField('event', 'This is required.');
      await projection.apply([event]);
      return {};
    },
  });
  // A step's record can come again among the run's reasons, statuses or events.
  return { ...service, maxRequestBytes: 3 * limits.maxRecordBytes + 4 * limits.maxPayloadBytes };
}
