import { Code } from '@connectrpc/connect';
import {
  ApiError,
  notFound,
  topics,
  type DescribeReviewRequest,
  type SettleReviewRequest,
} from '@penstock/api';
import type { Call, Database } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { IsNull, Not } from 'typeorm';
import { Pipelines } from '../catalog/pipelines';
import { actingAs, type Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import { describeReview } from '../reviews/describe';
import { approveReview, denyReview } from '../reviews/settle';
import { endReview, Reviews, type ReviewRow } from '../reviews/store';

const REFUSALS = new Set([
  Code.InvalidArgument,
  Code.NotFound,
  Code.AlreadyExists,
  Code.FailedPrecondition,
]);

/**
 * The RPCs for the executor, which opens each review's approval request and brings back its answer.
 */
export function reviewHandlers(database: Database, changes: Changes, limits: Limits) {
  /** What an approval changes is recorded as its author's doing. */
  async function settle(
    call: Call,
    id: string,
    work: (change: Change, review: ReviewRow) => Promise<void>,
  ) {
    const found = await database.use((sql) => sql.findOneBy(Reviews, { id }));
    if (!found) return;
    await changes.commit(actingAs(call, found.author), async (change) => {
      const review = await change.sql.findOneBy(Reviews, { id });
      await change.sql.delete(Reviews, { id });
      if (review?.isWithdrawn === false) await work(change, review);
      else change.outdate(topics.reviews);
    });
  }

  return {
    listReviews: () =>
      database.snapshot(async (sql) => ({
        reviews: await sql.find(Reviews, {
          select: { id: true, organizationId: true, isWithdrawn: true },
          order: { id: 'ASC' },
        }),
        hasCandidates: await sql.existsBy(Pipelines, { candidate: Not(IsNull()) }),
      })),

    describeReview: ({ id }: DescribeReviewRequest) =>
      database.snapshot(async (sql) => {
        const review = await sql.findOneBy(Reviews, { id });
        if (!review) throw notFound('review', id);
        return describeReview(sql, review);
      }),

    async settleReview({ id, reviewer, isApproved }: SettleReviewRequest, call: Call) {
      try {
        await settle(call, id, (change, review) => {
          if (isApproved) return approveReview(change, review, reviewer, limits);
          return reviewer
            ? denyReview(change, review, reviewer)
            : endReview(change, review, 'review.lapsed');
        });
        return {};
      } catch (error) {
        if (!(error instanceof ApiError && REFUSALS.has(error.code))) throw error;
        const problem = error.message;
        await settle(call, id, (change, review) =>
          endReview(change, review, 'review.failed', { reviewer, problem }),
        );
        return { problem };
      }
    },
  };
}
