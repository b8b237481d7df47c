import { everyNode } from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { unknownName, violation } from '@penstock/validation';
import type { Library } from '../library';

/** What an agent node can name. */
export function namesIn({ roles, skills, models, contexts, repos }: Library) {
  return {
    role: roles.map(({ name }) => name),
    skill: skills.map(({ name }) => name),
    model: Object.keys(models ?? {}),
    repo: Object.keys(repos ?? {}),
    context: contexts.map(({ name }) => name),
  };
}

/** The settings of a plan's agent nodes, at any depth, each with its path. */
export function agentNodesIn(plan: Json): { path: string; config: JsonObject }[] {
  return [...everyNode(plan)].flatMap(({ node: { type, config }, at }) =>
    type === 'agent' && isJsonObject(config)
      ? { path: violation([...at, 'config'], '').path, config }
      : [],
  );
}

/** Each name in a plan's agent nodes that the folder does not define, which would fail its run. */
export function unknownNames(library: Library, plan: Json): string[] {
  const known = namesIn(library);
  return agentNodesIn(plan).flatMap(({ path, config }) => {
    const { agent, skills, reach } = config;
    const { role, modelRef, repo } = isJsonObject(agent) ? agent : {};
    const contexts = (Array.isArray(reach) ? reach : [])
      .map((each) => (isJsonObject(each) ? each.context : each))
      .filter((name) => typeof name === 'string' && !name.includes('{{'));
    const unknown = (what: keyof typeof known, names: unknown[]) =>
      names
        .filter((name) => typeof name === 'string' && !known[what].includes(name))
        .map((name) => `${path}: ${unknownName(what, name, known[what])}`);
    return [
      ...unknown('role', [role]),
      ...unknown('model', [modelRef]),
      ...unknown('repo', [repo]),
      ...unknown('skill', [skills].flat()),
      ...unknown('context', contexts),
    ];
  });
}
