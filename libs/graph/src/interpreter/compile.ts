import type { Json } from '@penstock/json';
import { demandsOf, type Demands } from '../definition/gate';
import { writesOf } from '../definition/outline';
import { graphSchema, type NodeDefinition } from '../definition/schema';
import { longForm } from '../definition/short-form';
import { undoIdOf } from '../definition/undo';
import { entriesOf } from '../definition/wiring';
import { mostBytesOfFindings } from '../logic/truth';
import { NODE_TYPES } from '../nodes/catalog';
import type { RunNode } from '../nodes/node-type';
import type { RetryPolicy } from '../runtime/effects';

export interface CompiledNode {
  id: string;
  /** In a nested graph, the ids of the nodes around it come first, joined by "/". */
  fullId: string;
  type: string;
  isStart: boolean;
  onError: 'abort' | 'branch' | 'continue';
  retry: RetryPolicy;
  run: RunNode;
  undo: CompiledNode | undefined;
  /** No less than the size of any output of its steps, if that is known beforehand. */
  mostOutputBytes: number | undefined;
  /** Where each branch leads. The edge with no branch is under `undefined`. */
  next: Map<string | undefined, CompiledNode>;
}

/** A definition as closures. It holds no state, so any number of runs can share it. */
export interface Graph extends Demands {
  entry: CompiledNode;
  /** Every node, those of nested graphs included. */
  nodes: CompiledNode[];
  /** No node of it has an effect, or waits. */
  isPure: boolean;
  hasUndo: boolean;
}

const DEFAULT_RETRY: RetryPolicy = { maxAttempts: 5, initialMs: 1000, maxMs: 60_000 };

/** Compiles a definition that `checkDefinition` has accepted, in this release or an earlier one. */
export function compileGraph(definition: Json): Graph {
  return compileWithin('', longForm(definition));
}

function compileWithin(prefix: string, definition: Json): Graph {
  const parsed = graphSchema.parse(definition);
  const edges = parsed.edges ?? [];
  const nested: Graph[] = [];
  const nodes = parsed.nodes.map((node) => compileNode(node, prefix + node.id, nested));

  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const { from, to, branch } of edges) {
    byId.get(from)?.next.set(branch ?? undefined, checked(byId.get(to)));
  }
  return {
    entry: checked(entriesOf(nodes, edges)[0]),
    nodes: [...nodes, ...nested.flatMap((graph) => graph.nodes)],
    isPure: parsed.nodes.every(({ type }) => NODE_TYPES.get(type)?.pure),
    hasUndo: nodes.some(({ undo }) => undo) || nested.some(({ hasUndo }) => hasUndo),
    ...demandsOf(definition),
  };
}

function compileNode(node: NodeDefinition, fullId: string, nested: Graph[]): CompiledNode {
  const { id, type, config, onError = 'abort' } = node;
  const nodeType = checked(NODE_TYPES.get(type));
  const compileNested = (definition: Json) => {
    const graph = compileWithin(`${fullId}/`, definition);
    nested.push(graph);
    return graph;
  };
  const run = nodeType.compile(config ?? {}, { id, compileNested, writesOf });
  const retry = node.retry ? retryPolicyOf(node.retry) : DEFAULT_RETRY;
  const mostOutputBytes = nodeType.recordsOnlyFindings && mostBytesOfFindings(config ?? {});
  const isStart = type === 'start';
  const undoId = undoIdOf(fullId);
  const undo =
    node.undo && compileNode({ retry: node.retry, ...node.undo, id: undoId }, undoId, nested);
  return { id, fullId, type, isStart, onError, retry, run, undo, mostOutputBytes, next: new Map() };
}

function retryPolicyOf(given: Partial<RetryPolicy>): RetryPolicy {
  const { maxAttempts = DEFAULT_RETRY.maxAttempts, initialMs = DEFAULT_RETRY.initialMs } = given;
  return { maxAttempts, initialMs, maxMs: given.maxMs ?? Math.max(initialMs, DEFAULT_RETRY.maxMs) };
}

function checked<T>(value: T | undefined): T {
  if (value === undefined) throw new TypeError('A definition was compiled without being checked');
  return value;
}
