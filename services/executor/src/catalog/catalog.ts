import { Code } from '@connectrpc/connect';
import {
  ApiError,
  failedPrecondition,
  isNotFound,
  notFound,
  topics,
  type ResolveEnvironmentResponse,
  type ResolveSecretResponse,
} from '@penstock/api';
import type { Directory, DirectoryCache, MemberCall, Trace } from '@penstock/service-kit';
import { compile, type CompiledPipeline } from './compile';

const MIB = 1024 * 1024;

/** On whose behalf something is looked up. */
export interface Asker {
  organizationId: string;
  trace?: Trace | undefined;
}

export function askerOf({ caller, trace }: MemberCall): Asker & { trace: Trace } {
  return { organizationId: caller.organizationId, trace };
}

/** Whether an error says that what was named is not there, or cannot run. */
export function isRefusal(error: unknown): error is ApiError {
  return isNotFound(error) || (error instanceof ApiError && error.code === Code.FailedPrecondition);
}

/** What an organization's graphs can refer to. */
export type Environment = ResolveEnvironmentResponse;

/** What a run needs from the registry, held in memory so that a gate touches no database. */
export class Catalog {
  private readonly pipelines: DirectoryCache<CompiledPipeline | undefined>;
  private readonly environments: DirectoryCache<Environment>;
  private readonly secrets: DirectoryCache<ResolveSecretResponse>;

  constructor(directory: Directory) {
    this.pipelines = directory.cache(256 * MIB, (pipeline) => pipeline?.bytes ?? 0);
    this.environments = directory.cache(
      64 * MIB,
      ({ variables, eventAliases, connections }) =>
        JSON.stringify([variables, eventAliases]).length + 512 * connections.length,
    );
    this.secrets = directory.cache(16 * MIB, ({ value = '' }) => value.length);
  }

  /** The graph that a trigger runs, if it has one. */
  pipelineOn({ organizationId, trace }: Asker, trigger: string) {
    const topic = topics.trigger(organizationId, trigger);
    return this.pipelines.get(topic, trace, async (registry, options) => {
      const { pipeline } = await registry.resolveTrigger({ organizationId, trigger }, options);
      return pipeline && compile(pipeline);
    });
  }

  /** A pipeline as it is now, by id or key. */
  pipelineNamed(asker: Asker, name: string) {
    return this.resolve(asker, topics.pipeline(asker.organizationId, name), name, 0);
  }

  /** The same, refused unless a run of it can start. */
  async runnable(asker: Asker, name: string): Promise<CompiledPipeline> {
    const pipeline = await this.pipelineNamed(asker, name);
    if (!pipeline) throw notFound('pipeline', name);
    if (!pipeline.enabled) throw failedPrecondition(`The pipeline "${pipeline.key}" is disabled.`);
    return pipeline;
  }

  /** The version that a run started with. It is gone only if the pipeline has been deleted. */
  async versionOf(asker: Asker, pipelineId: string, version: number) {
    const current = await this.pipelineNamed(asker, pipelineId);
    if (!current || current.version === version) return current;
    // A version never changes, so the registry announces no topic for it.
    return this.resolve(asker, `version/${pipelineId}/${version}`, pipelineId, version);
  }

  environment({ organizationId, trace }: Asker): Promise<Environment> {
    return this.environments.get(topics.environment(organizationId), trace, (registry, options) =>
      registry.resolveEnvironment({ organizationId }, options),
    );
  }

  secret({ organizationId, trace }: Asker, name: string) {
    return this.secrets.get(topics.secret(organizationId, name), trace, (registry, options) =>
      registry.resolveSecret({ organizationId, name }, options),
    );
  }

  private resolve({ organizationId, trace }: Asker, topic: string, name: string, version: number) {
    return this.pipelines.get(topic, trace, async (registry, options) => {
      const request = { organizationId, pipeline: name, version, withDefinition: true };
      try {
        const { pipeline } = await registry.resolvePipeline(request, options);
        return pipeline && compile(pipeline);
      } catch (error) {
        if (!isNotFound(error)) throw error;
        return undefined;
      }
    });
  }
}
