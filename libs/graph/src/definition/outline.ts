import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import type { Location } from '@penstock/validation';
import { NODE_TYPES } from '../nodes/catalog';
import type { NestedGraph, NodeType, Write } from '../nodes/node-type';
import type { EdgeOutline } from './wiring';

// These read a definition that may be faulty. They pass over what the schema reports.

export function typeOf({ type }: JsonObject): NodeType | undefined {
  return typeof type === 'string' ? NODE_TYPES.get(type) : undefined;
}

/** The graphs in a node's config. */
export function nestedGraphs(node: JsonObject): NestedGraph[] {
  return (isJsonObject(node.config) && typeOf(node)?.nestedGraphs?.(node.config)) || [];
}

/** A node with each of its nested graphs changed. */
export function mapNestedGraphs(
  node: JsonObject,
  change: (graph: Json, index: number) => Json,
): JsonObject {
  return nestedGraphs(node).reduce(
    (changed, { graph, at }, index) => ({
      ...changed,
      config: withValueAt(changed.config, at, change(graph, index)),
    }),
    node,
  );
}

function withValueAt(within: Json | undefined, [first, ...rest]: Location, value: Json): Json {
  if (first === undefined) return value;
  if (Array.isArray(within)) {
    return within.with(Number(first), withValueAt(within[Number(first)], rest, value));
  }
  const object = isJsonObject(within) ? within : {};
  return { ...object, [first]: withValueAt(object[String(first)], rest, value) };
}

/** The member that lists a graph's nodes. It is `steps` in the short form. */
export function nodesMember(graph: Json): 'nodes' | 'steps' {
  return isJsonObject(graph) && graph.steps !== undefined && graph.nodes === undefined
    ? 'steps'
    : 'nodes';
}

/** A graph's own nodes, with their indexes. */
export function nodesOf(graph: Json): [number, JsonObject][] {
  return objectsIn(graph, nodesMember(graph));
}

export interface LocatedNode {
  node: JsonObject;
  /** The ids of the nodes around it come first, joined by "/". */
  fullId: string;
  /** The same with the names of the branches, in which two nodes can have one full id. */
  uniqueId: string;
  at: Location;
}

/** Every node, those of nested graphs too. */
export function* everyNode(
  graph: Json,
  outer: Omit<LocatedNode, 'node'> = { fullId: '', uniqueId: '', at: [] },
): Generator<LocatedNode> {
  for (const [index, node] of nodesOf(graph)) {
    const id = typeof node.id === 'string' ? node.id : '';
    const [fullId, uniqueId] = [outer.fullId + id, outer.uniqueId + id];
    const at = [...outer.at, nodesMember(graph), index];
    yield { node, fullId, uniqueId, at };
    for (const { graph: inner, at: within, name } of nestedGraphs(node)) {
      const branch = name === undefined ? '' : `${name}/`;
      yield* everyNode(inner, {
        fullId: `${fullId}/`,
        uniqueId: `${uniqueId}/${branch}`,
        at: [...at, 'config', ...within],
      });
    }
  }
}

/** A graph with each of its nodes changed, at any depth. The nested ones are changed first. */
export function mapNodes(graph: Json, change: (node: JsonObject) => JsonObject): Json {
  const member = nodesMember(graph);
  if (!isJsonObject(graph) || !Array.isArray(graph[member])) return graph;
  const changed = (node: JsonObject) =>
    change(mapNestedGraphs(node, (inner) => mapNodes(inner, change)));
  return {
    ...graph,
    [member]: graph[member].map((node) => (isJsonObject(node) ? changed(node) : node)),
  };
}

export function writesOf(graph: Json): Write[] {
  return nodesOf(graph).flatMap(([, node]) => typeOf(node)?.writes(node.config, writesOf) ?? []);
}

export function listIn(graph: Json, member: string): Json[] {
  const list = isJsonObject(graph) ? graph[member] : undefined;
  return Array.isArray(list) ? list : [];
}

/** The elements that are objects, with their indexes. */
export function objectsIn(graph: Json, member: string): [number, JsonObject][] {
  return listIn(graph, member).flatMap((element, index): [number, JsonObject][] =>
    isJsonObject(element) ? [[index, element]] : [],
  );
}

export function edgesOf(graph: Json): EdgeOutline[] {
  const edges =
    nodesMember(graph) === 'steps' ? [...edgesInOrder(graph).entries()] : objectsIn(graph, 'edges');
  return edges.flatMap(([index, { from, to, branch }]) =>
    typeof from === 'string' && typeof to === 'string'
      ? { index, from, to, branch: typeof branch === 'string' ? branch : undefined }
      : [],
  );
}

/** The edges that lead from each node to the next in the list. */
export function edgesInOrder(graph: Json): JsonObject[] {
  const ids = nodesOf(graph).flatMap(([, { id }]) => (typeof id === 'string' ? id : []));
  return ids.slice(1).map((to, index) => ({ from: ids[index] ?? '', to }));
}
