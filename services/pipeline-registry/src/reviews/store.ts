import { topics } from '@penstock/api';
import { ArrayOverlap, EntitySchema } from 'typeorm';
import { Pipelines } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { columns } from '../changes/columns';
import { isCandidateEdit, type Edit } from '../changes/edits';

export interface ReviewRow {
  id: string;
  organizationId: string;
  author: string;
  edits: Edit[];
  targets: string[];
  testsPassed: number;
  /** Its row stays until its approval request has been closed. */
  isWithdrawn: boolean;
}

export const Reviews = new EntitySchema<ReviewRow>({
  name: 'reviews',
  columns: {
    id: columns.id,
    organizationId: columns.organizationId,
    author: columns.text,
    edits: { type: 'simple-json' },
    targets: columns.textList,
    testsPassed: { type: 'integer', name: 'tests_passed' },
    isWithdrawn: { type: 'boolean', name: 'is_withdrawn' },
  },
});

export const candidateTarget = (pipelineId: string) => `candidate ${pipelineId}`;

export function targetsOf(edit: Edit): string[] {
  if (edit.kind === 'variable') return [`variable ${edit.name}`];
  if (edit.kind === 'switches') {
    return Object.keys(edit.switches).map((name) => `${name} ${edit.pipelineId}`);
  }
  return [
    isCandidateEdit(edit) ? candidateTarget(edit.pipelineId) : `${edit.kind} ${edit.pipelineId}`,
  ];
}

/** Withdraws an organization's reviews, or those that would change any of these targets. */
export async function withdrawReviews(
  change: Change,
  organizationId: string,
  targets?: string[],
): Promise<void> {
  const where = {
    organizationId,
    isWithdrawn: false,
    ...(targets && { targets: ArrayOverlap(targets) }),
  };
  for (const review of await change.sql.findBy(Reviews, where)) {
    await change.sql.update(Reviews, { id: review.id }, { isWithdrawn: true });
    await endReview(change, review, 'review.withdrawn');
  }
}

/** Announces how a review has ended, and marks its candidates as no longer waiting for it. */
export async function endReview(
  { sql, announce }: Change,
  review: ReviewRow,
  action: string,
  detail: Record<string, string> = {},
) {
  const { id, organizationId, author, edits } = review;
  for (const edit of edits) {
    const row = isCandidateEdit(edit)
      ? await sql.findOneBy(Pipelines, { id: edit.pipelineId })
      : null;
    if (row?.candidate?.reviewId !== id) continue;
    await sql.update(Pipelines, { id: row.id }, { candidate: { ...row.candidate, reviewId: '' } });
  }
  await announce({
    organizationId,
    action,
    target: id,
    detail: { author, ...detail },
    topics: [topics.reviews],
  });
}
