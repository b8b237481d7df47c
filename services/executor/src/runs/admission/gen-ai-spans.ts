// OpenTelemetry's conventions for generative AI. No prompt, answer or argument goes into a span.
import { SpanKind, type Attributes } from '@opentelemetry/api';
import * as names from '@opentelemetry/semantic-conventions/incubating';
import { AGENT_PIPELINE, modelCallSchema, modelTargetSchema, type PlacedStep } from '@penstock/api';
import type { SpanTemplate } from '@penstock/service-kit';
import type { RunSpec } from '../store/run';

export function turnAttributes(pipelineKey: string, code: RunSpec['code']): Attributes {
  if (pipelineKey !== AGENT_PIPELINE || !code || code.handler === 'tool') return {};
  return {
    [names.ATTR_GEN_AI_OPERATION_NAME]: 'invoke_agent',
    [names.ATTR_GEN_AI_AGENT_ID]: code.key ?? '',
  };
}

/** The span of a call to a model or a tool, made from what any step's would be. */
export function genAiSpan(usual: SpanTemplate, { type, nodeId, output }: PlacedStep): SpanTemplate {
  const made = (operation: string, target: string, kind: SpanKind, more: Attributes) => ({
    name: `${operation} ${target}`,
    kind,
    attributes: { ...usual.attributes, [names.ATTR_GEN_AI_OPERATION_NAME]: operation, ...more },
    status: usual.status,
  });
  if (type === 'tool') {
    const name = nodeId.replace(/^tool /, '');
    return made('execute_tool', name, SpanKind.INTERNAL, { [names.ATTR_GEN_AI_TOOL_NAME]: name });
  }
  const target = type === 'model' && modelTargetSchema.safeParse(output).data;
  if (!target) return usual;
  return made('chat', target.model, SpanKind.CLIENT, {
    [names.ATTR_GEN_AI_PROVIDER_NAME]: target.provider,
    [names.ATTR_GEN_AI_REQUEST_MODEL]: target.model,
    ...answerAttributes(output),
  });
}

function answerAttributes(output: unknown): Attributes {
  const { data: call } = modelCallSchema.safeParse(output);
  if (!call) return {};
  return {
    [names.ATTR_GEN_AI_RESPONSE_MODEL]: call.responseModel,
    [names.ATTR_GEN_AI_RESPONSE_FINISH_REASONS]: [call.finishReason],
    [names.ATTR_GEN_AI_USAGE_INPUT_TOKENS]: call.usage.inputTokens,
    [names.ATTR_GEN_AI_USAGE_OUTPUT_TOKENS]: call.usage.outputTokens,
    [names.ATTR_GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS]: call.usage.cacheReadTokens,
    [names.ATTR_GEN_AI_USAGE_CACHE_CREATION_INPUT_TOKENS]: call.usage.cacheWriteTokens,
    'penstock.cost.usd': call.costUsd,
  };
}
