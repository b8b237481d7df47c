import type { ContextRef, TurnOptions } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { z } from 'zod';
import type { CodeMembers } from './run-document';

// What the executor and workers agree on about agents. Journals and history hold these shapes.

/** The scopes of the values that hold conversations. A key in `ofRun` starts with its run's id. */
export const CONVERSATIONS = {
  kept: 'penstock:conversations',
  ofRun: 'penstock:run-conversations',
};

/** The run that a turn or a tool call is for. */
export interface AgentCaller {
  runId: string;
  /** Whose grants apply. A graph that is no scenario's plan has none. */
  scenario: string | null;
  definitionHash: string;
}

export interface TurnInput extends TurnOptions {
  /** Its conversation keeps no role or model, and is forgotten after a long rest. */
  isChat?: true;
  /** Set if it has a repository. All the turns of one run, and of its replays, share this branch. */
  branch?: string;
  /** Its caller has a Zod schema, which only that can judge in full. So the caller pushes the change. */
  holdsChange?: true;
  caller: AgentCaller;
}

/** What someone has said to a chat's agent. */
export interface ChatInput {
  text: string;
  /** What that replies to, or nothing. */
  quoted: string;
  speaker: { name: string; permissions: string[] };
  reach: ContextRef[];
  /** Names the conversation. No two entities share one. */
  conversation: string;
  caller: AgentCaller;
}

export interface ToolInput {
  name: string;
  args: JsonObject;
  role?: string | undefined;
  caller: AgentCaller;
}

const count = z.number().min(0);

/** The part of a `model` step's output that is there even if the call has failed. */
export const modelTargetSchema = z.object({
  provider: z.string(),
  model: z.string(),
  role: z.string().optional(),
});

export type ModelTarget = z.output<typeof modelTargetSchema>;

/** The output of a `model` step whose call was answered. */
export const modelCallSchema = modelTargetSchema.extend({
  responseModel: z.string(),
  finishReason: z.string(),
  usage: z.object({
    /** All of them, the cached ones too. */
    inputTokens: count,
    outputTokens: count,
    cacheReadTokens: count,
    cacheWriteTokens: count,
  }),
  costUsd: count,
});

export type ModelCallMetadata = z.output<typeof modelCallSchema>;

export type TokenUsage = ModelCallMetadata['usage'];

/** The kinds of a code run's steps. */
export const CODE_STEP_TYPES = ['run', 'helper', 'model', 'tool'] as const;

export type CodeStepType = (typeof CODE_STEP_TYPES)[number];

/** Such as "$0.0123 · 1,234 tokens". A model call may cost a fraction of a cent. */
export function costInWords({ totalUsd, spend }: NonNullable<CodeMembers['cost']>): string {
  const digits = totalUsd < 1 ? { maximumSignificantDigits: 3, minimumSignificantDigits: 2 } : {};
  const dollars = totalUsd.toLocaleString('en-US', {
    style: 'currency',
    currency: 'USD',
    ...digits,
  });
  const tokens = spend.reduce(
    (sum, { units }) => sum + (units.inputTokens ?? 0) + (units.outputTokens ?? 0),
    0,
  );
  return tokens > 0 ? `${dollars} · ${tokens.toLocaleString('en-US')} tokens` : dollars;
}
