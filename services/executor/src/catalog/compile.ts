import { timestampMs } from '@bufbuild/protobuf/wkt';
import { concurrencyDocument, type ConcurrencyDocument, type Pipeline } from '@penstock/api';
import { compileGraph, variablesIn, type Graph } from '@penstock/graph';
import { parseJson } from '@penstock/json';

/** Roughly how much larger a graph's closures are than its JSON. */
const COMPILED_GROWTH = 8;

export interface CompiledPipeline {
  id: string;
  key: string;
  trigger: string;
  version: number;
  enabled: boolean;
  concurrency: ConcurrencyDocument | null;
  createdAt: number;
  updatedAt: number;
  graph: Graph;
  variableNames: string[];
  /** An estimate of the memory that it takes. */
  bytes: number;
}

export function compile(pipeline: Pipeline): CompiledPipeline {
  const { id, key, trigger, version, enabled, createdAt, updatedAt, definitionJson } = pipeline;
  const definition = parseJson(definitionJson);
  return {
    id,
    key,
    trigger,
    version,
    enabled,
    concurrency: concurrencyDocument(pipeline.concurrency),
    createdAt: createdAt ? timestampMs(createdAt) : 0,
    updatedAt: updatedAt ? timestampMs(updatedAt) : 0,
    graph: compileGraph(definition),
    variableNames: variablesIn(definition),
    bytes: COMPILED_GROWTH * definitionJson.length,
  };
}
