import { failedPrecondition, type SaveApprovedGraphRequest } from '@penstock/api';
import { sameMeaning } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import type { Limits } from '@penstock/validation';
import { getPipeline, getVersion } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { isCandidate, storeCandidate } from '../pipelines/candidates';
import { checkChange } from '../pipelines/draft';
import { guardingGates } from '../pipelines/gate-guard';
import { promoteCandidate } from '../pipelines/promotion';
import { areDifferentPeople } from './people';

/**
 * Makes an approved proposal the candidate, and promotes that. What someone has saved since the
 * proposal was made is never written over. A repeat saves nothing.
 */
export async function saveApprovedGraph(
  change: Change,
  request: SaveApprovedGraphRequest,
  limits: Limits,
) {
  const { organizationId, pipelineId, baseVersion, definitionJson, runId, starter, actor } =
    request;
  const { sql } = change;
  const stored = await getPipeline(sql, organizationId, pipelineId);
  const proposed = parseJson(definitionJson);
  if (stored.version !== baseVersion) {
    const next = await getVersion(sql, stored, baseVersion + 1);
    if (sameMeaning(parseJson(next.definition), proposed)) return { version: next.version };
    throw failedPrecondition(
      `"${stored.key}" has gone from version ${baseVersion} to ${stored.version} since the proposal was made.`,
    );
  }
  const { graph } = await checkChange(sql, stored, { definitionJson }, limits);
  const definition = graph?.definition ?? proposed;
  if (
    stored.candidate?.baseVersion === baseVersion &&
    !(await isCandidate(sql, stored, definition))
  ) {
    throw failedPrecondition(
      `"${stored.key}" has another candidate. Promote or discard that first.`,
    );
  }
  // A round that a schedule has started has had only one person.
  if (starter && (await areDifferentPeople(sql, organizationId, starter, actor))) {
    change.markReviewed();
  }
  const candidate = await storeCandidate(change, stored, { definition, tests: undefined });
  const { saved } = await guardingGates(sql, stored, () =>
    promoteCandidate(change, { ...stored, candidate }, limits, { proposedBy: `run:${runId}` }),
  );
  return { version: change.reviewId ? 0 : saved.row.version };
}
