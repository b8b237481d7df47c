import { isJsonObject, printJson, type Json, type JsonObject } from '@penstock/json';
import { edgesOf, mapNestedGraphs, nodesOf } from './outline';

/**
 * Whether two checked definitions differ in no more than order, labels, layout and spelt-out
 * defaults.
 */
export function sameMeaning(left: Json, right: Json): boolean {
  return printJson(canonicalDefinition(left)) === printJson(canonicalDefinition(right));
}

/** One form for all the ways to write the same checked definition. */
export function canonicalDefinition(definition: Json): JsonObject {
  const nodes = nodesOf(definition).map(([, node]) => canonicalNode(node));
  const edges = edgesOf(definition).map(({ from, to, branch }): Json =>
    branch ? { from, branch, to } : { from, to },
  );
  const loop = isJsonObject(definition) && definition.loop;
  return {
    nodes: inOrder(nodes),
    edges: inOrder(edges),
    ...(loop && { loop: sortedThroughout(loop) }),
  };
}

function canonicalNode(node: JsonObject): Json {
  const canonical = mapNestedGraphs(node, canonicalDefinition);
  const {
    id = null,
    name: _label,
    position: _layout,
    importedFrom: _file,
    onError = 'abort',
    config,
    ...rest
  } = canonical;
  const settings = isJsonObject(config) ? config : {};
  if (onError !== 'abort') rest.onError = onError;
  if (Object.keys(settings).length > 0) rest.config = settings;
  return { id, ...withSortedMembers(rest) };
}

function withSortedMembers(object: JsonObject): JsonObject {
  const members = Object.entries(object).toSorted(([left], [right]) => (left < right ? -1 : 1));
  return Object.fromEntries(members.map(([name, value]) => [name, sortedThroughout(value)]));
}

function sortedThroughout(value: Json): Json {
  if (Array.isArray(value)) return value.map(sortedThroughout);
  return isJsonObject(value) ? withSortedMembers(value) : value;
}

function inOrder(values: Json[]): Json[] {
  return values
    .map((value) => ({ value, text: printJson(value) }))
    .toSorted((left, right) => (left.text < right.text ? -1 : 1))
    .map(({ value }) => value);
}
