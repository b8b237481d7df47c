import { parseOwnJson, printJson, type Json, type JsonObject } from '@penstock/json';
import { withoutSaveRules } from '@penstock/validation';
import type { z } from 'zod';
import type { Graph } from '../interpreter/compile';
import type { WalkEnd } from '../interpreter/walk';
import type { Element, StepEffects } from '../runtime/effects';
import type { EmittedEvent, StatusEntry } from '../runtime/result';
import type { Scope } from '../runtime/scope';

/** What a node did. It changes the run only by returning this, and fails by a `StepError`. */
export interface Outcome {
  /** The default is `success`. */
  branch?: string;
  output?: Json;
  logs?: string[];
  /** With the branch `unknown`: the run's reason, if no edge takes it. */
  undecided?: string;
  /** The branch takes only an edge that names it. With none, the run is rejected for this. */
  refusal?: string | undefined;
  /** The scope with the node's writes. */
  scope?: Scope;
  statusEntries?: StatusEntry[];
  emittedEvents?: EmittedEvent[];
}

export interface StepHost {
  effects: StepEffects;
  /** Runs a nested graph for an element. Its steps are recorded after this one. */
  walkNested(graph: Graph, scope: Scope, element: Element): Promise<WalkEnd>;
}

export type RunNode = (scope: Scope, host: StepHost) => Outcome | Promise<Outcome>;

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
  /** The config's `definition` is a graph of its own. */
  nestsGraph?: true;
  compile(config: Config, compileNested: (definition: Json) => Graph): RunNode;
}

/** A node type, whose functions take any config that its schema accepts. */
export interface NodeType extends NodeSpec<unknown> {
  /** For an editor: the branches of a config that may be half written. One with no name yet is "". */
  draftBranches(config: Json): string[];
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
    compile: (config, compileNested) => spec.compile(stored.parse(config), compileNested),
  };
}
