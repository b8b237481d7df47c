import { measureJson, type JsonObject } from '@penstock/json';
import { Budget } from './budget';
import type { Graph } from './compile';
import type { Effects } from './effects';
import { DEFAULT_LIMITS, type Limits } from './limits';
import type { RunResult } from './result';
import type { Scope } from './scope';
import { walk } from './walk';

export interface RunOptions {
  id: string;
  /** An ISO 8601 instant, which the graph reads as `$now`. */
  startedAt: string;
  /** Never changed. The output shares whatever the run left alone. */
  input: JsonObject;
  /** The size of the text that held the input, if the caller knows it. */
  inputBytes?: number;
  /** `$event`: the `id`, `type` and `headers` of what started the run. */
  event?: JsonObject;
  variables?: Readonly<Record<string, string>>;
  limits?: Limits;
  effects: Effects;
}

/** Runs a graph to its end. A failed run is a result; only a bug makes this throw. */
export async function runGraph(graph: Graph, options: RunOptions): Promise<RunResult> {
  const { id, startedAt, input, event, variables = {}, limits = DEFAULT_LIMITS, effects } = options;
  const scope: Scope = {
    run: { id, now: startedAt, event, variables, limits },
    data: input,
    dataBytes: options.inputBytes ?? measureJson(input).bytes,
    error: undefined,
    binding: undefined,
    element: undefined,
  };

  const end = await walk(graph, scope, { effects, budget: new Budget(limits) });
  const { failure } = end;
  return {
    status: failure ? 'FAILED' : 'SUCCEEDED',
    output: end.scope.data,
    reasons: failure ? end.reasons : [],
    errorClass: failure?.errorClass ?? null,
    statusEntries: failure ? [] : end.statusEntries,
    emittedEvents: failure ? [] : end.emittedEvents,
    steps: end.steps,
  };
}
