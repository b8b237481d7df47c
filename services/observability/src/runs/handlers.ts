import { fields, notFound, runMessage, RunService, RunStatus } from '@penstock/api';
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
import { validate as isUuid } from 'uuid';
import { z } from 'zod';
import { readRun, searchRuns } from './read';

const searchRule = z.object({
  status: z.enum(RunStatus).transform((status) => (status ? RunStatus[status] : undefined)),
  subjectType: fields.line(200),
  subjectId: fields.line(200),
  correlationId: fields.line(200),
  traceId: z.string().regex(/^(?:[\da-f]{32})?$/i, 'A trace id is 32 hex digits.'),
  since: fields.timestamp.optional(),
  until: fields.timestamp.optional(),
  withDetails: z.boolean(),
});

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
      const filters = checked(searchRule, request);
      const pipeline = request.pipeline
        ? await directory.pipeline(call, request.pipeline)
        : undefined;
      const search = {
        ...filters,
        pipelineId: pipeline?.id,
        startedBy: soleStarterFor(call),
        beforeId: page.after,
        limit: page.limit,
      };
      const rows = await database.use((sql) => searchRuns(sql, call.caller.organizationId, search));

      const fitting = rows.filter(({ run }) => run).length;
      const { items, nextPageToken } = pageOf(rows, Math.min(page.size, fitting), ({ id }) => id);
      const runs = items.flatMap(({ run }) => (run && !isHiddenFrom(call, run) ? run : []));
      if (request.asJson) return { runsJson: runs.map((run) => printJson(run)), nextPageToken };
      return { runs: runs.map(runMessage), nextPageToken };
    },
  });
}
