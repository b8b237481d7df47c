import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import {
  DEFAULT_LIMITS,
  findViolations,
  violation,
  warning,
  type Limits,
  type Location,
  type Violation,
} from '@penstock/validation';
import type { NodeType } from '../nodes/node-type';
import { gateViolations } from './gate';
import { edgesOf, listIn, nestedGraphs, nodesMember, nodesOf, typeOf, writesOf } from './outline';
import { graphSchema, stepsSchema } from './schema';
import {
  checkOrder,
  checkWiring,
  entriesOf,
  reachedFrom,
  type CheckResult,
  type NodeOutline,
} from './wiring';

export interface CheckOptions {
  limits?: Limits;
  /** The definition is a gate's, and so must not reach a node for durable runs. */
  gate?: boolean;
}

const EDGES_PER_NODE = 10;

/** Finds every fault of a definition at once. One that has none can be compiled and run. */
export function checkDefinition(
  definition: Json,
  { limits = DEFAULT_LIMITS, gate = false }: CheckOptions = {},
): CheckResult {
  const graphs = [...graphsIn(definition, [])];
  const excess = [
    overLimit(graphs, 'nodes', limits.maxNodes),
    overLimit(graphs, 'edges', limits.maxNodes * EDGES_PER_NODE),
  ].flat();
  if (excess.length > 0) return { violations: excess, warnings: [] };

  return together([
    ...graphs.map(({ graph, at }) => checkGraph(graph, at)),
    { violations: gate ? gateViolations(definition) : [], warnings: [] },
  ]);
}

/** The nodes to which no run could come, at any depth. It reads only the wiring, so it is far cheaper than a check. */
export function unreachableNodes(definition: Json): JsonObject[] {
  return [...graphsIn(definition, [])].flatMap(({ graph }) => {
    if (nodesMember(graph) === 'steps') return [];
    const nodes = nodesOf(graph).flatMap(([, node]) =>
      typeof node.id === 'string' ? { node, id: node.id, isStart: node.type === 'start' } : [],
    );
    const edges = edgesOf(graph);
    const entries = entriesOf(nodes, edges);
    // A graph without a single entry has a fault, which the check reports.
    if (entries.length !== 1) return [];
    const reached = reachedFrom(entries, edges);
    return nodes.filter(({ id }) => !reached.has(id)).map(({ node }) => node);
  });
}

interface LocatedGraph {
  graph: Json;
  at: Location;
}

/** A graph and all that are nested in it. */
function* graphsIn(graph: Json, at: Location): Generator<LocatedGraph> {
  yield { graph, at };
  for (const [index, node] of nodesOf(graph)) {
    for (const nested of nestedGraphs(node)) {
      yield* graphsIn(nested.graph, [...at, nodesMember(graph), index, 'config', ...nested.at]);
    }
  }
}

function overLimit(graphs: LocatedGraph[], member: 'nodes' | 'edges', limit: number): Violation[] {
  const countIn = (graph: Json) =>
    listIn(graph, member === 'nodes' ? nodesMember(graph) : member).length;
  const count = graphs.reduce((sum, { graph }) => sum + countIn(graph), 0);
  if (count <= limit) return [];
  return [violation([member], `There are ${count} ${member}, more than the limit of ${limit}.`)];
}

function checkGraph(graph: Json, at: Location): CheckResult {
  const member = nodesMember(graph);
  const results: CheckResult[] = [{ violations: checkShape(graph, at), warnings: [] }];
  const nodes: NodeOutline[] = [];
  for (const [index, node] of nodesOf(graph)) {
    const { id, onError } = node;
    const { branches, ...result } = checkNode(node, [...at, member, index]);
    results.push(result);
    if (isJsonObject(node.undo)) results.push(checkNode(node.undo, [...at, member, index, 'undo']));
    if (typeof id !== 'string') continue;
    nodes.push({
      index,
      id,
      isStart: node.type === 'start',
      branchesOnError: onError === 'branch',
      branches,
    });
  }
  results.push(member === 'steps' ? checkOrder(nodes, at) : checkWiring(nodes, edgesOf(graph), at));
  return together(results);
}

function together(results: CheckResult[]): CheckResult {
  return {
    violations: results.flatMap((result) => result.violations),
    warnings: results.flatMap((result) => result.warnings),
  };
}

function checkShape(graph: Json, at: Location): Violation[] {
  const { steps, nodes, edges, loop } = isJsonObject(graph) ? graph : {};
  if (steps !== undefined && (nodes ?? edges) !== undefined) {
    return [violation([...at, 'steps'], 'Give either steps, or nodes and edges.')];
  }
  const faults = findViolations(steps === undefined ? graphSchema : stepsSchema, graph, at);
  if (at.length > 0 && loop) {
    faults.push(violation([...at, 'loop'], 'Only the outermost graph has a loop.'));
  }
  return faults;
}

function checkNode(node: JsonObject, at: Location): CheckResult & Pick<NodeOutline, 'branches'> {
  const type = typeOf(node);
  if (!type) return { violations: [], warnings: [], branches: undefined };
  const config = node.config ?? {};
  const violations = findViolations(type.config, config, [...at, 'config']);
  const warnings: string[] = [];
  const soundConfig = violations.length === 0 ? config : undefined;
  if (soundConfig !== undefined) {
    type.review?.(soundConfig, {
      refuse: (message, where = []) =>
        violations.push(violation([...at, 'config', ...where], message)),
      warn: (message, where = []) => warnings.push(warning([...at, 'config', ...where], message)),
      writesOf,
    });
  }
  if (type.mustSucceed && node.onError === 'continue') {
    const message = 'A failure would then count as a yes. Use "abort" or "branch".';
    violations.push(violation([...at, 'onError'], message));
  }
  if (type.continueWarning && node.onError === 'continue') {
    warnings.push(warning([...at, 'onError'], type.continueWarning));
  }
  return { violations, warnings, branches: branchesOf(type, soundConfig) };
}

/** Where the branches depend on the config, they are unknown without a sound one. */
function branchesOf({ branches }: NodeType, soundConfig: Json | undefined): string[] | undefined {
  if (Array.isArray(branches)) return branches;
  return soundConfig === undefined ? undefined : branches(soundConfig);
}
