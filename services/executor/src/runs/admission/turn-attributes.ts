import type { Attributes } from '@opentelemetry/api';
import { AGENT_PIPELINE, modelCallSchema, type PlacedStep } from '@penstock/api';
import type { RunSpec } from '../store/run';

// OpenTelemetry's conventions for generative AI. No prompt, answer or argument goes into a span.

export function turnAttributes(pipelineKey: string, code: RunSpec['code']): Attributes {
  const isTurn = pipelineKey === AGENT_PIPELINE && code && code.handler !== 'tool';
  return isTurn
    ? { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.id': code.key ?? '' }
    : {};
}

export function genAiAttributes({ type, nodeId, output }: PlacedStep): Attributes {
  if (type === 'tool') {
    const name = nodeId.replace(/^tool /, '');
    return { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name };
  }
  if (type !== 'model') return {};
  const { data: call } = modelCallSchema.safeParse(output);
  if (!call) return { 'gen_ai.operation.name': 'chat' };
  return {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': call.provider,
    'gen_ai.request.model': call.model,
    'gen_ai.response.model': call.responseModel,
    'gen_ai.response.finish_reasons': [call.finishReason],
    'gen_ai.usage.input_tokens': call.usage.inputTokens,
    'gen_ai.usage.output_tokens': call.usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': call.usage.cacheReadTokens,
    'gen_ai.usage.cache_creation.input_tokens': call.usage.cacheWriteTokens,
    'penstock.cost.usd': call.costUsd,
  };
}
