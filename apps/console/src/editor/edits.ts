import { definitionJsonSchema, mapNestedGraphs } from '@penstock/graph';
import { isJsonObject, parseOwnJson, type Json, type JsonObject } from '@penstock/json';
import { blankOf, listOf, objectOf, textOf, withMember, type Schema } from '../forms/schema';
import type { Selection } from '../graph/elements';
import { automaticLayout, NODE_GAP, placesOf, RANK_HEIGHT, sizeOf } from '../graph/layout';
import {
  branchesOf,
  branchOf,
  modelOf,
  nodeAt,
  positionOf,
  type Definition,
  type Nesting,
  type Point,
} from '../graph/model';
import { graphWithFreeIds, idsIn, nodeWithFreeIds } from './ids';

// Each edit gives a new graph, and leaves all that it is not about exactly as it was written.
// One that adds nodes to a nested graph takes the `whole` definition too, to give them unused ids.

export const DEFINITION_SCHEMA = parseOwnJson<Schema>(JSON.stringify(definitionJsonSchema()));

export const NEW_GRAPH = { nodes: [{ id: 'start', type: 'start' }], edges: [] };

/** The settings that a new node starts with, besides its schema's defaults. */
const STARTERS = new Map<string, JsonObject>([
  ['transform', { set: [{}] }],
  ['http-request', { method: 'GET' }],
  ['notify', { parseMode: 'plain' }],
  ['wait', { durationMs: 60_000 }],
  ['for-each', { as: 'item', definition: NEW_GRAPH }],
  ['parallel', { branches: ['first', 'second'].map((name) => ({ name, definition: NEW_GRAPH })) }],
  [
    'decision-table',
    { inputs: [{ type: 'text', from: '' }], outputs: [{ type: 'number' }], rows: [{}] },
  ],
  ['quota', { max: 5, window: '1h' }],
]);

const nodesOf = (graph: Definition) => listOf(objectOf(graph).nodes);
const edgesOf = (graph: Definition) => listOf(objectOf(graph).edges);
const withNodes = (graph: Definition, nodes: Json[]): JsonObject => ({ ...objectOf(graph), nodes });

function withEdges(graph: Definition, edges: Json[]): JsonObject {
  const isUntouched = edges.length === 0 && edgesOf(graph).length === 0;
  return isUntouched ? objectOf(graph) : { ...objectOf(graph), edges };
}

export function schemaOf(type: Json | undefined): Schema | undefined {
  return DEFINITION_SCHEMA.$defs?.[`${textOf(type)}-node`];
}

/** Makes an edit to a nested graph. */
export function editAt(
  graph: Definition,
  [way, ...deeper]: Nesting,
  edit: (graph: Definition) => Definition,
): Definition {
  if (!way) return edit(graph);
  const [index, which] = way;
  const node = mapNestedGraphs(nodeAt(graph, index), (inner, place) =>
    place === which ? (editAt(inner, deeper, edit) ?? null) : inner,
  );
  return withNodes(graph, nodesOf(graph).with(index, node));
}

export function move(graph: Definition, moved: Map<number, Point>): JsonObject {
  // The others stay where they were drawn.
  const places = new Map([...placesOf(modelOf(graph)), ...moved]);
  const nodes = nodesOf(graph).map((node, index) => {
    const place = places.get(index);
    if (!isJsonObject(node) || !place || (positionOf(node) && !moved.has(index))) return node;
    return { ...node, position: { x: Math.round(place.x), y: Math.round(place.y) } };
  });
  return withNodes(graph, nodes);
}

export function tidy(graph: Definition): JsonObject {
  return move(graph, automaticLayout(modelOf(graph)));
}

const idsOf = (graph: Definition) => new Set(nodesOf(graph).map((node) => objectOf(node).id));

