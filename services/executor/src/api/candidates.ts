import { createClient, type Transport } from '@connectrpc/connect';
import { candidateDocument, PipelineService, shadowDocument } from '@penstock/api';
import { printJson } from '@penstock/json';
import { checked, forwarding, type Directory } from '@penstock/service-kit';
import { closedObject, literal, type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Shadows } from '../features/backtests/shadows';
import { askerOf } from '../shared/catalog/catalog';
import { answer, restRoute, type RestRoute } from '../shared/rest/route';
import { saved, WAITS_FOR_REVIEW } from './pipelines';
import { backtestShape, candidateShape, definitionShape, pipelineShape } from './shapes';

const path = '/api/pipelines/:id/candidate';

const numberRule = z.object({ number: z.coerce.number().int().min(1).max(1e9).optional() });

const shadowShape = backtestShape.extend({
  seen: z.int().describe('How many runs there have been.'),
  sampled: z.boolean().describe('True if there were too many runs to replay them all.'),
});

export function candidateRoutes(
  { registry, directory, shadows }: { registry: Transport; directory: Directory; shadows: Shadows },
  limits: Limits,
): RestRoute[] {
  const pipelines = createClient(PipelineService, registry);
  return [
    restRoute(limits, {
      method: 'PUT',
      path,
      permission: 'pipeline:write',
      operationId: 'setCandidate',
      summary:
        'Save a definition that is not yet in force. New runs are replayed on it, and `percent` of subjects really get it.',
      body: closedObject({
        definition: definitionShape,
        percent: z.number().nullish(),
        tests: literal.optional(),
      }),
      answers: {
        200: ['The candidate, with any warnings.', candidateShape],
        202: ['The candidate is a shadow, and waits for a review.', candidateShape],
      },
      async handle({ call, params, body }) {
        const request = {
          pipeline: params.id,
          definitionJson: printJson(body.definition ?? null),
          percent: body.percent ?? 0,
          testsJson: body.tests === undefined ? '' : printJson(body.tests ?? []),
        };
        const { candidate, warnings } = await pipelines.setCandidate(request, forwarding(call));
        return answer(
          { ...candidateDocument(candidate), warnings },
          candidate?.reviewId ? 202 : 200,
        );
      },
    }),
    {
      method: 'GET',
      path,
      permission: 'pipeline:read',
      operationId: 'getCandidate',
      summary: 'Read the candidate, and what it would have done with the runs since it was saved.',
      answers: { 200: ['The candidate.', candidateShape.extend({ shadow: shadowShape })] },
      async handle({ call, params: { id = '' } }) {
        const { candidate } = await pipelines.getCandidate({ pipeline: id }, forwarding(call));
        const report = await shadows.report(askerOf(call), {
          ...(await directory.pipeline(call, id)),
          candidate,
        });
        return answer({ ...candidateDocument(candidate), shadow: shadowDocument(report) });
      },
    },
    {
      method: 'POST',
      path: `${path}/promote`,
      permission: 'pipeline:write',
      operationId: 'promoteCandidate',
      summary:
        'Make the candidate the next version. With `?number=`, only if it is the candidate with that number.',
      answers: {
        200: ['The pipeline, with any warnings.', pipelineShape],
        202: [WAITS_FOR_REVIEW, pipelineShape],
      },
      async handle({ call, params, query }) {
        const request = { pipeline: params.id, ...checked(numberRule, query) };
        return saved(await pipelines.promoteCandidate(request, forwarding(call)));
      },
    },
    {
      method: 'DELETE',
      path,
      permission: 'pipeline:write',
      operationId: 'discardCandidate',
      summary: 'Remove the candidate.',
      answers: { 204: ['Removed.'] },
      async handle({ call, params }) {
        await pipelines.discardCandidate({ pipeline: params.id }, forwarding(call));
        return { status: 204 };
      },
    },
  ];
}
