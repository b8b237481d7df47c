import {
  fields,
  GateService,
  labels,
  plainSubject,
  runDocumentSchema,
  runMessage,
  skippedDocument,
  Verdict,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import { checked, memberService } from '@penstock/service-kit';
import { closedObject, type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Gate } from '../gate/gate';
import { inputSchema, parseInput } from '../gate/input';
import { restRoute } from '../shared/rest/route';
import { skippedShape } from './shapes';

const rpcRule = z.object({ trigger: fields.trigger, ...labels });

export function gateHandlers(gate: Gate, limits: Limits) {
  return memberService(GateService, {
    async runGate(request, call) {
      const { trigger, inputJson, subject, correlationId, requirePipeline, withSteps } = request;
      const answer = await gate.ask(call, {
        ...checked(rpcRule, { trigger, subject: plainSubject(subject), correlationId }),
        input: parseInput(inputJson, limits),
        inputBytes: Buffer.byteLength(inputJson),
        requirePipeline,
      });
      if (answer.verdict === 'SKIPPED') {
        return { verdict: Verdict.SKIPPED, run: { outputJson: inputJson } };
      }

      const { run } = answer;
      const steps = withSteps ? run.steps : [];
      return { verdict: Verdict[answer.verdict], run: runMessage({ ...run, input: null, steps }) };
    },
  });
}

export const triggerRule = z.object({ trigger: fields.trigger });

export function gateRoute(gate: Gate, limits: Limits) {
  return restRoute(limits, {
    method: 'POST',
    path: '/api/triggers/:trigger',
    permission: 'pipeline:run',
    operationId: 'runGate',
    summary: "Ask the gate: run the trigger's graph, and answer at once.",
    body: closedObject({ input: inputSchema, ...labels, requirePipeline: z.boolean().nullish() }),
    answers: {
      200: [
        'The run succeeded, or the trigger has no enabled graph.',
        z.union([runDocumentSchema, skippedShape]),
      ],
      422: ['The run failed. See its reasons and errorClass.', runDocumentSchema],
    },
    async handle({ call, params, body, bodyBytes }) {
      const { trigger } = checked(triggerRule, params);
      const answer = await gate.ask(call, { trigger, inputBytes: bodyBytes, ...body });
      if (answer.verdict === 'SKIPPED') {
        return { status: 200, json: printJson(skippedDocument(body.input)) };
      }
      return { status: answer.verdict === 'ALLOWED' ? 200 : 422, json: answer.json };
    },
  });
}
