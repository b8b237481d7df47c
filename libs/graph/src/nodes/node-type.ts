import { isJsonObject, parseOwnJson, printJson, type Json, type JsonObject } from '@penstock/json';
import { withoutSaveRules, type Location, type Report } from '@penstock/validation';
import type { z } from 'zod';
import type { Graph } from '../interpreter/compile';
import type { WalkEnd } from '../interpreter/walk';
import { tryParsePath } from '../paths/parse';
import type { Element, StepEffects } from '../runtime/effects';
import type { EmittedEvent, RuleViolation, StatusEntry } from '../runtime/result';
import type { Scope } from '../runtime/scope';

/** What a node did. It changes the run only by returning this, and fails by a `StepError`. */
export interface Outcome {
  /** The default is `success`. */
  branch?: string;
  output?: Json;
  logs?: string[];
  /** The branch takes only an edge that names it. With none, the run fails in this way. */
  refusal?: { errorClass: string; message: string } | undefined;
  /** The scope with the node's writes. */
  scope?: Scope;
  /** Only warnings. A node fails for an error. */
  violations?: RuleViolation[];
  statusEntries?: StatusEntry[];
  emittedEvents?: EmittedEvent[];
}

export interface StepHost {
  effects: StepEffects;
  /** Runs a nested graph. Its steps are recorded after this one. */
  walkNested(graph: Graph, scope: Scope, element: Element): Promise<WalkEnd>;
}

export type RunNode = (scope: Scope, host: StepHost) => Outcome | Promise<Outcome>;

export interface CompileContext {
  /** The node's own id. */
  id: string;
  writesOf: WritesOf;
  compileNested: (definition: Json) => Graph;
}

/** A graph in a node's config. */
export interface NestedGraph {
  graph: Json;
  /** Where it lies in the config. */
  at: Location;
  /** Set if the node has several. */
  name?: string;
}

/** A path that a node may change. */
export interface Write {
  target: string;
  /** The node may remove it, which in a list moves the elements behind it. */
  removes?: boolean;
}

/** Gives what the nodes of a graph may write. */
export type WritesOf = (definition: Json) => Write[];

export interface Review {
  refuse: Report;
  warn: Report;
  writesOf: WritesOf;
}

interface NodeSpec<Config> {
  type: string;
  /** One sentence, for the published schema. */
  summary: string;
  config: z.ZodType<Config>;
  /** A pure node depends on its scope alone, and answers at once. */
  pure: boolean;
  /** Its output holds nothing of the data but the findings of the conditions in its config. */
  recordsOnlyFindings?: true;
  /** A gate refuses a graph that can reach it. */
  durableOnly?: true;
  /** Its failure must not pass for a success, so its `onError` cannot be `continue`. */
  mustSucceed?: true;
  /** What a save warns of if the node's `onError` is `continue`. */
  continueWarning?: string;
  /** What the node can answer, `error` aside. */
  branches: string[] | ((config: Config) => string[]);
  /** The graphs in a config, which may be faulty. */
  nestedGraphs?(config: JsonObject): NestedGraph[];
  /** What a step may change in the data. The default is the config's `saveAs`. */
  writes?(config: Config, writesOf: WritesOf): Write[];
  /** The checks of a save that need a config which its schema accepts. */
  review?(config: Config, review: Review): void;
  compile(config: Config, context: CompileContext): RunNode;
}

/** A node type, whose functions take any config that its schema accepts. */
export interface NodeType extends NodeSpec<unknown> {
  /** For an editor: the branches of a config that may be half written. One with no name yet is "". */
  draftBranches(config: Json): string[];
  /** A faulty config writes nothing. */
  writes(config: unknown, writesOf: WritesOf): Write[];
}

/** The outcome of a node that cannot tell which way to go. */
export function undecided(id: string, why: string, output: Json): Outcome {
  const refusal = { errorClass: 'undecidable', message: `Cannot decide "${id}": ${why}` };
  return { branch: 'unknown', output, logs: [why], refusal };
}

/** The logs of an action's step, given its result. A test reports the action, and has none. */
export function actionLogs(result: Json | undefined): string[] {
  return result === undefined ? ['A test does not carry this out'] : [];
}

/** Part of a parsed config, to be passed on as it is. */
export function asJsonObject(config: object): JsonObject {
  return parseOwnJson(printJson(config));
}

export function defineNode<Config>(spec: NodeSpec<Config>): NodeType {
  const { branches } = spec;
  const stored = withoutSaveRules(spec.config);
  return {
    ...spec,
    branches: Array.isArray(branches) ? branches : (config) => branches(spec.config.parse(config)),
    draftBranches(config) {
      if (Array.isArray(branches)) return branches;
      try {
        const read = spec.config.safeParse(config).data ?? config;
        const names: unknown[] = Reflect.apply(branches, undefined, [read]);
        return names.map((name) => (typeof name === 'string' ? name : ''));
      } catch {
        return [];
      }
    },
    writes(config, writesOf) {
      if (!spec.writes) {
        const saveAs = isJsonObject(config) ? config.saveAs : undefined;
        return typeof saveAs === 'string' && tryParsePath(saveAs) ? [{ target: saveAs }] : [];
      }
      const { data } = stored.safeParse(config);
      return data === undefined ? [] : spec.writes(data, writesOf);
    },
    review: spec.review && ((config, review) => spec.review?.(stored.parse(config), review)),
    compile: (config, context) => spec.compile(stored.parse(config), context),
  };
}
