import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { violation, type Location, type Violation } from '@penstock/validation';
import { edgesOf, nestedGraphs, nodesMember, nodesOf, typeOf } from './outline';
import { entriesOf, reachedFrom } from './wiring';

const WITH_UNDO = 'step with an undo';

interface ReachedNode {
  id: string;
  node: JsonObject;
  at: Location;
}

export interface DurableNode {
  id: string;
  type: string;
  at: Location;
}

/** A `call-pipeline` node. */
export interface PipelineCall {
  id: string;
  pipeline: string;
  at: Location;
}

/** What decides whether a graph can run in a gate. Nodes to which no run could come do not count. */
export interface Demands {
  /** One that only a durable run can carry out, if there is any. */
  durableNode: DurableNode | undefined;
  calls: PipelineCall[];
}

export function demandsOf(graph: Json): Demands {
  const reached = reachedNodesIn(graph, []);
  const calls = reached.flatMap(({ id, node: { type, config }, at }) => {
    const pipeline = type === 'call-pipeline' && isJsonObject(config) && config.pipeline;
    return typeof pipeline === 'string' ? { id, pipeline, at } : [];
  });
  return { durableNode: durableAmong(reached)[0], calls };
}

/** Why a definition cannot be a gate's, whatever it calls. */
export function gateViolations(definition: Json): Violation[] {
  return durableAmong(reachedNodesIn(definition, [])).map(({ id, type, at }) =>
    violation(
      [...at, type === WITH_UNDO ? 'undo' : 'type'],
      `This pipeline is a gate, and "${id}" has ${type === WITH_UNDO ? 'an undo' : `the type "${type}"`}, which runs only in durable runs. ` +
        'Move it to a graph that an event starts, or set gate: false if nothing asks this one as a gate.',
    ),
  );
}

function durableAmong(reached: ReachedNode[]): DurableNode[] {
  return reached.flatMap(({ id, node, at }) => {
    const type = typeOf(node);
    // Only code has other handlers than `run`.
    const callsCode =
      type?.type === 'call-pipeline' &&
      isJsonObject(node.config) &&
      (node.config.handler ?? 'run') !== 'run';
    if (type && (type.durableOnly || callsCode)) return { id, type: type.type, at };
    return node.undo === undefined ? [] : { id, type: WITH_UNDO, at };
  });
}

function reachedNodesIn(graph: Json, within: Location): ReachedNode[] {
  const nodes = nodesOf(graph).flatMap(([index, node]) =>
    typeof node.id === 'string' ? { index, node, id: node.id, isStart: node.type === 'start' } : [],
  );
  const edges = edgesOf(graph);
  const reached = reachedFrom(entriesOf(nodes, edges), edges);
  return nodes.flatMap(({ index, node, id }) => {
    if (!reached.has(id)) return [];
    const at = [...within, nodesMember(graph), index];
    const inner = nestedGraphs(node).flatMap((nested) =>
      reachedNodesIn(nested.graph, [...at, 'config', ...nested.at]),
    );
    return [{ id, node, at }, ...inner];
  });
}
