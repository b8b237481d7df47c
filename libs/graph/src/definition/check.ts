import { isJsonObject, type Json } from '@penstock/json';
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
import { edgesOf, listIn, nestedGraph, objectsIn, typeOf } from './outline';
import { graphSchema } from './schema';
import { checkWiring, type CheckResult, type NodeOutline } from './wiring';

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

  const results = graphs.map(({ graph, at }) => checkGraph(graph, at));
  return {
    violations: [
      ...results.flatMap((result) => result.violations),
      ...(gate ? gateViolations(definition) : []),
    ],
    warnings: results.flatMap((result) => result.warnings),
  };
}

interface LocatedGraph {
  graph: Json;
  at: Location;
}

/** A graph and all that are nested in it. */
function* graphsIn(graph: Json, at: Location): Generator<LocatedGraph> {
  yield { graph, at };
  for (const [index, node] of objectsIn(graph, 'nodes')) {
    const nested = nestedGraph(node);
    if (nested !== undefined) {
      yield* graphsIn(nested, [...at, 'nodes', index, 'config', 'definition']);
    }
  }
}

function overLimit(graphs: LocatedGraph[], member: 'nodes' | 'edges', limit: number): Violation[] {
  const count = graphs.reduce((sum, { graph }) => sum + listIn(graph, member).length, 0);
  if (count <= limit) return [];
  return [violation([member], `There are ${count} ${member}, more than the limit of ${limit}.`)];
}

function checkGraph(graph: Json, at: Location): CheckResult {
  const shapeFaults = [findViolations(graphSchema, graph, at)];
  if (at.length > 0 && isJsonObject(graph) && graph.loop) {
    shapeFaults.push([violation([...at, 'loop'], 'Only the outermost graph has a loop.')]);
  }

  const warnings: string[] = [];
  const nodes: NodeOutline[] = [];
  for (const [index, node] of objectsIn(graph, 'nodes')) {
    const { id, onError, config } = node;
    const type = typeOf(node);
    const configAt = [...at, 'nodes', index, 'config'];
    const configFaults = type ? findViolations(type.config, config ?? {}, configAt) : [];
    shapeFaults.push(configFaults);
    if (type?.mustSucceed && onError === 'continue') {
      const message = 'A failure would then count as a yes. Use "abort" or "branch".';
      shapeFaults.push([violation([...at, 'nodes', index, 'onError'], message)]);
    }
    if (type?.continueWarning && onError === 'continue') {
      warnings.push(warning([...at, 'nodes', index, 'onError'], type.continueWarning));
    }
    if (typeof id !== 'string') continue;
    nodes.push({
      index,
      id,
      isStart: node.type === 'start',
      branchesOnError: onError === 'branch',
      branches: type && branchesOf(type, configFaults.length === 0 ? (config ?? {}) : undefined),
    });
  }

  const wiring = checkWiring(nodes, edgesOf(graph), at);
  return {
    violations: [...shapeFaults.flat(), ...wiring.violations],
    warnings: [...warnings, ...wiring.warnings],
  };
}

/** Where the branches depend on the config, they are unknown without a sound one. */
function branchesOf({ branches }: NodeType, soundConfig: Json | undefined): string[] | undefined {
  if (Array.isArray(branches)) return branches;
  return soundConfig === undefined ? undefined : branches(soundConfig);
}
