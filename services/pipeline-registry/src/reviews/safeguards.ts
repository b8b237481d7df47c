import { topics } from '@penstock/api';
import type { Database } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { v7 as uuid } from 'uuid';
import { Pipelines } from '../catalog/pipelines';
import type { Attempt, Safeguards } from '../changes/change';
import { isCandidateEdit } from '../changes/edits';
import { requireRoom } from '../changes/rules';
import { Organizations } from '../organizations/store';
import { requireTestsPass } from '../pipelines/test-guard';
import { Reviews, targetsOf, withdrawReviews } from './store';

export function safeguards(database: Database, limits: Limits): Safeguards {
  return {
    requireTests: (attempt) => requireTestsPass(attempt, database, limits),
    async reviewFor({ change, unreviewed }) {
      const where = { id: unreviewed?.organizationId, requireReview: true };
      return unreviewed && (await change.sql.existsBy(Organizations, where)) ? uuid() : undefined;
    },
    openReview,
  };
}

async function openReview({ change, unreviewed }: Attempt, testsPassed: number): Promise<void> {
  const { sql, call, announce, reviewId: id } = change;
  if (!id || !unreviewed) throw new TypeError('A change that needed a review has noted no edit');
  const { organizationId, edits } = unreviewed;
  const targets = edits.flatMap(targetsOf);
  await withdrawReviews(change, organizationId, targets);
  requireRoom(
    'changes that wait for a review',
    await sql.countBy(Reviews, { organizationId, isWithdrawn: false }),
  );

  // Whoever only asks for more of someone's candidate does not become its author.
  const [only] = edits.length === 1 ? edits : [];
  const row =
    only && isCandidateEdit(only) ? await sql.findOneBy(Pipelines, { id: only.pipelineId }) : null;
  const author = row?.candidate?.author ?? call.caller.actor;
  await sql.insert(Reviews, {
    id,
    organizationId,
    author,
    edits,
    targets,
    testsPassed,
    isWithdrawn: false,
  });
  const detail = { edits: edits.map(({ kind }) => kind) };
  await announce({
    organizationId,
    action: 'review.requested',
    target: id,
    detail,
    topics: [topics.reviews],
  });
}
