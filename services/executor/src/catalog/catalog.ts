import {
  topics,
  type Pipeline,
  type ResolveEnvironmentResponse,
  type ResolveSecretResponse,
} from '@penstock/api';
import { compileGraph, type Graph } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import type { Directory, DirectoryCache, MemberCall } from '@penstock/service-kit';

const MIB = 1024 * 1024;
/** Roughly how much larger a graph's closures are than its JSON. */
const COMPILED_GROWTH = 8;

export interface CompiledPipeline {
  id: string;
  key: string;
  trigger: string;
  version: number;
  graph: Graph;
}

/** What an organization's graphs can refer to. */
export type Environment = ResolveEnvironmentResponse;

/** What a run needs from the registry, held in memory so that a gate touches no database. */
export class Catalog {
  private readonly pipelines: DirectoryCache<{ pipeline?: CompiledPipeline; bytes: number }>;
  private readonly environments: DirectoryCache<Environment>;
  private readonly secrets: DirectoryCache<ResolveSecretResponse>;

  constructor(directory: Directory) {
    this.pipelines = directory.cache(256 * MIB, ({ bytes }) => bytes);
    this.environments = directory.cache(
      64 * MIB,
      (environment) =>
        JSON.stringify(environment.variables).length + 512 * environment.connections.length,
    );
    this.secrets = directory.cache(16 * MIB, ({ value = '' }) => value.length);
  }

  /** The graph that a trigger runs, if it has one. */
  async pipelineOn({ caller, trace }: MemberCall, trigger: string) {
    const { organizationId } = caller;
    const topic = topics.trigger(organizationId, trigger);
    const cached = await this.pipelines.get(topic, trace, async (registry, options) => {
      const { pipeline } = await registry.resolveTrigger({ organizationId, trigger }, options);
      if (!pipeline) return { bytes: 0 };
      return {
        pipeline: compile(pipeline),
        bytes: COMPILED_GROWTH * pipeline.definitionJson.length,
      };
    });
    return cached.pipeline;
  }

  environment({ caller: { organizationId }, trace }: MemberCall): Promise<Environment> {
    return this.environments.get(topics.environment(organizationId), trace, (registry, options) =>
      registry.resolveEnvironment({ organizationId }, options),
    );
  }

  secret({ caller: { organizationId }, trace }: MemberCall, name: string) {
    return this.secrets.get(topics.secret(organizationId, name), trace, (registry, options) =>
      registry.resolveSecret({ organizationId, name }, options),
    );
  }
}

export function compile({ id, key, trigger, version, definitionJson }: Pipeline): CompiledPipeline {
  return { id, key, trigger, version, graph: compileGraph(parseJson(definitionJson)) };
}
