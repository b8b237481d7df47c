import { everyNode, mapNestedGraphs, objectsIn } from '@penstock/graph';
import type { Json, JsonObject } from '@penstock/json';
import { objectOf, textOf } from '../forms/schema';
import type { Definition } from '../graph/model';

// An id that the editor gives is unique in the whole definition, its nested graphs included.

export function idsIn(definition: Definition): Set<string> {
  return new Set([...everyNode(definition ?? null)].map(({ node }) => textOf(node.id)));
}

/** The wanted id, or else the same with the first number that is free. It is then taken. */
function takeId(wanted: string, taken: Set<string>): string {
  const stem = wanted.replace(/-\d+$/, '');
  let id = wanted;
  for (let number = 2; taken.has(id); number++) id = `${stem}-${number}`;
  taken.add(id);
  return id;
}

/** A node under a free id. The nodes inside it get free ids too. */
export function nodeWithFreeIds(node: JsonObject, taken: Set<string>): JsonObject {
  const renamed = { ...node, id: takeId(textOf(node.id), taken) };
  return mapNestedGraphs(renamed, (graph) => ({
    ...objectOf(graph),
    ...graphWithFreeIds(graph, taken),
  }));
}

/** A graph's nodes under free ids, and the edges that join them. */
export function graphWithFreeIds(graph: Json, taken: Set<string>) {
  const ids = new Map<Json | undefined, Json | undefined>();
  const nodes = objectsIn(graph, 'nodes').map(([, node]) => {
    const renamed = nodeWithFreeIds(node, taken);
    ids.set(node.id, renamed.id);
    return renamed;
  });
  const edges = objectsIn(graph, 'edges').flatMap(([, edge]) => {
    const [from, to] = [ids.get(edge.from), ids.get(edge.to)];
    return from === undefined || to === undefined ? [] : [{ ...edge, from, to }];
  });
  return { nodes, edges };
}
