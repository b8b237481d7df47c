import { useQuery } from '@connectrpc/connect-query';
import {
  PipelineService,
  VariableService,
  type CodeDefinition,
  type Pipeline,
} from '@penstock/api';
import { isJsonObject, parseJson, parseOwnJson, type Json } from '@penstock/json';
import { useOutletContext } from 'react-router';
import { useAll } from '../data/calls';
import { useCan } from '../session/session';

const { listPipelines, getPipelineVersion } = PipelineService.method;

export function usePipelines() {
  const enabled = useCan()(listPipelines);
  return useAll({
    method: listPipelines,
    input: {},
    itemsOf: ({ pipelines }) => pipelines,
    enabled,
  });
}

export function useVariables() {
  const method = VariableService.method.listVariables;
  return useAll({
    method,
    input: {},
    itemsOf: ({ variables }) => variables,
    enabled: useCan()(method),
  });
}

/** Variables as a run or a formula takes them. */
export function valuesByName(variables: readonly { name: string; value: string }[] = []) {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}

/** The pipeline whose page is open. Only that page's tabs can call this. */
export function usePipeline(): Pipeline {
  return useOutletContext();
}

export function useVersion(pipeline: string, version: number) {
  const enabled = useCan()(getPipelineVersion) && version > 0 && pipeline !== '';
  return useQuery(
    getPipelineVersion,
    { pipeline, version },
    { enabled, select: (answer) => answer.version },
  );
}

export function codeOf({ code, definitionJson }: Pipeline): CodeDefinition | undefined {
  return code && parseOwnJson<CodeDefinition>(definitionJson);
}

/** The graph of a version that has one: its definition, or a scenario's plan. */
export function graphIn(definitionJson: string): Json {
  const definition = parseJson(definitionJson);
  const plan = isJsonObject(definition) ? definition.plan : undefined;
  return typeof plan === 'string' ? parseJson(plan) : definition;
}
