import {
  invalidField,
  notFound,
  runMessage,
  runSearchRule,
  RunService,
  type IndexDocument,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  checked,
  isHiddenFrom,
  memberService,
  pageOf,
  readPage,
  soleStarterFor,
  type Database,
  type Directory,
} from '@penstock/service-kit';
import { unknownName } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { validate as isUuid } from 'uuid';
import type { RunSearch } from './conditions';
import { readPageOfRuns, readRun } from './read';
import { findRuns } from './search';
import { isIndexed } from './values';

export function runHandlers(database: Database, directory: Directory) {
  return memberService(RunService, {
    async getRun({ id, asJson }, call) {
      const { organizationId } = call.caller;
      const run = isUuid(id) && (await database.use((sql) => readRun(sql, organizationId, id)));
      if (!run || isHiddenFrom(call, run)) throw notFound('run', id);
      return asJson ? { runJson: printJson(run) } : { run: runMessage(run) };
    },

    async listRuns(request, call) {
      const page = readPage(request, isUuid);
      const filters = checked(runSearchRule, request);
      const pipeline = request.pipeline
        ? await directory.pipeline(call, request.pipeline)
        : undefined;
      const { organizationId } = call.caller;
      const search = {
        ...filters,
        organizationId,
        pipelineId: pipeline?.id,
        startedBy: soleStarterFor(call),
        beforeId: page.after,
      };
      const rows = await database.use(async (sql) => {
        const ids = await findRuns(sql, search, page.limit);
        if (ids.length === 0 && pipeline) await requireIndexed(sql, search, pipeline.index);
        return readPageOfRuns(sql, organizationId, ids, request);
      });
      const fitting = rows.filter(({ run }) => run).length;
      const { items, nextPageToken } = pageOf(rows, Math.min(page.size, fitting), ({ id }) => id);
      const runs = items.flatMap(({ run }) => (run && !isHiddenFrom(call, run) ? run : []));
      if (request.asJson) return { runsJson: runs.map((run) => printJson(run)), nextPageToken };
      return { runs: runs.map(runMessage), nextPageToken };
    },
  });
}

/** A misspelt name is refused, since it would seem that no run matches. An earlier index may have had it. */
async function requireIndexed(sql: EntityManager, search: RunSearch, index: IndexDocument) {
  for (const name of search.indexNames ?? []) {
    if (Object.hasOwn(index, name) || (await isIndexed(sql, search.organizationId, name))) continue;
    throw invalidField('where', unknownName('indexed value', name, Object.keys(index)));
  }
}
