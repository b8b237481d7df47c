import { Code } from '@connectrpc/connect';
import {
  ApiError,
  failedPrecondition,
  isNotFound,
  notFound,
  pipelineNameOf,
  topics,
  unavailable,
  type Names,
  type ResolveEnvironmentResponse,
  type ResolveSecretResponse,
} from '@penstock/api';
import {
  Redactors,
  type Directory,
  type DirectoryCache,
  type Redactor,
  type Trace,
} from '@penstock/service-kit';
import {
  compile,
  compileAsGraph,
  scenarioOf,
  type CompiledCode,
  type CompiledGraph,
  type CompiledPipeline,
} from './compile';

const MIB = 1024 * 1024;

/** On whose behalf something is looked up. */
export interface Asker {
  organizationId: string;
  trace?: Trace | undefined;
}

export function askerOf({
  caller,
  trace,
}: {
  caller: Asker;
  trace: Trace;
}): Asker & { trace: Trace } {
  return { organizationId: caller.organizationId, trace };
}

/** Whether an error says that what was named is not there, or cannot run. */
export function isRefusal(error: unknown): error is ApiError {
  return isNotFound(error) || (error instanceof ApiError && error.code === Code.FailedPrecondition);
}

/** What an organization's graphs can refer to. */
export type Environment = ResolveEnvironmentResponse;

interface Triggered {
  graph: CompiledGraph | undefined;
  listeners: CompiledPipeline[];
}

/** What a run needs from the registry, held in memory so that a gate touches no database. */
export class Catalog {
  readonly redactors: Redactors;
  private readonly pipelines: DirectoryCache<CompiledPipeline | undefined>;
  private readonly triggers: DirectoryCache<Triggered>;
  private readonly environments: DirectoryCache<Environment>;
  private readonly secrets: DirectoryCache<ResolveSecretResponse>;
  private readonly descriptorSets: DirectoryCache<Uint8Array>;

  constructor(directory: Directory) {
    this.redactors = new Redactors(directory);
    this.pipelines = directory.cache(128 * MIB, (pipeline) => pipeline?.bytes ?? 0);
    this.triggers = directory.cache(192 * MIB, ({ graph, listeners }) =>
      listeners.reduce((sum, { bytes }) => sum + bytes, graph?.bytes ?? 0),
    );
    this.environments = directory.cache(
      64 * MIB,
      ({ variables, eventAliases, connections }) =>
        JSON.stringify([variables, eventAliases]).length + 512 * connections.length,
    );
    this.secrets = directory.cache(16 * MIB, ({ value = '' }) => value.length);
    this.descriptorSets = directory.cache(16 * MIB, ({ length }) => length);
  }

  /** The graph that a trigger runs, if it has one, and each code pipeline that lists the trigger. */
  async pipelinesOn(asker: Asker, trigger: string): Promise<CompiledPipeline[]> {
    const { graph, listeners } = await this.triggered(asker, trigger);
    return graph ? [graph, ...listeners] : listeners;
  }

  /** A pipeline as it is now, by id or key. */
  pipelineNamed(asker: Asker, name: string) {
    return this.resolve(asker, topics.pipeline(asker.organizationId, name), name, 0);
  }

  /** The same, but it throws NOT_FOUND if there is none. */
  async getPipeline(asker: Asker, name: string): Promise<CompiledPipeline> {
    const pipeline = await this.pipelineNamed(asker, name);
    if (!pipeline) throw notFound('pipeline', name);
    return pipeline;
  }

  /** A pipeline as a gate that calls it sees it. A scenario is code, even if it runs its plan. */
  async callable(asker: Asker, name: string) {
    const pipeline = await this.pipelineNamed(asker, name);
    if (!pipeline) return undefined;
    const { id, key, version, enabled } = pipeline;
    const { graph, definitionJson } = pipeline.code || pipeline.scenario ? {} : pipeline;
    return { id, key, version, enabled, graph, definitionJson };
  }

  /** Gives a pipeline, and throws unless a run of it can start. */
  async runnable(asker: Asker, name: string): Promise<CompiledPipeline> {
    const pipeline = await this.getPipeline(asker, name);
    if (!pipeline.enabled) throw failedPrecondition(`The pipeline "${pipeline.key}" is disabled.`);
    const { state = 'served', cause } = scenarioOf(pipeline)?.standing ?? {};
    if (state !== 'served') {
      const code = state === 'broken' ? Code.FailedPrecondition : Code.NotFound;
      throw new ApiError(code, `The pipeline "${pipeline.key}" is not served. ${cause}`);
    }
    return pipeline;
  }

