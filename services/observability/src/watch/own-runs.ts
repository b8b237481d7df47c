import type { Event, RunDocument } from '@penstock/api';
import { isHiddenFrom, type Database, type MemberCall } from '@penstock/service-kit';
import { LRUCache } from 'lru-cache';
import { readSummary } from '../runs/read';
import { parseLabels } from '../runs/rows';

/**
 * Tells whether an event is about a run that the caller has started. A step's event does not say so,
 * and takes the answer from its run's earlier event, or else from history.
 */
export function ownRunsFilter(database: Database, call: MemberCall) {
  const known = new LRUCache<string, boolean>({ max: 10_000 });

  return async ({ organizationId, detail }: Event): Promise<boolean> => {
    const runId = detail.value && 'runId' in detail.value ? detail.value.runId : '';
    const answer = known.get(runId);
    if (!runId || answer !== undefined) return answer ?? false;
    const run =
      detail.case === 'runChanged' && detail.value.runJson
        ? parseLabels<RunDocument>(detail.value.runJson)
        : await database.use((sql) => readSummary(sql, organizationId, runId));
    if (run) known.set(runId, !isHiddenFrom(call, run));
    return known.get(runId) ?? false;
  };
}
