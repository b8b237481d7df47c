import { backtestDocument, fields, type BacktestPipelineRequest } from '@penstock/api';
import { printJson } from '@penstock/json';
import { checked, type MemberCall } from '@penstock/service-kit';
import { closedObject, namedMembers, numberAsText, type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Backtests } from '../features/backtests/backtests';
import { answer, restRoute, wellFormedText } from '../shared/rest/route';
import { backtestShape, definitionShape } from './shapes';

const DEFAULT_LIMIT = 1000;
const limitRule = z.int().min(1).max(100_000);

const requestRule = z.object({ since: fields.timestamp.optional(), limit: limitRule });

const sinceRule = z
  .union(
    [z.iso.datetime({ offset: true }), z.iso.date()],
    'This must be like 2027-03-01 or 2027-03-01T12:00:00Z.',
  )
  .refine((text) => text >= '1970', 'This cannot be before 1970.');

export function backtestHandler(backtests: Backtests) {
  return (request: BacktestPipelineRequest, call: MemberCall) => {
    const { pipeline, definitionJson, variables } = request;
    const { since, limit } = checked(requestRule, {
      ...request,
      limit: request.limit || DEFAULT_LIMIT,
    });
    return backtests.run(call, { pipeline, definitionJson, variables, since, limit });
  };
}

export function backtestRoute(backtests: Backtests, limits: Limits) {
  return restRoute(limits, {
    method: 'POST',
    path: '/api/pipelines/:id/backtest',
    permission: 'pipeline:write',
    operationId: 'backtestPipeline',
    summary: "Replay a draft, or other variables, over the graph's recorded runs, sending nothing.",
    body: closedObject({
      definition: definitionShape.nullish(),
      variables: namedMembers(z.preprocess(numberAsText, wellFormedText)).nullish(),
      since: sinceRule.nullish(),
      limit: limitRule.nullish(),
    }),
    answers: { 200: ['Which runs would end differently.', backtestShape] },
    async handle({ call, params, body }) {
      const result = await backtests.result(call, {
        pipeline: params.id ?? '',
        definitionJson: (body.definition ?? null) === null ? '' : printJson(body.definition),
        variables: body.variables ?? {},
        since: body.since ? new Date(body.since) : undefined,
        limit: body.limit ?? DEFAULT_LIMIT,
      });
      return answer(backtestDocument(result));
    },
  });
}
