import { createClient, type Transport } from '@connectrpc/connect';
import { runDocumentSchema, RunService } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { forwarding } from '@penstock/service-kit';
import { z } from 'zod';
import { answer, pagingOf, type RestRoute } from '../shared/rest/route';
import { nextPageTokenShape } from './shapes';

/** These are clients of the observability service, which checks the caller's key again. */
export function historyRoutes(observability: Transport): RestRoute[] {
  const runs = createClient(RunService, observability);
  return [
    {
      method: 'GET',
      path: '/api/pipelines/:id/executions',
      permission: 'pipeline:read',
      operationId: 'listExecutions',
      summary: "List a pipeline's runs with their steps, newest first.",
      paged: true,
      answers: {
        200: [
          'A page.',
          z.object({ executions: z.array(runDocumentSchema), nextPageToken: nextPageTokenShape }),
        ],
      },
      async handle(request) {
        const search = {
          ...pagingOf(request),
          pipeline: request.params.id,
          withDetails: true,
          asJson: true,
        };
        const page = await runs.listRuns(search, forwarding(request.call));
        return answer({
          executions: page.runsJson.map((json) => parseJson(json)),
          nextPageToken: page.nextPageToken || null,
        });
      },
    },
    {
      method: 'GET',
      path: '/api/runs/:id',
      permission: 'run:read',
      ownRuns: true,
      operationId: 'getRun',
      summary: 'Read a run with its input, output and steps.',
      answers: { 200: ['The run.', runDocumentSchema] },
      async handle({ call, params }) {
        const { runJson } = await runs.getRun({ id: params.id, asJson: true }, forwarding(call));
        return { status: 200, json: runJson };
      },
    },
  ];
}