/** The new node is the last. It lies below the node `under`, or else below them all. */
export function addNode(
  graph: Definition,
  type: string,
  under?: number,
  whole = graph,
): JsonObject {
  const model = modelOf(graph);
  const places = placesOf(model);
  const boxes = model.nodes.map((each) => ({
    ...each,
    ...sizeOf(each),
    ...(places.get(each.index) ?? { x: 0, y: 0 }),
  }));
  const lowest = boxes.toSorted((left, right) => right.y - left.y || left.x - right.x)[0];
  const above = boxes.find(({ index }) => index === under) ?? lowest;
  const position = { x: above?.x ?? 0, y: above ? above.y + RANK_HEIGHT : 0 };
  for (const box of boxes.toSorted((left, right) => left.x - right.x)) {
    const overlaps =
      Math.abs(box.y - position.y) < box.height && Math.abs(box.x - position.x) < box.width;
    if (overlaps) position.x = box.x + box.width + NODE_GAP;
  }

  const blank = blankOf(schemaOf(type)?.properties?.config ?? {}, DEFINITION_SCHEMA);
  const config = { ...objectOf(blank), ...STARTERS.get(type) };
  const node = nodeWithFreeIds(
    { id: type, type, ...(type !== 'start' && { config }), position },
    idsIn(whole),
  );
  return withNodes(graph, [...nodesOf(move(graph, new Map())), node]);
}

/** Replaces a port's edge with one that leads to the node `to`. Without `to`, the edge is only removed. */
export function connect(
  graph: Definition,
  from: number,
  port: number,
  to: number | undefined,
): JsonObject {
  const { nodes, edges } = modelOf(graph);
  const source = nodes.find(({ index }) => index === from);
  const old = edges.find((edge) => edge.from === source && edge.port === port);
  const branch = source?.ports[port]?.branch;
  const added =
    to === undefined
      ? []
      : [
          withMember(
            { from: source?.id ?? '', to: textOf(nodeAt(graph, to).id) },
            'branch',
            branch,
          ),
        ];
  return withEdges(graph, edgesOf(graph).toSpliced(old?.index ?? Infinity, 1, ...added));
}

/** Puts a new node, which is the last, between the two ends of an edge. */
export function insertOnEdge(
  graph: Definition,
  edgeIndex: number,
  type: string,
  whole = graph,
): JsonObject {
  const model = modelOf(graph);
  const edge = model.edges.find(({ index }) => index === edgeIndex);
  const places = placesOf(model);
  const end = edge && places.get(edge.to.index);
  if (!edge || !end) return objectOf(graph);

  const index = nodesOf(graph).length;
  const lowered = [...places]
    .filter(([, { y }]) => y >= end.y)
    .map(([each, { x, y }]) => [each, { x, y: y + RANK_HEIGHT }] as const);
  const added = move(addNode(graph, type, undefined, whole), new Map([...lowered, [index, end]]));
  const rerouted = { ...objectOf(edgesOf(graph)[edgeIndex]), to: textOf(nodeAt(added, index).id) };
  const entered = withEdges(added, edgesOf(added).with(edgeIndex, rerouted));
  return branchesOf(nodeAt(added, index)).length > 0
    ? connect(entered, index, 0, edge.to.index)
    : entered;
}

/** The edges that led to a removed step go on to where it led, if that is one place. */
export function remove(graph: Definition, { nodes, edges }: Selection): JsonObject {
  const kept = withNodes(
    graph,
    nodesOf(graph).filter((_, index) => !nodes.includes(index)),
  );
  const [before, after] = [idsOf(graph), idsOf(kept)];
  const isGone = (id: Json | undefined) => before.has(id) && !after.has(id);
  const all = edgesOf(graph).map(objectOf);
  const successorOf = (id: Json | undefined): Json | undefined => {
    const reached = new Set([id]);
    for (const each of reached) {
      if (isGone(each)) for (const { from, to } of all) if (from === each) reached.add(to);
    }
    const [only, another] = [...reached].filter((each) => !isGone(each));
    return another === undefined ? only : undefined;
  };
  const left = all.flatMap((edge, index): Json[] => {
    if (isGone(edge.from)) return [];
    if (!isGone(edge.to)) return edges.includes(index) ? [] : [edge];
    const to = successorOf(edge.to);
    return to === undefined || to === edge.from ? [] : [{ ...edge, to }];
  });
  return withEdges(kept, left);
}

