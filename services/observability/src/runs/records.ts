import { timestampDate } from '@bufbuild/protobuf/wkt';
import type { ListRecordsRequest, RunDocument } from '@penstock/api';
import { isJsonObject, printJson } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { readPageOfRuns, readRun } from './read';
import { findRuns } from './search';

/** Small enough that neither service holds its event loop for long. */
export const PAGE_SIZE = 100;

/** A page of whole runs for a backtest. */
export async function listRecords(sql: EntityManager, request: ListRecordsRequest) {
  const { organizationId, pipelineId, beforeId, limit } = request;
  const since = request.since && timestampDate(request.since);
  const search = { organizationId, pipelineId, since, beforeId, isDecided: true };
  // The first page also says how many there are.
  const ids = await findRuns(sql, search, beforeId ? Math.min(limit, PAGE_SIZE) : limit);
  const runs = await readRecords(sql, organizationId, ids.slice(0, PAGE_SIZE));
  return { runsJson: runs.map((run) => printJson(run)), count: beforeId ? 0 : ids.length };
}

/** Reads whole runs, newest first. It ends early with a run that has a large output. */
export async function readRecords(sql: EntityManager, organizationId: string, ids: string[]) {
  const runs: RunDocument[] = [];
  for (const { run } of await readPageOfRuns(sql, organizationId, ids, { withDetails: true })) {
    if (!run) break;
    const isPartial = lacksOutput(run);
    const whole = isPartial ? await readRun(sql, organizationId, run.id) : run;
    if (!whole) continue;
    runs.push(whole);
    if (isPartial) break;
  }
  return runs;
}

function lacksOutput({ steps }: RunDocument): boolean {
  return steps.some(({ output }) => isJsonObject(output) && Object.hasOwn(output, '$omitted'));
}
