import { failedPrecondition, invalid } from '@penstock/api';
import type { Limits } from '@penstock/validation';
import { getPipeline } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { isCandidateEdit, type Edit } from '../changes/edits';
import { putCandidate } from '../pipelines/candidates';
import { checkChange } from '../pipelines/draft';
import { GateGuard, guardingGates } from '../pipelines/gate-guard';
import { promoteCandidate } from '../pipelines/promotion';
import { deletePipeline, updatePipeline } from '../pipelines/save';
import { deleteVariable, saveVariable } from '../variables/save';
import { areDifferentPeople } from './people';
import { endReview, type ReviewRow } from './store';

/** Makes all of a review's edits. If this throws, its transaction must be undone. */
export async function approveReview(
  change: Change,
  review: ReviewRow,
  reviewer: string,
  limits: Limits,
) {
  const { organizationId, author, edits } = review;
  if (!(await areDifferentPeople(change.sql, organizationId, author, reviewer))) {
    throw failedPrecondition('Its reviewer is the same person as its author.');
  }
  change.markReviewed();
  const gates = await GateGuard.before(change.sql, organizationId);
  // A graph gets its definition first, since that may be what lets it become a gate.
  const inOrder = edits.toSorted(
    (left, right) => Number(isCandidateEdit(right)) - Number(isCandidateEdit(left)),
  );
  for (const edit of inOrder) await makeEdit(change, { organizationId, edit, reviewer }, limits);
  const broken = await gates.broken();
  if (broken.length > 0) throw invalid(broken.map(({ violation }) => violation));
  await endReview(change, review, 'review.approved', { reviewer });
}

/** A candidate that has been denied is discarded, unless it is running as a canary already. */
export async function denyReview(
  change: Change,
  review: ReviewRow,
  reviewer: string,
): Promise<void> {
  for (const edit of review.edits) {
    if (!isCandidateEdit(edit)) continue;
    const row = await getPipeline(change.sql, review.organizationId, edit.pipelineId).catch(
      () => undefined,
    );
    if (row?.candidate?.number !== edit.number || row.candidate.activePercent > 0) continue;
    await putCandidate(change, row, null, 'candidate.discarded');
  }
  await endReview(change, review, 'review.denied', { reviewer });
}

async function makeEdit(
  change: Change,
  { organizationId, edit, reviewer }: { organizationId: string; edit: Edit; reviewer: string },
  limits: Limits,
): Promise<unknown> {
  if (edit.kind === 'variable') {
    const { name, value } = edit;
    return value === null
      ? deleteVariable(change, organizationId, name)
      : saveVariable(change, organizationId, { name, value });
  }
  const row = await getPipeline(change.sql, organizationId, edit.pipelineId);
  if (edit.kind === 'deletion') return deletePipeline(change, row);
  if (edit.kind === 'switches' || edit.kind === 'tests') {
    const wanted = edit.kind === 'tests' ? { testsJson: edit.testsJson } : edit.switches;
    return updatePipeline(change, row, await checkChange(change.sql, row, wanted, limits));
  }
  const { candidate } = row;
  if (candidate?.number !== edit.number) {
    throw failedPrecondition(`The candidate of "${row.key}" has been replaced.`);
  }
  if (edit.kind === 'promotion') return promoteCandidate(change, row, limits, { reviewer });
  // A canary has to pass whatever a promotion would.
  await change.tryOut((trial) =>
    guardingGates(trial.sql, row, () => promoteCandidate(trial, row, limits)),
  );
  return putCandidate(
    change,
    row,
    { ...candidate, activePercent: candidate.percent, approvedBy: reviewer },
    'candidate.approved',
    { reviewer },
  );
}
