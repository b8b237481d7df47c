import { measureJson, type Json, type JsonObject } from '@penstock/json';
import { DEFAULT_LIMITS, type Limits } from '@penstock/validation';
import { compileFormula } from '../formulas/formula';
import type { Finding } from '../logic/truth';
import { compileReader } from '../paths/read';
import { compilePredicate } from '../predicates/compile';
import { predicateSchema } from '../predicates/schema';
import { Budget } from '../runtime/budget';
import { Drafts } from '../runtime/drafts';
import { EDITION, type Edition } from '../runtime/edition';
import type { Effects } from '../runtime/effects';
import type { RunResult } from '../runtime/result';
import type { Observers, Scope } from '../runtime/scope';
import { StepError } from '../runtime/step-error';
import { WorkMeter } from '../runtime/work';
import type { Graph } from './compile';
import { undoAll } from './undo';
import { walk, type Undoable } from './walk';

export interface RunOptions extends Observers {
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
  /** The default is the current one. */
  edition?: Edition;
  effects: Effects;
}

type EvaluationOptions = Pick<RunOptions, 'input' | 'startedAt' | 'variables'>;

function firstScope(options: Omit<RunOptions, 'effects'>): Scope {
  const { id, startedAt, input, event, variables = {}, limits = DEFAULT_LIMITS } = options;
  const { edition = EDITION, onWrite, onUse } = options;
  const work = new WorkMeter(limits);
  return {
    run: { id, now: startedAt, event, variables, limits, edition, work, onWrite, onUse },
    data: input,
    drafts: new Drafts(),
    dataBytes: options.inputBytes ?? measureJson(input).bytes,
    error: undefined,
    binding: undefined,
    element: undefined,
  };
}

/** Computes a formula outside a run, as for an example in the manual or a preview in the editor. */
export function evaluateFormula(formula: string, options: Partial<EvaluationOptions> = {}): Json {
  return compileFormula(formula)(firstScope({ id: '', startedAt: '', input: {}, ...options }));
}

/** Decides a checked condition outside a run, and gives the findings that decided it. */
export function evaluateCondition(condition: Json, options: EvaluationOptions) {
  const findings: Finding[] = [];
  const result = compilePredicate(predicateSchema.parse(condition))(
    firstScope({ id: '', ...options }),
    findings,
  );
  return { result, findings };
}

/** Reads a path before there is a run. With no step to fail, an unset variable is only missing. */
export function readPath(
  path: string,
  input: JsonObject,
  options: Pick<RunOptions, 'event' | 'variables'> = {},
): Json | undefined {
  const scope = firstScope({ id: '', startedAt: '', input, inputBytes: 0, ...options });
  try {
    return compileReader(path)(scope);
  } catch (error) {
    if (error instanceof StepError) return undefined;
    throw error;
  }
}

/** Runs a graph to its end. A failed run is a result; only a bug makes this throw. */
export async function runGraph(graph: Graph, options: RunOptions): Promise<RunResult> {
  const scope = firstScope(options);
  const budget = new Budget(scope.run.limits);
  const undoables: Undoable[] = [];
  const end = await walk(graph, scope, { effects: options.effects, budget, undoables });
  const { failure } = end;
  const result: RunResult = {
    status: failure ? 'FAILED' : 'SUCCEEDED',
    output: end.scope.data,
    reasons: failure ? end.reasons : [],
    // The errors of a run that succeeds were handled, and stay in their steps.
    violations: failure
      ? end.violations
      : end.violations.filter(({ severity }) => severity !== 'error'),
    errorClass: failure?.errorClass ?? null,
    statusEntries: failure ? [] : end.statusEntries,
    emittedEvents: failure ? [] : end.emittedEvents,
    steps: end.steps,
  };
  if (failure && undoables.length > 0) await undoAll(undoables, failure, result);
  return result;
}
