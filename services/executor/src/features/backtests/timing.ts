import { fullNodeId, type RunDocument } from '@penstock/api';
import { everyNode } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';

/** The `for-each` steps of a run that failed. Running out of steps inside one fails it too. */
export function failedLoopsOf({ steps }: RunDocument): string[] {
  return steps
    .filter(({ type, status }) => type === 'for-each' && status === 'FAILED')
    .map(fullNodeId);
}

/** The `for-each` nodes whose elements run side by side, named as a run's steps name them. */
export function concurrentLoopsIn(definition: Json): string[] {
  return [...everyNode(definition)].flatMap(({ fullId, node: { type, config } }) =>
    type === 'for-each' && isJsonObject(config) && (config.concurrency ?? 1) !== 1 ? fullId : [],
  );
}
