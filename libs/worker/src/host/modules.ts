import { realpathSync } from 'node:fs';
import { agentPipeline, describedPipeline, toolOfFile, type Tool } from '@penstock/agents';
import type { Library, ScenarioPart } from '@penstock/agents/files';
import { surfaceSchema } from '@penstock/graph';
import { pipelineIn, type Pipeline } from '@penstock/restate/sdk-internals';
import { createJiti, type Jiti } from 'jiti';
import * as sdk from 'penstock/sdk';
import * as zod from 'zod';
import type { Fault, Loaded, LoadedPipeline } from '../protocol';
import { Compiler } from './compiler';
import { describePipeline } from './describe';
import { faultOf, isAuthors, USE_OUR_RESTATE } from './load-faults';
import { measurePipeline, type MeasureFunction } from './measures';
import { stepsOf } from './run-host';
import { Wording } from './wording';

/** Ours, wherever the folder lies: the host must meet the same classes as the code does. */
const PROVIDED = { 'penstock/sdk': sdk, zod, 'zod/v4': zod };

/** The author's own frame lies below those of jiti, and of any library that throws as it loads. */
const FRAMES_WHILE_LOADING = 100;

const configRule = zod.object({ opsSurface: surfaceSchema.nullish() });

/** A pipeline that has been loaded, with the events that its feature declares. */
export interface Hosted extends Pipeline {
  events: Map<string, zod.ZodType>;
  file: string;
  wording: Wording;
}

/** The authors' code, loaded once for this process's build. */
export class Modules {
  readonly pipelines = new Map<string, Hosted>();
  private readonly events = new Map<string, Map<string, zod.ZodType>>();
  private readonly tools = new Map<string, Tool>();
  private readonly measures = new Map<string, MeasureFunction>();
  private readonly compiler: Compiler;
  private readonly jiti: Jiti;
  private readonly wording = new Wording();
  private readonly read = new Set<string>();

  constructor(cacheFolder: string | undefined) {
    this.compiler = new Compiler(cacheFolder, (name) => Object.hasOwn(PROVIDED, name));
    this.compiler.mapStacks();
    this.jiti = createJiti(import.meta.url, {
      fsCache: false,
      interopDefault: true,
      virtualModules: PROVIDED,
      transform: (request) => this.compiler.transform(request),
    });
  }

  importedFiles(): string[] {
    return [...this.read, ...this.compiler.tsconfigs.files.filter(isAuthors)];
  }

  loadEvents(path: string, feature: string): Promise<Loaded<string[]>> {
    return this.load(path, (exported) => {
      const declared = Object.values(exported).filter(isEvent);
      for (const { name, schema } of declared) this.eventsOf(feature).set(name, schema);
      return declared.map(({ name }) => name);
    });
  }

  loadPipeline(path: string, feature: string): Promise<Loaded<LoadedPipeline>> {
    return this.load(path, (exported) => {
      const pipeline = pipelineIn(
        Object.hasOwn(exported, 'default') ? exported.default : undefined,
      );
      if (pipeline === 'foreign') {
        return refuse(`It uses its own copy of the Restate SDK. ${USE_OUR_RESTATE}`);
      }
      if (!pipeline) {
        return refuse(
          'Its default export must be a restate.service, restate.workflow or restate.object.',
        );
      }
      const { opsSurface } = checkConfig(
        Object.hasOwn(exported, 'pipelineConfig') ? exported.pipelineConfig : {},
      );
      const described = describePipeline(pipeline);
      this.pipelines.set(path, {
        ...pipeline,
        events: this.eventsOf(feature),
        file: realpathSync(path),
        wording: this.wording,
      });
      const measure = Object.hasOwn(exported, 'measure') ? exported.measure : undefined;
      if (typeof measure !== 'function') return { ...described, opsSurface };
      this.measures.set(described.name, (run) => measure(run));
      return { ...described, opsSurface, hasMeasure: true };
    });
  }

  loadTool(path: string, stem: string): Promise<Loaded<string>> {
    return this.load(path, (exported) => {
      const tool = toolOfFile(Object.hasOwn(exported, 'default') && exported.default, stem);
      if (typeof tool === 'string') return refuse(tool);
      this.tools.set(path, tool);
      return tool.name;
    });
  }

  loadDescribed(path: string, id: string, scenario: ScenarioPart): LoadedPipeline {
    return this.hostOurs(path, describedPipeline(id, scenario));
  }

  /** Hosts the pipelines of agents and of measures, and the `others` that every worker serves. */
  loadBuiltIns(library: Library, others: { name: string }[]): LoadedPipeline[] {
    const tools = library.toolFiles.flatMap(
      (each) => ('value' in each && this.tools.get(each.value)) || [],
    );
    const all: { name: string }[] = [agentPipeline(library, tools, stepsOf), ...others];
    if (this.measures.size > 0) all.push(measurePipeline(this.measures));
    return all.map((definition) => this.hostOurs(definition.name, definition));
  }

  /** Its texts are in no author's file, so an edit of those moves none of its requests. */
  private hostOurs(file: string, definition: unknown): LoadedPipeline {
    const pipeline = pipelineIn(definition);
    if (typeof pipeline !== 'object') throw new TypeError('A built-in pipeline cannot be read');
    this.pipelines.set(file, { ...pipeline, events: new Map(), file, wording: new Wording() });
    return describePipeline(pipeline);
  }

  private async load<T>(
    path: string,
    take: (exported: Record<string, unknown>) => T,
  ): Promise<Loaded<T>> {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = FRAMES_WHILE_LOADING;
    try {
      return { value: take(await this.jiti.import(path)) };
    } catch (error) {
      const fault: Fault = error instanceof Refusal ? { message: error.message } : faultOf(error);
      if (fault.at) this.read.add(fault.at.path);
      return { fault };
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
      for (const [file, module] of Object.entries(this.jiti.cache)) {
        if (!isAuthors(file)) continue;
        this.read.add(file);
        this.wording.note(file);
        // The next file that imports one which has failed must fail too, and not get half of it.
        if (!module?.loaded) delete this.jiti.cache[file];
      }
    }
  }

  private eventsOf(feature: string): Map<string, zod.ZodType> {
    const events = this.events.get(feature) ?? new Map();
    this.events.set(feature, events);
    return events;
  }
}

class Refusal extends Error {}

function refuse(message: string): never {
  throw new Refusal(message);
}

function isEvent(value: unknown): value is sdk.EventDefinition {
  return (
    typeof value === 'object' && value !== null && Reflect.get(value, 'kind') === 'penstock.event'
  );
}

function checkConfig(config: unknown) {
  const { data, error } = configRule.safeParse(config);
  if (error) {
    return refuse(
      `Its pipelineConfig is wrong. ${zod.prettifyError(error).replace(/✖ |\n\s*→/g, '')}`,
    );
  }
  const unknown = Object.keys(config ?? {}).find((key) => key !== 'opsSurface');
  if (unknown) {
    refuse(`Its pipelineConfig has the unknown key "${unknown}". The only one is opsSurface.`);
  }
  return data;
}
