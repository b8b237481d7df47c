import { runDocumentSchema, runMessage, TestService } from '@penstock/api';
import { mocksSchema } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { checked, memberService, parsePayload, type Directory } from '@penstock/service-kit';
import { closedObject, type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Backtests } from '../features/backtests/backtests';
import type { Shadows } from '../features/backtests/shadows';
import type { TestRuns } from '../features/test-runs/test-runs';
import { inputSchema, parseInput } from '../gate/input';
import { askerOf } from '../shared/catalog/catalog';
import { restRoute } from '../shared/rest/route';
import { backtestHandler } from './backtests';
import { definitionShape } from './shapes';

const mocksRule = z.object({ mocks: mocksSchema });

interface TestApiDependencies {
  directory: Directory;
  tests: TestRuns;
  backtests: Backtests;
  shadows: Shadows;
}

export function testHandlers(
  { directory, tests, backtests, shadows }: TestApiDependencies,
  limits: Limits,
) {
  return memberService(TestService, {
    async testPipeline({ pipeline, definitionJson, inputJson, mocksJson, send }, call) {
      const input = parseInput(inputJson, limits);
      const { mocks } = checked(mocksRule, {
        mocks: parsePayload(mocksJson || '{}', { field: 'mocks', limits }),
      });
      const { run } = await tests.run(call, {
        pipeline,
        definitionJson,
        input,
        mocks,
        send,
      });
      return { run: runMessage(run) };
    },

    backtestPipeline: backtestHandler(backtests),

    getShadowReport: async ({ pipeline }, call) =>
      shadows.report(askerOf(call), await directory.pipeline(call, pipeline)),
  });
}

export function testRoute(tests: TestRuns, limits: Limits) {
  return restRoute(limits, {
    method: 'POST',
    path: '/api/pipelines/:id/test',
    permission: 'pipeline:run',
    operationId: 'testPipeline',
    summary: 'Run the saved graph, or a draft (which needs pipeline:write), on a sample.',
    body: closedObject({
      input: inputSchema,
      definition: definitionShape.nullish(),
      mocks: mocksSchema.nullish(),
      send: z.boolean().nullish(),
    }),
    answers: { 200: ['The run, whatever its outcome.', runDocumentSchema] },
    async handle({ call, params, body }) {
      const { json } = await tests.run(call, {
        pipeline: params.id ?? '',
        definitionJson: (body.definition ?? null) === null ? '' : printJson(body.definition),
        input: body.input,
        mocks: body.mocks ?? {},
        send: body.send ?? false,
      });
      return { status: 200, json };
    },
  });
}
