import { agentNodesIn, type Library, type ScenarioPart } from '@penstock/agents/files';
import { ownMember, parseJson } from '@penstock/json';
import { fault, type Problem } from './documents';
import { DEFAULTS_FILE } from './ownership';
import type { Scenario } from './survey';

interface Speaker {
  role?: unknown;
  modelRef?: unknown;
}

/** Finds each `maxCostUsd` that covers a model with no `prices`, whose cost cannot be counted. */
export function unpricedModels(library: Library, scenarios: Scenario[]): Problem[] {
  const models = library.models ?? {};
  const faultsOf = (file: string, setting: string, names: string[]) =>
    [...new Set(names)]
      .filter((name) => ownMember(models, name) && !models[name]?.prices)
      .map((name) =>
        fault(
          file,
          `${setting}.maxCostUsd cannot limit the model "${name}", which has no prices. Give it ` +
            `prices in ${DEFAULTS_FILE}, or prices: { input: 0, output: 0 } if it is free.`,
        ),
      );

  // This limit covers every turn, and a turn may name any model.
  if (library.agents?.maxCostUsd) return faultsOf(DEFAULTS_FILE, 'agents', Object.keys(models));

  return library.scenarios.flatMap((entry) => {
    if (!('value' in entry) || !entry.value.agent?.maxCostUsd) return [];
    const { file, value } = entry;
    const speakers = speakersOf(value, scenarios.find((each) => each.file === file)?.plan);
    const names = speakers.flatMap((speaker) => modelsOf(library, speaker));
    return faultsOf(file, file === DEFAULTS_FILE ? 'chat' : 'agent', names);
  });
}

/** What code will name is not known until it runs, and its turn is refused then. */
function speakersOf({ agent }: ScenarioPart, plan: string | undefined): Speaker[] {
  if (!plan) return [agent ?? {}];
  return agentNodesIn(parseJson(plan)).map(({ config }) => Object(config.agent));
}

/** Where nothing names a model, it can be any. */
function modelsOf({ roles, agents, models }: Library, { role, modelRef }: Speaker): string[] {
  const entry = roles.find(({ name }) => name === role);
  const ofRole = entry && 'value' in entry ? entry.value.modelRef : undefined;
  const name = modelRef ?? ofRole ?? agents?.modelRef;
  return typeof name === 'string' ? [name] : Object.keys(models ?? {});
}
