import { timestampMs } from '@bufbuild/protobuf/wkt';
import {
  concurrencyDocument,
  type CodeDefinition,
  type CodeStanding,
  type ConcurrencyDocument,
  type IndexDocument,
  type Pipeline,
} from '@penstock/api';
import { compileFormCheck, type InputCheck } from '@penstock/api/input-check';
import { compileGraph, fromFirstEdition, variablesReadBy, type Graph } from '@penstock/graph';
import { parseJson, type Json } from '@penstock/json';
import type { Candidate } from './canary';

/** Roughly how much larger a graph's closures are than its JSON. */
export const COMPILED_GROWTH = 8;

interface Common {
  id: string;
  key: string;
  trigger: string;
  version: number;
  enabled: boolean;
  held: boolean;
  concurrency: ConcurrencyDocument | null;
  /** Unset if it indexes nothing. */
  index: IndexDocument | undefined;
  createdAt: number;
  updatedAt: number;
  /** The edition of the graph language in which this version was saved. Unset if found by trigger. */
  edition?: number;
  /** An estimate of the memory that it takes. */
  bytes: number;
}

export interface CompiledGraph extends Common {
  code?: undefined;
  definition: Json;
  definitionJson: string;
  graph: Graph;
  /** The same, for a run that keeps edition 1 of the graph language. */
  firstEditionGraph(): Graph;
  variableNames: string[];
  candidate: Candidate<CompiledGraph> | undefined;
  /** Set if it is a scenario's plan. */
  scenario?: CompiledCode;
}

export interface CompiledCode extends Common {
  code: CodeDefinition;
  standing: CodeStanding;
  inputCheck(handler: string): InputCheck | undefined;
}

export type CompiledPipeline = CompiledGraph | CompiledCode;

export function compile(pipeline: Pipeline): CompiledPipeline {
  if (!pipeline.code) return compileAsGraph(pipeline);
  const scenario = compileAsCode(pipeline, pipeline.code);
  const { plan } = scenario.code;
  return plan ? { ...compileAsGraph({ ...pipeline, definitionJson: plan }), scenario } : scenario;
}

/** A pipeline as its worker has it, if it comes from a features folder. */
export function scenarioOf(pipeline: CompiledPipeline): CompiledCode | undefined {
  return pipeline.code ? pipeline : pipeline.scenario;
}

function compileAsCode(pipeline: Pipeline, standing: CodeStanding): CompiledCode {
  const code: CodeDefinition = JSON.parse(pipeline.definitionJson);
  const checks = new Map<string, InputCheck>();
  const inputCheck = (handler: string) => {
    const schema = code.handlers.find(({ name }) => name === handler)?.inputSchema;
    if (schema && !checks.has(handler)) checks.set(handler, compileFormCheck(schema));
    return checks.get(handler);
  };
  return { ...commonOf(pipeline), code, standing, inputCheck };
}

export function compileAsGraph(pipeline: Pipeline): CompiledGraph {
  const definition = parseJson(pipeline.definitionJson);
  const variableNames = variablesReadBy(definition);
  let firstEdition: Graph | undefined;
  return {
    ...commonOf(pipeline),
    definition,
    definitionJson: pipeline.definitionJson,
    graph: compileGraph(definition),
    firstEditionGraph: () => (firstEdition ??= compileGraph(fromFirstEdition(definition))),
    variableNames,
    candidate: candidateOf(pipeline),
  };
}

function candidateOf(pipeline: Pipeline): CompiledGraph['candidate'] {
  if (pipeline.candidate?.baseVersion !== pipeline.version) return undefined;
  const { number, activePercent: percent, definitionJson } = pipeline.candidate;
  const canary = definitionJson
    ? compileAsGraph({ ...pipeline, definitionJson, version: -number })
    : undefined;
  return { number, percent, canary };
}

function commonOf(pipeline: Pipeline): Common {
  const { id, key, trigger, version, enabled, createdAt, updatedAt, definitionJson } = pipeline;
  return {
    id,
    key,
    trigger,
    version,
    enabled,
    held: pipeline.held,
    concurrency: concurrencyDocument(pipeline.concurrency),
    index: Object.keys(pipeline.index).length > 0 ? pipeline.index : undefined,
    createdAt: createdAt ? timestampMs(createdAt) : 0,
    updatedAt: updatedAt ? timestampMs(updatedAt) : 0,
    bytes:
      COMPILED_GROWTH * (definitionJson.length + (pipeline.candidate?.definitionJson.length ?? 0)),
  };
}
