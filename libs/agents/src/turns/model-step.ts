import { categoryOf, failure, isFailure } from '@penstock/sdk/delegation';
import type { ModelMessage } from 'ai';
import type { AgentPlatform, AgentSteps } from '../hosting';
import { modelOf, type Library } from '../library';
import type { Reply } from '../models/call';
import { bookModelSpend, requireBudget, requirePrices, requireUsage } from '../models/cost-limit';
import type { ModelLimiter } from '../models/limiter';
import { textOf, toolCallsOf } from '../models/reply';
import { judgeFor, type Verdict } from '../output/judge';
import { sendable, type Schema } from '../output/sendable';
import type { Briefing } from './briefing';

export interface ModelCall {
  briefing: Briefing;
  messages: ModelMessage[];
  outputSchema: Schema | undefined;
}

interface ModelStepDependencies {
  library: Library;
  limiter: ModelLimiter;
}

/** With the verdict in the journal, a replay goes the same way whatever a later judge would say. */
export type JudgedReply = Reply & { verdict?: Verdict };

/** One model call as one step, with its retries, its slot and its spend. */
export async function modelStep(
  parts: ModelStepDependencies,
  steps: AgentSteps,
  call: ModelCall,
): Promise<JudgedReply> {
  const { modelRef, target, maxAttempts: maxRetryAttempts } = call.briefing;
  try {
    return await steps.take(
      { name: `model ${modelRef}`, type: 'model', maxRetryAttempts, outputOfFailure: target },
      (platform) => attempt(parts, platform, call),
    );
  } catch (error) {
    if (!isFailure(error) || categoryOf(error)) throw error;
    // Of a step whose attempts are used up, Restate keeps only the last message.
    const [, how] =
      /The model ".*?" (answered 429|answered|gave no answer)/.exec(error.message) ?? [];
    if (!how) throw error;
    throw failure(
      how.endsWith('429') ? 'provider_rate_limit' : 'provider_unavailable',
      error.message,
    );
  }
}

async function attempt(
  { library, limiter }: ModelStepDependencies,
  platform: AgentPlatform,
  call: ModelCall,
) {
  const { briefing, messages, outputSchema } = call;
  const { modelRef, system, tools, maxCostUsd } = briefing;
  const model = modelOf(library, modelRef);
  // A deploy may have taken the prices away since the turn began.
  if (maxCostUsd) requirePrices(model);
  // Most workers never call a model, and the AI SDK is large.
  const { callModel } = await import('../models/call');

  const reply = await limiter.run(platform, model, async () => {
    await requireBudget(platform, maxCostUsd);
    const question = { system, messages, tools, output: outputSchema && sendable(outputSchema) };
    const made = await callModel(model, question, platform.signal);
    await bookModelSpend(platform, model, made.costUsd, { calls: 1, ...made.usage });
    if (maxCostUsd) requireUsage(model, made);
    return { ...made, role: briefing.conversation.role };
  });
  const isFinal = outputSchema && toolCallsOf(reply).length === 0;
  return isFinal ? { ...reply, verdict: judgeFor(outputSchema)(textOf(reply)) } : reply;
}
