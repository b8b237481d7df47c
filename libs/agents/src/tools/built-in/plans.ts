import { parsePlain, printJson } from '@penstock/json';
import { z } from 'zod';
import { limitsOf, type Model } from '../../library';
import {
  bookModelSpend,
  requireBudget,
  requirePrices,
  requireUsage,
} from '../../models/cost-limit';
import type { PlanOrder } from '../../planning/draft';
import type { Use } from '../tool';
import { builtIn } from './built-in';

export const SCENARIO_PLAN = builtIn({
  name: 'scenario_plan',
  description:
    "Has a model draft a scenario's plan from its description, and gives that graph. It saves nothing.",
  permission: 'pipeline:write',
  effect: 'reads',
  input: z.object({
    scenarioId: z.string().min(1),
    modelRef: z.string().min(1).optional().describe("Leave it out for the scenario's model."),
    attempts: z.int().min(1).max(10).default(5).describe('How many drafts may be made.'),
  }),
  async run({ scenarioId, modelRef, attempts }, reach) {
    let faults: string[] = [];
    const onRefused = (latest: string[]) => void (faults = latest);
    const { plan, warnings, costUsd } = await reach.draftPlan({
      scenarioId,
      modelRef,
      attempts,
      onRefused,
    });
    if (plan === undefined) {
      throw new Error(`No draft passed the checks. The last: ${faults.join(' ')}`);
    }
    return {
      file: `${scenarioId}.plan.yaml`,
      plan: parsePlain(printJson(plan)),
      warnings,
      costUsd,
    };
  },
});

/** Drafts a plan at a run's expense. A step can book only once, so that is done at the end. */
export async function draftWithinLimits(
  order: PlanOrder,
  { context, platform, library, limiter }: Use,
) {
  const { maxCostUsd } = limitsOf(library, context.auth.scenarioId);
  const spent = { costUsd: 0, calls: 0, inputTokens: 0, outputTokens: 0 };
  let used: Model | undefined;
  const meter: PlanOrder['meter'] = async (model, call) => {
    if (maxCostUsd) requirePrices(model);
    await requireBudget(platform, maxCostUsd, spent.costUsd);
    const reply = await limiter.run(platform, model, call);
    used = model;
    spent.calls++;
    spent.costUsd += reply.costUsd;
    spent.inputTokens += reply.usage.inputTokens;
    spent.outputTokens += reply.usage.outputTokens;
    if (maxCostUsd) requireUsage(model, reply);
    return reply;
  };
  // Most workers never call a model, and the AI SDK is large.
  const { draftPlan } = await import('../../planning/draft');
  try {
    return await draftPlan(library, { ...order, meter, signal: context.signal });
  } finally {
    const { costUsd, ...counts } = spent;
    if (used) await bookModelSpend(platform, used, costUsd, counts);
  }
}
