import type { MessageInitShape } from '@bufbuild/protobuf';
import {
  fields,
  labels,
  MOST_GATE_INPUTS,
  plainSubject,
  runMessage,
  skippedDocument,
  Verdict,
  type GateInput as InputMessage,
  type RunGateRequest,
  type RunGateResponseSchema,
  type RunGatesRequest,
} from '@penstock/api';
import { NODE_TYPES } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { checked, parsePayload, payloadTooLarge } from '@penstock/service-kit';
import { closedObject, type Limits } from '@penstock/validation';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Gate, GateAnswer, GateInput } from './gate';
import type { InlineCall } from './inline-runs';
import { inputSchema, parseInput } from './input';

/** A run is heavy if its steps compute for longer than this, or its record is longer than that. */
const HEAVY = { computeMs: 10, recordLength: 512 * 1024 };

/** How many of one call's inputs are run at a time. Their records share a message. */
const INPUTS_AT_ONCE = 32;

export const triggerRule = z.object({ trigger: fields.trigger });

export const gateBodySchema = closedObject({
  input: inputSchema,
  ...labels,
  requirePipeline: z.boolean().nullish(),
});

const oneRule = z.object({ trigger: fields.trigger, ...labels });

const manyRule = z.object({
  trigger: fields.trigger,
  inputs: z
    .array(z.object(labels))
    .min(1, 'Send at least one input.')
    .max(MOST_GATE_INPUTS, `Send at most ${MOST_GATE_INPUTS} inputs in one call.`),
});

export interface Answered<Reply> {
  reply: Reply;
  /** The next such call should not run on the gate's event loop. */
  isHeavy: boolean;
}

export type GateCalls = ReturnType<typeof gateCalls>;

/**
 * The gate's calls, from the texts of a request to those of its reply. All of the work that grows
 * with a payload is in here, and what goes in and comes out can be passed between threads.
 */
export function gateCalls(gate: Gate, limits: Limits) {
  const inputOf = ({ inputJson }: Pick<InputMessage, 'inputJson'>, field?: string) => ({
    input: parseInput(inputJson, limits, field),
    inputBytes: Buffer.byteLength(inputJson),
  });

  return {
    async rest(call: InlineCall, request: { trigger: string; body: string }) {
      const body = checked(gateBodySchema, parsePayload(request.body, { field: '', limits }));
      const { trigger } = checked(triggerRule, request);
      const inputBytes = Buffer.byteLength(request.body);
      const answer = await gate.ask(call, { trigger, inputBytes, ...body });
      const reply =
        answer.verdict === 'SKIPPED'
          ? { status: 200, json: printJson(skippedDocument(body.input)) }
          : { status: answer.verdict === 'ALLOWED' ? 200 : 422, json: answer.json };
      return { reply, isHeavy: isHeavy(answer) };
    },

    async runGate(call: InlineCall, request: RunGateRequest) {
      const { trigger, subject, correlationId, requirePipeline, withSteps } = request;
      const answer = await gate.ask(call, {
        ...checked(oneRule, { trigger, subject: plainSubject(subject), correlationId }),
        ...inputOf(request),
        requirePipeline,
      });
      return { reply: responseOf(answer, request.inputJson, withSteps), isHeavy: isHeavy(answer) };
    },

    async runGates(call: InlineCall, request: RunGatesRequest) {
      const { inputs: given, requirePipeline, withSteps } = request;
      const { trigger, inputs: labelled } = checked(manyRule, {
        trigger: request.trigger,
        inputs: given.map(({ subject, correlationId }) => ({
          subject: plainSubject(subject),
          correlationId,
        })),
      });
      const bytes = given.reduce((sum, { inputJson }) => sum + Buffer.byteLength(inputJson), 0);
      if (bytes > limits.maxPayloadBytes) {
        throw payloadTooLarge('The list of inputs', limits.maxPayloadBytes);
      }
      const inputs = given.map((each, index): GateInput => ({
        ...labelled[index],
        ...inputOf(each, `inputs[${index}]`),
      }));

      const pipeline = await gate.graphOf(call, { trigger, requirePipeline });
      const limit = pLimit(INPUTS_AT_ONCE);
      let recordLength = 0;
      const deciding = limit.map(inputs, async (input, index) => {
        call.signal().throwIfAborted();
        const answer = await gate.decide(call, pipeline, input);
        recordLength += answer.verdict === 'SKIPPED' ? 0 : answer.json.length;
        if (recordLength > limits.maxRecordBytes) {
          throw payloadTooLarge('What these runs record together', limits.maxRecordBytes);
        }
        return responseOf(answer, given[index]?.inputJson ?? '', withSteps);
      });
      // After a failure, the inputs that have not begun are left alone.
      const results = await deciding.finally(() => limit.clearQueue());
      return { reply: { results }, isHeavy: true };
    },
  };
}

function responseOf(
  answer: GateAnswer,
  inputJson: string,
  withSteps: boolean,
): MessageInitShape<typeof RunGateResponseSchema> {
  if (answer.verdict === 'SKIPPED') {
    return { verdict: Verdict.SKIPPED, run: { outputJson: inputJson } };
  }
  const { run } = answer;
  const steps = withSteps ? run.steps : [];
  return { verdict: Verdict[answer.verdict], run: runMessage({ ...run, input: null, steps }) };
}

function isHeavy(answer: GateAnswer): boolean {
  if (answer.verdict === 'SKIPPED') return false;
  let computeMs = 0;
  for (const { type, durationMs } of answer.run.steps) {
    // A step that is not pure mostly waits, or its time is that of the steps in it.
    if (NODE_TYPES.get(type)?.pure) computeMs += durationMs;
  }
  return computeMs > HEAVY.computeMs || answer.json.length > HEAVY.recordLength;
}
