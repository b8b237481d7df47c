import type { ModelTarget, TurnInput } from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import { ownMember } from '@penstock/json';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import { unknownName } from '@penstock/validation';
import { contextTexts } from '../contexts/texts';
import type { AgentPlatform } from '../hosting';
import { limitsOf, modelOf, required, type Library } from '../library';
import type { ToolOffer } from '../models/call';
import { requirePrices } from '../models/cost-limit';
import { targetOf } from '../models/target';
import { judgeFor } from '../output/judge';
import { sendable } from '../output/sendable';
import { isRepoTool, repoToolOffers } from '../repos/tools';
import type { RepoSettings } from '../settings';
import { isWithin } from '../tools/grants';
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
  /** Set if it works on a checkout. */
  repo?: { name: string; settings: RepoSettings } | undefined;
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

  const limits = limitsOf(library, input.caller.scenario);
  if (limits.maxCostUsd) requirePrices(model);
  const skills = (input.skills ?? role?.skills ?? []).map(
    (name) => `# Skill: ${name}\n\n${required(library.skills, 'skill', name).instructions}`,
  );
  const contexts = await contextTexts(library, platform, input);
  const repo = isDry ? undefined : repoOf(library, input.agent?.repo);
  const capabilities = input.auth?.capabilities;
  const ofRepo = repo
    ? repoToolOffers(repo.settings).filter((tool) => isWithin(capabilities, tool))
    : [];
  const granted = await toolbox.offers(input.caller.scenario, capabilities);
  const tools = [...granted.filter(({ name }) => !(repo && isRepoTool(name))), ...ofRepo];

  return {
    conversation: { role: roleName, modelRef: chosen, turns: kept.turns },
    modelRef,
    target: { ...targetOf(model), role: roleName },
    system: [
      role?.instructions,
      ...skills,
      ...contexts,
      repo && repoInstruction(repo.settings, input),
      outputInstruction(input),
    ]
      .filter(Boolean)
      .join('\n\n'),
    tools: input.interactive && !isDry ? [...tools, ASK_PERSON] : tools,
    surface: role?.surface ?? undefined,
    repo,
    maxSteps: input.maxSteps ?? limits.maxSteps ?? DEFAULT_STEPS,
    maxAttempts,
    maxCostUsd: limits.maxCostUsd,
    corrections: input.outputCorrections ?? library.outputCorrections ?? DEFAULT_CORRECTIONS,
  };
}

function repoOf({ repos }: Library, name: string | undefined): Briefing['repo'] {
  if (name === undefined) return undefined;
  const settings = ownMember(repos ?? {}, name);
  if (settings) return { name, settings };
  throw failure(BAD_CONFIGURATION, unknownName('repo', name, Object.keys(repos ?? {})));
}

function repoInstruction({ repository }: RepoSettings, { outputSchema }: TurnInput): string {
  return [
    `You work on a checkout of the repository ${repository}, with the tools whose names start with "repo_".`,
    'When you give your final answer, your changes are committed and offered in a pull request.',
    ...(outputSchema
      ? []
      : ["That answer is the pull request's description, and its first line is the title."]),
  ].join(' ');
}

/** Many local servers hold a model to a schema without showing it the descriptions. */
function outputInstruction({ outputSchema }: TurnInput): string | undefined {
  if (!outputSchema) return undefined;
  // A schema that cannot judge is refused before anything is paid for.
  judgeFor(outputSchema);
  const schema = JSON.stringify(sendable(outputSchema).schema);
  return `Your final answer is one JSON object and nothing else. It fits this JSON Schema:\n${schema}`;
}
