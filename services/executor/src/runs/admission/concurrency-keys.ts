import { keyText, readPath, variableAt } from '@penstock/graph';
import { isJsonObject, printJson, type Json } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { Asker, Catalog } from '../../shared/catalog/catalog';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import type { RunSpec } from '../store/run';

interface Candidate extends Asker, Pick<RunSpec, 'event' | 'parent'> {
  pipeline: CompiledPipeline;
  input: Json;
}

/** The concurrency group in which a run waits for a slot. Runs that lack the value at `keyFrom` share one. */
export async function concurrencyGroupOf(
  catalog: Catalog,
  draft: Candidate,
): Promise<string | null> {
  const { pipeline, input, event, parent } = draft;
  if (!pipeline.concurrency) return null;
  const { keyFrom = '' } = pipeline.concurrency;
  const variables = variableAt(keyFrom) ? (await catalog.environment(draft)).variables : {};
  const data = isJsonObject(input) ? input : {};
  const key = keyFrom && keyText(readPath(keyFrom, data, { event, variables }) ?? '');
  const concurrencyGroup = derivedId(pipeline.id, printJson(key));
  // A child runs in its ancestor's slot. Waiting for another, it could wait for ever.
  return parent?.lanes.includes(concurrencyGroup) ? null : concurrencyGroup;
}
