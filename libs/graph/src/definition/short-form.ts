import { isJsonObject, printJson, type Json, type JsonObject } from '@penstock/json';
import { edgesInOrder, listIn, mapNestedGraphs, nodesMember } from './outline';

// A graph with `steps` in the place of `nodes` and `edges` runs them in order.

/** A definition as it is stored: with `nodes` and `edges`, at every depth. */
export function longForm(graph: Json): Json {
  if (!isJsonObject(graph)) return graph;
  const member = nodesMember(graph);
  if (!Array.isArray(graph[member])) return graph;
  const nodes = nodesIn(graph, longForm);
  if (member === 'nodes') return { ...graph, nodes };
  const { steps: _, ...rest } = graph;
  return { nodes, edges: edgesInOrder(graph), ...rest };
}

/** A stored definition with `steps` wherever that says the same, unless `prefersLong` objects. */
export function shortForm(graph: Json, prefersLong = (_nodes: Json[]) => false): Json {
  if (!isJsonObject(graph) || !Array.isArray(graph.nodes)) return graph;
  const { nodes, edges: _, ...rest } = graph;
  const shortened = nodesIn(graph, (inner) => shortForm(inner, prefersLong));
  const textsOf = (edges: Json[]) =>
    edges.map((edge) =>
      printJson(
        isJsonObject(edge) ? [edge.from ?? null, edge.to ?? null, edge.branch ?? null] : edge,
      ),
    );
  const fits =
    textsOf(listIn(graph, 'edges')).toSorted().join() ===
    textsOf(edgesInOrder(graph)).toSorted().join();
  const startsLate = nodes.some(
    (node, index) => index > 0 && isJsonObject(node) && node.type === 'start',
  );
  return fits && !startsLate && !prefersLong(nodes)
    ? { steps: shortened, ...rest }
    : { ...graph, nodes: shortened };
}

function nodesIn(graph: JsonObject, changeNested: (graph: Json) => Json): Json[] {
  return listIn(graph, nodesMember(graph)).map((node) =>
    isJsonObject(node) ? mapNestedGraphs(node, (inner) => changeNested(inner)) : node,
  );
}
