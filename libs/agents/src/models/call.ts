import type { ModelCallMetadata, TokenUsage } from '@penstock/api';
import {
  jsonSchema,
  streamText,
  wrapLanguageModel,
  type AssistantContent,
  type LanguageModelUsage,
  type ModelMessage,
} from 'ai';
import type { Model } from '../library';
import type { Schema, Sendable } from '../output/sendable';
import { asFault } from './faults';
import { apiKeyOf, loadModel, optionsOf, PROVIDERS, type ProviderModel } from './providers';
import { targetOf } from './target';

// Its warnings would go to the console, past the worker's log.
globalThis.AI_SDK_LOG_WARNINGS = false;

export interface ToolOffer {
  name: string;
  description: string;
  inputSchema: Schema;
}

export interface Question {
  system: string;
  messages: ModelMessage[];
  tools?: ToolOffer[];
  output?: Sendable | undefined;
}

/** Journals and history hold this shape. */
export interface Reply extends ModelCallMetadata {
  content: Exclude<AssistantContent, string>;
  /** The ids of the tool calls whose arguments were no JSON object. */
  garbled: string[];
}

/** Makes one attempt. What may pass is a `RetryableError`, and all else a `TerminalError`. */
export async function callModel(
  model: Model,
  question: Question,
  signal: AbortSignal,
): Promise<Reply> {
  const apiKey = apiKeyOf(model);
  const result = await ask(await loadModel(model, apiKey), model, question, signal).catch(
    (error: unknown) => {
      throw asFault(model, error, apiKey);
    },
  );

  const said = result.response.messages.find((message) => message.role === 'assistant')?.content;
  const usage = usageOf(result.usage);
  return {
    ...targetOf(model),
    responseModel: result.response.modelId,
    finishReason: result.finishReason,
    usage,
    costUsd: costOf(model, usage),
    content: typeof said === 'string' ? [{ type: 'text', text: said }] : (said ?? []),
    garbled: result.toolCalls.flatMap(({ toolCallId, input }) =>
      typeof input === 'object' && input !== null ? [] : toolCallId,
    ),
  };
}

/** The answer is streamed, since proxies and providers end a request that is silent for long. */
async function ask(loaded: ProviderModel, model: Model, question: Question, signal: AbortSignal) {
  const { system, messages, tools = [], output } = question;
  // OpenAI would otherwise make every argument a required one.
  const leniency = model.provider === 'openai' && { strict: false };
  const offers = tools.map(({ name, description, inputSchema }) => [
    name,
    { description, inputSchema: jsonSchema(inputSchema), ...leniency },
  ]);
  const canBeHeld =
    model.structuredOutput &&
    (tools.length === 0 || PROVIDERS[model.provider].takesSchemaWithTools);

  const stream = streamText({
    model: canBeHeld ? heldTo(output, loaded) : loaded,
    system: system || undefined,
    messages,
    tools: offers.length > 0 ? Object.fromEntries(offers) : undefined,
    maxOutputTokens: model.maxOutputTokens,
    providerOptions: optionsOf(model, output?.isStrict),
    maxRetries: 0,
    timeout: model.timeoutSeconds * 1000,
    abortSignal: signal,
    // It would go to the console.
    onError() {},
  });
  for await (const part of stream.fullStream) {
    if (part.type === 'error') throw part.error;
    if (part.type === 'abort') throw new Error(part.reason);
  }

  const result = (await stream.steps).at(-1);
  const { finishReason, rawFinishReason } = result ?? {};
  // Half an answer must not pass for a whole one.
  if (!result || finishReason === 'error' || (finishReason === 'other' && !rawFinishReason)) {
    throw new Error(rawFinishReason ?? 'The answer broke off');
  }
  return result;
}

/** The SDK's own structured output throws on a wrong answer, with which its cost would be lost. */
function heldTo(output: Sendable | undefined, model: ProviderModel) {
  if (!output?.isEnforceable) return model;
  const responseFormat = { type: 'json', name: 'output', schema: output.schema } as const;
  return wrapLanguageModel({
    model,
    middleware: {
      specificationVersion: 'v3',
      transformParams: async ({ params }) => ({ ...params, responseFormat }),
    },
  });
}

function usageOf({ inputTokens, outputTokens, inputTokenDetails }: LanguageModelUsage): TokenUsage {
  return {
    inputTokens: inputTokens ?? 0,
    outputTokens: outputTokens ?? 0,
    cacheReadTokens: inputTokenDetails.cacheReadTokens ?? 0,
    cacheWriteTokens: inputTokenDetails.cacheWriteTokens ?? 0,
  };
}

function costOf({ prices }: Model, usage: TokenUsage): number {
  if (!prices) return 0;
  const { input, output, cacheRead = input, cacheWrite = input } = prices;
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  const cached = cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite;
  return Number(((fresh * input + cached + outputTokens * output) / 1e6).toPrecision(12));
}
