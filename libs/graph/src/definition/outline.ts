import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { NODE_TYPES } from '../nodes/catalog';
import type { NodeType } from '../nodes/node-type';
import type { EdgeOutline } from './wiring';

// These read a definition that may be faulty. They pass over what the schema reports.

export function typeOf({ type }: JsonObject): NodeType | undefined {
  return typeof type === 'string' ? NODE_TYPES.get(type) : undefined;
}

export function nestedGraph(node: JsonObject): Json | undefined {
  return typeOf(node)?.nestsGraph && isJsonObject(node.config) ? node.config.definition : undefined;
}

export function listIn(graph: Json, member: string): Json[] {
  const list = isJsonObject(graph) ? graph[member] : undefined;
  return Array.isArray(list) ? list : [];
}

/** The elements that are objects, with their indexes. */
export function objectsIn(graph: Json, member: string): [number, JsonObject][] {
  return listIn(graph, member).flatMap((element, index): [number, JsonObject][] =>
    isJsonObject(element) ? [[index, element]] : [],
  );
}

export function edgesOf(graph: Json): EdgeOutline[] {
  return objectsIn(graph, 'edges').flatMap(([index, { from, to, branch }]) =>
    typeof from === 'string' && typeof to === 'string'
      ? { index, from, to, branch: typeof branch === 'string' ? branch : undefined }
      : [],
  );
}
