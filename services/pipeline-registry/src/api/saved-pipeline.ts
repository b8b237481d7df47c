import { pipelineMessage, type PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import type { CheckedDraft } from '../pipelines/draft';
import { triggerWarnings } from '../pipelines/warnings';

const OUTDATED_CANDIDATE =
  'Its candidate was saved for an earlier version, so it no longer runs as a shadow or a canary.';

/** The answer to any call that saves a pipeline. */
export async function answerWith(
  { sql, reviewId }: Change,
  draft: CheckedDraft,
  { row, definition, tests }: { row: PipelineRow; definition: string; tests: string },
) {
  const warnings = [...(draft.graph?.warnings ?? []), ...(await triggerWarnings(sql, row))];
  if (row.candidate && row.candidate.baseVersion !== row.version) warnings.push(OUTDATED_CANDIDATE);
  return {
    pipeline: pipelineMessage(row, definition, tests),
    warnings: warnings.map((warning) => warning.toWellFormed()),
    reviewId,
  };
}
