import { fullNodeId, type RunDocument } from '@penstock/api';
import { nestedGraph, objectsIn } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';

/** The `for-each` steps of a run that failed. Running out of steps inside one fails it too. */
export function failedLoopsOf({ steps }: RunDocument): string[] {
  return steps
    .filter(({ type, status }) => type === 'for-each' && status === 'FAILED')
    .map(fullNodeId);
}

/** The `for-each` nodes whose elements run side by side, named as a run's steps name them. */
export function concurrentLoopsIn(definition: Json, prefix = ''): string[] {
  return objectsIn(definition, 'nodes').flatMap(([, node]) => {
    const { id, config } = node;
    const inner = nestedGraph(node);
    if (inner === undefined || typeof id !== 'string' || !isJsonObject(config)) return [];
    const own = (config.concurrency ?? 1) === 1 ? [] : [prefix + id];
    return [...own, ...concurrentLoopsIn(inner, `${prefix}${id}/`)];
  });
}
