import { APPROVE, nestedGraphs, NODE_TYPES, objectsIn } from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { listOf, objectOf, textOf } from '../forms/schema';

/** A definition as it is being written. Nothing here trusts it to be sound. */
export type Definition = Json | undefined;

/** What leads from a definition to a graph nested in it: each node on the way, and which of its graphs. */
export type Nesting = readonly (readonly [node: number, graph: number])[];

export interface Point {
  x: number;
  y: number;
}

/** Where edges leave a node. The one with no `branch` is for the edge that has none. */
export interface Port {
  branch: string | undefined;
  /** An edge names it, and the node cannot answer so. */
  isUnknown?: boolean;
}

export interface NodeModel {
  index: number;
  id: string;
  node: JsonObject;
  ports: Port[];
}

export interface EdgeModel {
  index: number;
  from: NodeModel;
  /** An index into the ports of `from`. */
  port: number;
  to: NodeModel;
  branch: string | undefined;
}

export interface GraphModel {
  nodes: NodeModel[];
  edges: EdgeModel[];
}

export const branchOf = ({ branch }: JsonObject) =>
  typeof branch === 'string' ? branch : undefined;

export function branchesOf({ type, config = {}, onError }: JsonObject): string[] {
  const own = NODE_TYPES.get(textOf(type))?.draftBranches(config) ?? [];
  return onError === 'branch' ? [...own, 'error'] : own;
}

export function portName({ branch }: Port): string {
  return branch === '' ? 'unnamed' : (branch ?? 'otherwise');
}

export function titleOf(node: JsonObject): string {
  return textOf(node.name) || textOf(node.id);
}

export function positionOf({ position }: JsonObject): Point | undefined {
  const { x, y } = objectOf(position);
  return typeof x === 'number' && typeof y === 'number' ? { x, y } : undefined;
}

export function modelOf(graph: Definition): GraphModel {
  const nodes = objectsIn(graph ?? null, 'nodes').map(([index, node]): NodeModel => {
    const ports = branchesOf(node).map((branch) => ({ branch }));
    return { index, id: textOf(node.id), node, ports };
  });
  const byId = new Map(nodes.toReversed().map((each) => [each.id, each]));
  const written = objectsIn(graph ?? null, 'edges');
  const named = new Set(written.map(([, { from, branch }]) => JSON.stringify([from, branch])));

  const edges = written.flatMap(([index, edge]) => {
    const [from, to] = [byId.get(textOf(edge.from)), byId.get(textOf(edge.to))];
    if (!from || !to) return [];
    const branch = branchOf(edge);
    // Where only one answer takes the edge with no branch, that edge is drawn from its port.
    const sole = from.node.type === 'approval' ? APPROVE : 'success';
    const portFor = (name: string | undefined) =>
      from.ports.findIndex((each) => each.branch === name);
    const standsFor = branch === undefined && !named.has(JSON.stringify([from.id, sole]));
    let port = standsFor && portFor(sole) >= 0 ? portFor(sole) : portFor(branch);
    if (port === -1) port = from.ports.push({ branch, isUnknown: branch !== undefined }) - 1;
    return { index, from, port, to, branch };
  });
  return { nodes, edges };
}

export function nodeAt(graph: Definition, index: number): JsonObject {
  return objectOf(listOf(objectOf(graph).nodes)[index]);
}

/** The graph at a nesting, and the nodes around it. It stops where there is no graph to go into. */
export function descend(definition: Definition, nesting: Nesting) {
  const around: JsonObject[] = [];
  const at: PropertyKey[] = [];
  let graph = definition;
  for (const [index, which] of nesting) {
    const node = nodeAt(graph, index);
    const inner = nestedGraphs(node)[which];
    if (!isJsonObject(inner?.graph)) break;
    around.push(node);
    at.push('nodes', index, 'config', ...inner.at);
    graph = inner.graph;
  }
  return {
    graph,
    around,
    /** Where the graph lies in the definition. */
    at: at.map((key) => (typeof key === 'number' ? key : String(key))),
    nesting: nesting.slice(0, around.length),
    /** What history and metrics put before the ids of its nodes. */
    prefix: around.map(({ id }) => `${textOf(id)}/`).join(''),
  };
}
