import { setTimeout as sleep } from 'node:timers/promises';
import {
  runSearchRule,
  unavailable,
  type IngestService,
  type ListRunsRequest,
} from '@penstock/api';
import { checked, type Database, type MemberCall, type Peer } from '@penstock/service-kit';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { liveRunIds } from './bulk-store';

const IDS_AT_ONCE = 5000;
const HISTORY_TIMEOUT_MS = 30_000;

export interface MatchingDependencies {
  database: Database;
  catalog: Catalog;
  history: Peer<typeof IngestService>;
}

/**
 * Finds the live runs that a search matches. History may be behind, so the runs and their statuses
 * are read here, and history is asked only about the rest, once it has them all.
 */
export async function matchingLiveRuns(
  { database, catalog, history }: MatchingDependencies,
  call: MemberCall,
  search: ListRunsRequest,
): Promise<string[]> {
  const { organizationId } = call.caller;
  const {
    statuses,
    kinds,
    since,
    until,
    valueTests,
    indexNames: _,
    ...labels
  } = checked(runSearchRule, search);
  const pipeline = search.pipeline
    ? await catalog.getPipeline(askerOf(call), search.pipeline)
    : undefined;
  // A gate's run has ended by the time that anyone knows of it.
  if (kinds.length > 0 && !kinds.includes('DURABLE')) return [];
  const live = await liveRunIds(database, organizationId, {
    pipelineId: pipeline?.id,
    statuses,
    since,
    until,
  });
  if (valueTests.length === 0 && !Object.values(labels).some(Boolean)) return live;

  const giveUpAt = performance.now() + HISTORY_TIMEOUT_MS;
  const matching: string[] = [];
  while (live.length > 0) {
    const request = { organizationId, search, runIds: live.splice(0, IDS_AT_ONCE) };
    const { runIds, unknownIds } = await history(call.trace, (client, options) =>
      client.matchRuns(request, options),
    );
    matching.push(...runIds);
    if (unknownIds.length === 0) continue;
    if (performance.now() > giveUpAt) {
      throw unavailable(`History does not have the run ${unknownIds[0]} yet, so nothing was done.`);
    }
    live.push(...unknownIds);
    await sleep(100, undefined, { signal: call.signal() });
  }
  return matching;
}