/** Its edges follow a new id or a renamed branch, and go with a branch that is removed. */
export function replaceNode(graph: Definition, index: number, next: JsonObject): JsonObject {
  const old = nodeAt(graph, index);
  const [before, after] = [branchesOf(old), branchesOf(next)];
  const changed = after.flatMap((branch, place) => (branch === before[place] ? [] : [place]));
  const [place = -1] = before.length === after.length && changed.length === 1 ? changed : [];
  const isOnce = (branches: string[]) =>
    branches.filter((each) => each === branches[place]).length === 1;

  const edges = edgesOf(graph).flatMap((written): Json[] => {
    let edge = objectOf(written);
    if (edge.from !== old.id && edge.to !== old.id) return [written];
    if (edge.to === old.id) edge = { ...edge, to: next.id ?? '' };
    if (edge.from !== old.id) return [edge];
    edge = { ...edge, from: next.id ?? '' };
    const branch = branchOf(edge);
    if (branch === undefined) return [edge];
    // While a name that is being typed is also another's, its edge waits under the name before.
    const isItsOwn = isOnce(before) ? branch === before[place] : !before.includes(branch);
    if (place >= 0 && isItsOwn && isOnce(after)) return [{ ...edge, branch: after[place] ?? '' }];
    return after.length < before.length && before.includes(branch) && !after.includes(branch)
      ? []
      : [edge];
  });
  return withEdges(withNodes(graph, nodesOf(graph).with(index, next)), edges);
}

/** Some nodes, with the edges between them, as a graph. */
export function excerpt(graph: Definition, indexes: readonly number[]): JsonObject {
  const pinned = move(graph, new Map());
  const nodes = indexes.map((index) => nodeAt(pinned, index));
  const ids = idsOf({ nodes });
  return {
    nodes,
    edges: edgesOf(graph).filter(
      (edge) => ids.has(objectOf(edge).from) && ids.has(objectOf(edge).to),
    ),
  };
}

/** Adds another graph's nodes, under free ids, to the right of all that are there. */
export function paste(graph: Definition, copied: Json, whole = graph): JsonObject {
  const [here, there] = [modelOf(graph), modelOf(copied)];
  const [places, theirPlaces] = [placesOf(here), placesOf(there)];
  const rightEnd = Math.max(
    0,
    ...here.nodes.map((each) => (places.get(each.index)?.x ?? 0) + sizeOf(each).width),
  );
  const shift = rightEnd + NODE_GAP - Math.min(...[...theirPlaces.values()].map(({ x }) => x));

  const names = new Set<Json | undefined>(here.nodes.flatMap(({ node }) => node.name ?? []));
  const placed = there.nodes.map(({ index, node }) => {
    const { x, y } = theirPlaces.get(index) ?? { x: 0, y: 0 };
    return {
      ...node,
      ...(names.has(node.name) && { name: freeName(textOf(node.name), names) }),
      position: { x: x + shift, y },
    };
  });
  const { nodes, edges } = graphWithFreeIds(withNodes(copied, placed), idsIn(whole));
  return withEdges(withNodes(graph, [...nodesOf(move(graph, new Map())), ...nodes]), [
    ...edgesOf(graph),
    ...edges,
  ]);
}

function freeName(name: string, taken: Set<Json | undefined>): string {
  const stem = name.replace(/ \(copy(?: \d+)?\)$/, '');
  let free = `${stem} (copy)`;
  for (let number = 2; taken.has(free); number++) free = `${stem} (copy ${number})`;
  taken.add(free);
  return free;
}
