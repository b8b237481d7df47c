import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import type { AgentPlatform } from '../hosting';
import type { Model } from '../library';
import type { Reply } from './call';

// A run's cost is its tokens times their prices. If either is unknown, a limit would never be met.

export function requirePrices({ modelRef, prices }: Model): void {
  if (prices) return;
  throw failure(
    BAD_CONFIGURATION,
    `The run has a cost limit, so the model "${modelRef}" needs prices in penstock.yaml. ` +
      'If it is free, give it prices: { input: 0, output: 0 }.',
  );
}

export function requireUsage({ modelRef, prices }: Model, { usage }: Reply): void {
  const isFree = Object.values(prices ?? {}).every((price) => !price);
  if (isFree || usage.inputTokens + usage.outputTokens > 0) return;
  throw failure(
    BAD_CONFIGURATION,
    `The run has a cost limit, and the model "${modelRef}" does not say how many tokens it has used.`,
  );
}

/** Refuses a new call once the run has reached its limit. */
export async function requireBudget(
  platform: AgentPlatform,
  maxCostUsd: number | undefined,
  unbookedUsd = 0,
): Promise<void> {
  if (!maxCostUsd || (await platform.readSpend()) + unbookedUsd < maxCostUsd) return;
  throw failure('agent_cost_limit', `The run has reached its cost limit of $${maxCostUsd}`);
}

/** Books what one step has spent on a model. */
export function bookModelSpend(
  platform: AgentPlatform,
  { modelRef }: Model,
  costUsd: number,
  counts: Record<string, number>,
): Promise<void> {
  const units = Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
  return platform
    .asOneChange()
    .bookSpend({ service: `model:${modelRef}`, costUsd, billing: 'metered', units });
}
