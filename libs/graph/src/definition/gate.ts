import type { Json } from '@penstock/json';
import { violation, type Location, type Violation } from '@penstock/validation';
import { edgesOf, nestedGraph, objectsIn, typeOf } from './outline';
import { entriesOf, reachedFrom } from './wiring';

export interface DurableNode {
  id: string;
  type: string;
  at: Location;
}

/** The nodes that only a durable run can carry out, and to which some run could come. */
export function durableNodesIn(graph: Json, at: Location = []): DurableNode[] {
  const nodes = objectsIn(graph, 'nodes').flatMap(([index, node]) =>
    typeof node.id === 'string' ? { index, node, id: node.id, isStart: node.type === 'start' } : [],
  );
  const edges = edgesOf(graph);
  const reached = reachedFrom(entriesOf(nodes, edges), edges);
  return nodes.flatMap(({ index, node, id }) => {
    if (!reached.has(id)) return [];
    const type = typeOf(node);
    if (type?.durableOnly) return { id, type: type.type, at: [...at, 'nodes', index] };
    return durableNodesIn(nestedGraph(node) ?? null, [
      ...at,
      'nodes',
      index,
      'config',
      'definition',
    ]);
  });
}

/** Why a definition cannot be a gate's. */
export function gateViolations(definition: Json): Violation[] {
  return durableNodesIn(definition).map(({ id, type, at }) =>
    violation(
      [...at, 'type'],
      `This pipeline is a gate, and "${id}" has the type "${type}", which runs only in durable runs. ` +
        'Move it to a graph that an event starts, or set gate: false if nothing asks this one as a gate.',
    ),
  );
}
