import type { Json } from '@penstock/json';
import { graphSchema, type NodeDefinition } from '../definition/schema';
import { entriesOf } from '../definition/wiring';
import { NODE_TYPES } from '../nodes/catalog';
import type { RunNode } from '../nodes/node-type';

export interface CompiledNode {
  id: string;
  type: string;
  isStart: boolean;
  onError: 'abort' | 'branch' | 'continue';
  run: RunNode;
  /** Where each branch leads. The edge with no branch is under `undefined`. */
  next: Map<string | undefined, CompiledNode>;
}

/** A definition as closures. It holds no state, so any number of runs can share it. */
export interface Graph {
  entry: CompiledNode;
  /** Every node, those of nested graphs included. */
  nodes: CompiledNode[];
}

/** Compiles a definition that `checkDefinition` has accepted. */
export function compileGraph(definition: Json): Graph {
  const parsed = graphSchema.parse(definition);
  const edges = parsed.edges ?? [];
  const nested: Graph[] = [];
  const nodes = parsed.nodes.map((node) => compileNode(node, nested));

  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const { from, to, branch } of edges) {
    byId.get(from)?.next.set(branch ?? undefined, checked(byId.get(to)));
  }
  return {
    entry: checked(entriesOf(nodes, edges)[0]),
    nodes: [...nodes, ...nested.flatMap((graph) => graph.nodes)],
  };
}

function compileNode(node: NodeDefinition, nested: Graph[]): CompiledNode {
  const { id, type, config, onError = 'abort' } = node;
  const run = checked(NODE_TYPES.get(type)).compile(config ?? {}, (definition) => {
    const graph = compileGraph(definition);
    nested.push(graph);
    return graph;
  });
  return { id, type, isStart: type === 'start', onError, run, next: new Map() };
}

function checked<T>(value: T | undefined): T {
  if (value === undefined) throw new TypeError('A definition was compiled without being checked');
  return value;
}