  /**
   * The version that a graph's run started with, or the candidate if the number is negative. It is
   * gone only if the pipeline has been deleted.
   */
  async versionOf(asker: Asker, pipelineId: string, version: number) {
    const current = await this.pipelineNamed(asker, pipelineId);
    // A version never changes, so the registry announces no topic for it.
    const pipeline =
      !current || current.version === version
        ? current
        : await this.resolve(asker, `version/${pipelineId}/${version}`, pipelineId, version);
    return pipeline?.code ? undefined : pipeline;
  }

  environment({ organizationId, trace }: Asker): Promise<Environment> {
    return this.environments.get(topics.environment(organizationId), trace, (registry, options) =>
      registry.resolveEnvironment({ organizationId }, options),
    );
  }

  /**
   * The redactor for something new, if its organization redacts anything. What a run gives rise to
   * goes on being redacted even if the paths have been removed since.
   */
  async redactorFor(asker: Asker, origin?: Redactor): Promise<Redactor | undefined> {
    const { redactPaths } = await this.environment(asker);
    const paths = redactPaths.length > 0 ? redactPaths : origin?.paths;
    return paths?.length
      ? this.redactors.of(asker.organizationId, paths, origin?.values)
      : undefined;
  }

  /** The redactor of a run that has been accepted, if it redacts anything. */
  async redactorOf(
    {
      organizationId,
      spec,
    }: { organizationId: string; spec: { redactPaths?: string[] | undefined } },
    values?: string[],
  ): Promise<Redactor | undefined> {
    return spec.redactPaths && this.redactors.of(organizationId, spec.redactPaths, values);
  }

  /** How the organization's code pipelines are named inside Restate. */
  async codeNames(asker: Asker): Promise<Names> {
    const { codeNames } = await this.environment(asker);
    if (!codeNames) throw unavailable('The registry has not been upgraded yet.');
    return codeNames;
  }

  /** The organization's pipeline that a service in Restate runs, if it runs one. */
  async pipelineServedAs(asker: Asker, service: string): Promise<CompiledCode | undefined> {
    const name = pipelineNameOf(await this.codeNames(asker), service);
    const pipeline = name === undefined ? undefined : await this.pipelineNamed(asker, name);
    // A pipeline's id finds it too, but is not its name.
    return pipeline && pipeline.key === name ? scenarioOf(pipeline) : undefined;
  }

  secret({ organizationId, trace }: Asker, name: string) {
    return this.secrets.get(topics.secret(organizationId, name), trace, (registry, options) =>
      registry.resolveSecret({ organizationId, name }, options),
    );
  }

  /** It is empty if the connection has none. */
  descriptorSet({ organizationId, trace }: Asker, name: string): Promise<Uint8Array> {
    return this.descriptorSets.get(
      topics.connection(organizationId, name),
      trace,
      async (registry, options) => {
        return (await registry.resolveDescriptorSet({ organizationId, name }, options))
          .descriptorSet;
      },
    );
  }

  /** The graph that a trigger runs, and the code pipelines that list it. */
  triggered({ organizationId, trace }: Asker, trigger: string): Promise<Triggered> {
    const topic = topics.trigger(organizationId, trigger);
    return this.triggers.get(topic, trace, async (registry, options) => {
      const found = await registry.resolveTrigger({ organizationId, trigger }, options);
      const graph = found.pipeline && compileAsGraph(found.pipeline);
      return { graph, listeners: found.listeners.map(compile) };
    });
  }

  private resolve({ organizationId, trace }: Asker, topic: string, name: string, version: number) {
    return this.pipelines.get(topic, trace, async (registry, options) => {
      const request = { organizationId, pipeline: name, version, withDefinition: true };
      try {
        const { pipeline, edition } = await registry.resolvePipeline(request, options);
        return pipeline && { ...compile(pipeline), edition };
      } catch (error) {
        if (!isNotFound(error)) throw error;
        return undefined;
      }
    });
  }
}
