import { createClient, type Transport } from '@connectrpc/connect';
import {
  pipelineDocument,
  pipelineFields,
  pipelineInput,
  PipelineService,
  type Pipeline,
} from '@penstock/api';
import { forwarding, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import {
  answer,
  IDEMPOTENCY_KEY,
  pagingOf,
  restRoute,
  wellFormedText,
  type RestRoute,
} from '../shared/rest/route';
import { definitionShape, nextPageTokenShape, pipelineShape } from './shapes';

/** The registry judges the values, so that their faults come together with the definition's. */
const pipelineBody = pipelineInput.extend({
  key: wellFormedText,
  trigger: wellFormedText,
  definition: definitionShape,
});

export const WAITS_FOR_REVIEW = 'The change waits for a review, and has not been made yet.';

const IF_MATCH = { 'If-Match': "The pipeline's etag. If it is stale, the answer is 409." };

/** These are clients of the registry, which checks the caller's key again. */
export function pipelineRoutes(registry: Transport, limits: Limits): RestRoute[] {
  const pipelines = createClient(PipelineService, registry);
  return [
    {
      method: 'GET',
      path: '/api/pipelines',
      permission: 'pipeline:read',
      operationId: 'listPipelines',
      summary: 'List pipelines by key, without their definitions.',
      paged: true,
      answers: {
        200: [
          'A page.',
          z.object({ pipelines: z.array(pipelineShape), nextPageToken: nextPageTokenShape }),
        ],
      },
      async handle(request) {
        const page = await pipelines.listPipelines(pagingOf(request), forwarding(request.call));
        return answer({
          pipelines: page.pipelines.map(pipelineDocument),
          nextPageToken: page.nextPageToken || null,
        });
      },
    },
    {
      method: 'GET',
      path: '/api/pipelines/:id',
      permission: 'pipeline:read',
      operationId: 'getPipeline',
      summary: 'Read a pipeline, by id or key.',
      answers: { 200: ['The pipeline.', pipelineShape] },
      async handle({ call, params }) {
        const { pipeline } = await pipelines.getPipeline({ pipeline: params.id }, forwarding(call));
        return answer(pipelineDocument(pipeline));
      },
    },
    restRoute(limits, {
      method: 'POST',
      path: '/api/pipelines',
      permission: 'pipeline:write',
      operationId: 'createPipeline',
      summary: 'Save a new graph.',
      headers: IDEMPOTENCY_KEY,
      body: pipelineBody,
      answers: {
        201: ['The pipeline, with any warnings.', pipelineShape],
        202: [WAITS_FOR_REVIEW, pipelineShape],
      },
      async handle({ call, body: { held: _, ...body } }) {
        const idempotencyKey = call.header('idempotency-key');
        const request = { ...pipelineFields(body).values, idempotencyKey };
        return saved(await pipelines.createPipeline(request, forwarding(call)), 201);
      },
    }),
    restRoute(limits, {
      method: 'PATCH',
      path: '/api/pipelines/:id',
      permission: 'pipeline:write',
      operationId: 'updatePipeline',
      summary: 'Change the members that are sent.',
      headers: IF_MATCH,
      body: pipelineBody.extend({ held: z.boolean() }).partial(),
      answers: {
        200: ['The pipeline, with any warnings.', pipelineShape],
        202: [WAITS_FOR_REVIEW, pipelineShape],
      },
      async handle({ call, params, body }) {
        const { values, updateMask } = pipelineFields(body);
        const pipeline = { ...values, id: params.id, etag: body.etag ?? ifMatch(call) };
        return saved(await pipelines.updatePipeline({ pipeline, updateMask }, forwarding(call)));
      },
    }),
    {
      method: 'DELETE',
      path: '/api/pipelines/:id',
      permission: 'pipeline:write',
      operationId: 'deletePipeline',
      summary:
        'Delete a pipeline, with its versions and its run history, and cancel its live runs.',
      headers: IF_MATCH,
      answers: { 202: [WAITS_FOR_REVIEW, z.object({ reviewId: z.string() })], 204: ['Deleted.'] },
      async handle({ call, params }) {
        const { reviewId } = await pipelines.deletePipeline(
          { pipeline: params.id, etag: ifMatch(call) },
          forwarding(call),
        );
        return reviewId ? answer({ reviewId }, 202) : { status: 204 };
      },
    },
  ];
}

function ifMatch(call: MemberCall): string {
  const etag = call.header('if-match')?.replaceAll('"', '') ?? '';
  return etag === '*' ? '' : etag;
}

export function saved(
  { pipeline, warnings, reviewId }: { pipeline?: Pipeline; warnings: string[]; reviewId: string },
  status = 200,
) {
  const document = { ...pipelineDocument(pipeline), warnings };
  return reviewId ? answer({ ...document, reviewId }, 202) : answer(document, status);
}
