import { nestedGraph, objectsIn, unknownName } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import type { Library } from '../library';

/** What an agent node can name. */
export function namesIn({ roles, skills, models, contexts }: Library) {
  return {
    role: roles.map(({ name }) => name),
    skill: skills.map(({ name }) => name),
    model: Object.keys(models ?? {}),
    context: contexts.map(({ name }) => name),
  };
}

/** Each name in a plan's agent nodes that the folder does not define, which would fail its run. */
export function strayNames(library: Library, plan: Json, at = ''): string[] {
  const known = namesIn(library);
  return [...objectsIn(plan, 'nodes')].flatMap(([index, node]) => {
    const path = `${at}nodes[${index}].config`;
    const nested = nestedGraph(node);
    if (nested !== undefined) return strayNames(library, nested, `${path}.definition.`);
    if (node.type !== 'agent' || !isJsonObject(node.config)) return [];

    const { agent, skills, reach } = node.config;
    const { role, modelRef } = isJsonObject(agent) ? agent : {};
    const contexts = (Array.isArray(reach) ? reach : [])
      .map((each) => (isJsonObject(each) ? each.context : each))
      .filter((name) => typeof name === 'string' && !name.includes('{{'));
    const strays = (what: keyof typeof known, names: unknown[]) =>
      names
        .filter((name) => typeof name === 'string' && !known[what].includes(name))
        .map((name) => `${path}: ${unknownName(what, name, known[what])}`);
    return [
      ...strays('role', [role]),
      ...strays('model', [modelRef]),
      ...strays('skill', [skills].flat()),
      ...strays('context', contexts),
    ];
  });
}
