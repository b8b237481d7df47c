import { failedPrecondition, PIPELINE_UPDATED, type SaveApprovedGraphRequest } from '@penstock/api';
import { sameMeaning } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import { type Limits } from '@penstock/validation';
import { getPipeline, getVersion } from '../catalog/pipelines';
import type { Change } from '../changes/changes';
import { checkChange } from './draft';
import { guardingGates } from './gate-guard';
import { updatePipeline } from './save';

/** What someone has saved since the proposal was made is never written over. A repeat saves nothing. */
export async function saveApprovedGraph(
  change: Change,
  { organizationId, pipelineId, baseVersion, definitionJson, runId }: SaveApprovedGraphRequest,
  limits: Limits,
) {
  const stored = await getPipeline(change.sql, organizationId, pipelineId);
  if (stored.version === baseVersion) {
    const draft = await checkChange(change.sql, stored, { definitionJson }, limits);
    const note = { action: PIPELINE_UPDATED, detail: { proposedBy: `run:${runId}` } };
    const { row } = await guardingGates(change.sql, stored, () =>
      updatePipeline(change, stored, draft, note),
    );
    return { version: row.version };
  }

  const next = await getVersion(change.sql, stored, baseVersion + 1);
  if (sameMeaning(parseJson(next.definition), parseJson(definitionJson))) {
    return { version: next.version };
  }
  throw failedPrecondition(
    `"${stored.key}" has gone from version ${baseVersion} to ${stored.version} since the proposal was made.`,
  );
}
