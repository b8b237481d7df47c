import { Code } from '@connectrpc/connect';
import {
  ApiError,
  failedPrecondition,
  permissionDenied,
  type DiscardCandidateRequest,
  type GetCandidateRequest,
  type PromoteCandidateRequest,
  type SetCandidateRequest,
} from '@penstock/api';
import { checked, type Database, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import { candidateMessage, getPipeline, type PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import {
  candidateOf,
  candidateVersion,
  isCandidate,
  putCandidate,
  storeCandidate,
} from '../pipelines/candidates';
import { checkChange } from '../pipelines/draft';
import { guardingGates } from '../pipelines/gate-guard';
import { promoteCandidate } from '../pipelines/promotion';
import { updatePipeline } from '../pipelines/save';
import { areDifferentPeople } from '../reviews/people';
import { candidateTarget, Reviews, withdrawReviews } from '../reviews/store';
import { answerWith } from './saved-pipeline';

const percentRule = z.object({ percent: z.number().min(0).max(100) });

export function candidateHandlers(database: Database, changes: Changes, limits: Limits) {
  const changing = <T>(
    call: MemberCall,
    pipeline: string,
    write: (change: Change, row: PipelineRow) => Promise<T>,
  ) =>
    changes.commit(call, async (change) =>
      write(change, await getPipeline(change.sql, call.caller.organizationId, pipeline)),
    );

  return {
    setCandidate: (request: SetCandidateRequest, call: MemberCall) =>
      changing(call, request.pipeline, async (change, row) => {
        const { sql } = change;
        const { percent } = checked(percentRule, request);
        if (row.codeState) {
          throw failedPrecondition(`"${row.key}" is code, and only a graph can have a candidate.`);
        }
        const { expectedNumber } = request;
        if (expectedNumber !== undefined && expectedNumber !== (row.candidate?.number ?? 0)) {
          throw new ApiError(
            Code.Aborted,
            'Someone has changed the candidate since you read it. Look at it again first.',
          );
        }
        const wanted = {
          definitionJson: request.definitionJson,
          testsJson: request.testsJson || undefined,
        };
        const { graph, tests } = await checkChange(sql, row, wanted, limits);
        const { definition = null, warnings = [] } = graph ?? {};
        const earlier = (await isCandidate(sql, row, definition)) ? candidateOf(row) : undefined;
        const kept = earlier?.hasOwnTests ? (await candidateVersion(sql, row)).tests : undefined;
        await change.tryOut((trial) =>
          guardingGates(sql, row, () =>
            updatePipeline(trial, row, { graph, tests: tests ?? kept }),
          ),
        );

        // A share that is in force already, or that is less, needs no second review.
        const isSettled =
          earlier && (earlier.approvedBy || (percent > 0 && percent <= earlier.activePercent));
        const candidate = await storeCandidate(change, row, { definition, tests, percent });
        if (!isSettled) {
          change.admit(row.organizationId, {
            kind: 'trial',
            pipelineId: row.id,
            number: candidate.number,
          });
        }
        const stored = await candidateVersion(sql, { ...row, candidate });
        return {
          candidate: candidateMessage(candidate, stored),
          warnings: warnings.map((each) => each.toWellFormed()),
        };
      }),

    getCandidate: ({ pipeline }: GetCandidateRequest, { caller }: MemberCall) =>
      database.snapshot(async (sql) => {
        const row = await getPipeline(sql, caller.organizationId, pipeline);
        return { candidate: candidateMessage(candidateOf(row), await candidateVersion(sql, row)) };
      }),

    promoteCandidate: ({ pipeline, number }: PromoteCandidateRequest, call: MemberCall) =>
      changing(call, pipeline, async (change, row) => {
        if (number && number !== candidateOf(row).number) {
          throw new ApiError(Code.Aborted, 'Someone has replaced the candidate since you read it.');
        }
        const reviewer = await reviewerOf(change, row);
        const { isReplacement, reviewId, approvedBy } = candidateOf(row);
        if (reviewId && !approvedBy && isReplacement && !number) {
          throw failedPrecondition(
            'This candidate has replaced an earlier one. To approve it, answer its approval request, or read it and give its number.',
          );
        }
        if (reviewer) change.markReviewed();
        const { draft, saved } = await guardingGates(change.sql, row, () =>
          promoteCandidate(change, row, limits, reviewer ? { reviewer } : {}),
        );
        if (reviewer) await withdrawReviews(change, row.organizationId, [candidateTarget(row.id)]);
        return answerWith(change, draft, saved);
      }),

    discardCandidate: ({ pipeline }: DiscardCandidateRequest, call: MemberCall) =>
      changing(call, pipeline, async (change, row) => {
        candidateOf(row);
        await putCandidate(change, row, null, 'candidate.discarded');
        await withdrawReviews(change, row.organizationId, [candidateTarget(row.id)]);
        return {};
      }),
  };
}

/** The second person behind a promotion: whoever has approved the candidate, or else its caller. */
async function reviewerOf({ sql, call }: Change, row: PipelineRow): Promise<string | undefined> {
  const { author, approvedBy, reviewId } = candidateOf(row);
  const review = reviewId ? await sql.findOneBy(Reviews, { id: reviewId }) : null;
  if (review && review.edits.length > 1) {
    throw failedPrecondition(
      'This candidate is part of a larger change. Answer the approval request of that instead.',
    );
  }
  if (approvedBy) return approvedBy;
  if (await areDifferentPeople(sql, row.organizationId, author, call.caller.actor)) {
    return call.caller.actor;
  }
  if (review) {
    throw permissionDenied(
      'The candidate waits for a review, and you cannot approve your own change.',
    );
  }
  return undefined;
}
