import { failedPrecondition, PIPELINE_UPDATED } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import type { Limits } from '@penstock/validation';
import type { PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { candidateOf, candidateVersion, putCandidate } from './candidates';
import { checkChange } from './draft';
import { updatePipeline } from './save';

/** Makes a pipeline's candidate its next version. What someone has saved since is never written over. */
export async function promoteCandidate(
  change: Change,
  stored: PipelineRow,
  limits: Limits,
  detail: JsonObject = {},
) {
  const { number, baseVersion, hasOwnTests, author } = candidateOf(stored);
  if (baseVersion !== stored.version) {
    throw failedPrecondition(
      `"${stored.key}" has gone from version ${baseVersion} to ${stored.version} since its candidate was saved. To replace that version, save the candidate again.`,
    );
  }
  const { definition: definitionJson, tests } = await candidateVersion(change.sql, stored);
  const draft = await checkChange(
    change.sql,
    stored,
    { definitionJson, testsJson: hasOwnTests ? tests : undefined },
    limits,
  );
  const note = { action: PIPELINE_UPDATED, detail: { candidate: number, author, ...detail } };
  const saved = await updatePipeline(change, stored, draft, note);
  if (change.reviewId) return { draft, saved };
  return {
    draft,
    saved: { ...saved, row: await putCandidate(change, saved.row, null, 'candidate.promoted') },
  };
}
