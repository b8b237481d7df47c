import type { ModelTarget, TurnInput } from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import { contextTexts } from '../contexts/texts';
import type { AgentPlatform } from '../hosting';
import { modelOf, optional, required, type Library } from '../library';
import type { ToolOffer } from '../models/call';
import { requirePrices } from '../models/cost-limit';
import { targetOf } from '../models/target';
import { judgeFor } from '../output/judge';
import { sendable } from '../output/sendable';
import type { Toolbox } from '../tools/toolbox';
import { ASK_PERSON } from './asking';
import { readConversation, type Conversation } from './conversation';

const DEFAULT_STEPS = 20;
const DEFAULT_CORRECTIONS = 1;

/**
 * All that a turn takes from the files, fixed by its first journal entry. So an edit of a role or a
 * skill changes the next turn, and breaks none that is under way.
 */
export interface Briefing {
  conversation: Conversation;
  modelRef: string;
  /** The journals of release 0.1.0 lack it. */
  target?: ModelTarget;
  system: string;
  tools: ToolOffer[];
  /** Where its role speaks. */
  surface: SurfaceDocument | undefined;
  maxSteps: number;
  maxAttempts: number;
  maxCostUsd: number | undefined;
  corrections: number;
}

export async function brief(
  { library, toolbox }: { library: Library; toolbox: Toolbox },
  platform: AgentPlatform,
  input: TurnInput,
  isDry: boolean,
): Promise<Briefing> {
  const kept = await readConversation(platform, input);
  const { role: roleName = kept.role, modelRef: named } = input.agent ?? {};
  const role = roleName ? required(library.roles, 'role', roleName) : undefined;
  const chosen = named ?? (roleName === kept.role ? kept.modelRef : undefined);
  const model = modelOf(library, chosen ?? role?.modelRef);
  const { modelRef, maxAttempts } = model;

  const limits = {
    ...library.agents,
    ...optional(library.scenarios, input.caller.scenario)?.agent,
  };
  if (limits.maxCostUsd) requirePrices(model);
  const skills = (input.skills ?? role?.skills ?? []).map(
    (name) => `# Skill: ${name}\n\n${required(library.skills, 'skill', name).instructions}`,
  );
  const contexts = await contextTexts(library, platform, input);
  const tools = await toolbox.offers(input.caller.scenario, input.auth?.capabilities);

  return {
    conversation: { role: roleName, modelRef: chosen, turns: kept.turns },
    modelRef,
    target: targetOf(model),
    system: [role?.instructions, ...skills, ...contexts, outputInstruction(input)]
      .filter(Boolean)
      .join('\n\n'),
    tools: input.interactive && !isDry ? [...tools, ASK_PERSON] : tools,
    surface: role?.surface ?? undefined,
    maxSteps: input.maxSteps ?? limits.maxSteps ?? DEFAULT_STEPS,
    maxAttempts,
    maxCostUsd: limits.maxCostUsd,
    corrections: input.outputCorrections ?? library.outputCorrections ?? DEFAULT_CORRECTIONS,
  };
}

/** Many local servers hold a model to a schema without showing it the descriptions. */
function outputInstruction({ outputSchema }: TurnInput): string | undefined {
  if (!outputSchema) return undefined;
  // A schema that cannot judge is refused before anything is paid for.
  judgeFor(outputSchema);
  const schema = JSON.stringify(sendable(outputSchema).schema);
  return `Your final answer is one JSON object and nothing else. It fits this JSON Schema:\n${schema}`;
}
