import type { Outcome, StepHost } from '../nodes/node-type';
import type { Budget } from '../runtime/budget';
import type { Effects, Element, StepEffects } from '../runtime/effects';
import type { EmittedEvent, StatusEntry, Step } from '../runtime/result';
import type { Scope } from '../runtime/scope';
import { StepError } from '../runtime/step-error';
import type { CompiledNode, Graph } from './compile';

/** In Node, the global is a getter, which costs a third as much again as reading the time. */
const clock = performance;

/** What one pass through one graph left behind. */
export interface WalkEnd {
  scope: Scope;
  steps: Step[];
  /** The message of each failure, handled or not. */
  reasons: string[];
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  /** What ended the walk, unless it succeeded. */
  failure: StepError | undefined;
}

export interface WalkOptions {
  effects: Effects;
  budget: Budget;
  within?: Step['within'];
}

/** Follows a graph from its entry. It awaits only where a node does, or its turn is over. */
export async function walk(graph: Graph, scope: Scope, options: WalkOptions): Promise<WalkEnd> {
  const { effects, budget } = options;
  const end: WalkEnd = {
    scope,
    steps: [],
    reasons: [],
    statusEntries: [],
    emittedEvents: [],
    failure: undefined,
  };

  // One reading of the clock ends a step and begins the next.
  let now = clock.now();
  let node: CompiledNode | undefined = graph.entry;
  while (node) {
    const overBudget = budget.takeStep();
    if (overBudget) return stop(end, overBudget);

    const running: RunningStep = new RunningStep(node, options);
    let result: Outcome | StepError;
    try {
      const turn = effects.yieldTurn();
      if (turn) await turn;
      const answer = node.run(end.scope, running);
      result = answer instanceof Promise ? await answer : answer;
    } catch (error) {
      if (!(error instanceof StepError)) throw error;
      result = error;
    }

    const startedAt = now;
    now = clock.now();
    result = running.finish(result, now - startedAt, end);
    node =
      result instanceof StepError ? afterFailure(node, result, end) : advance(node, result, end);
  }
  return end;
}

function advance(node: CompiledNode, outcome: Outcome, end: WalkEnd): CompiledNode | undefined {
  end.scope.drafts.keep();
  if (outcome.scope) end.scope = outcome.scope;
  if (outcome.statusEntries) end.statusEntries.push(...outcome.statusEntries);
  if (outcome.emittedEvents) end.emittedEvents.push(...outcome.emittedEvents);

  const { branch = 'success', refusal } = outcome;
  const next = refusal === undefined ? follow(node, branch) : node.next.get(branch);
  if (!next && refusal !== undefined) stop(end, new StepError('rejected', refusal));
  if (!next && outcome.undecided !== undefined) {
    stop(end, new StepError('undecidable', `Cannot decide "${node.id}": ${outcome.undecided}`));
  }
  return next;
}

function afterFailure(
  node: CompiledNode,
  error: StepError,
  end: WalkEnd,
): CompiledNode | undefined {
  if (!error.options.relayed) end.reasons.push(error.message);
  const branch = branchAfter(node, error);
  if (branch !== null && error.options.scope) end.scope.drafts.keep();
  else end.scope.drafts.undo();
  if (branch === null) {
    end.failure = error;
    return undefined;
  }
  const handled = { message: error.message, class: error.errorClass };
  end.scope = { ...(error.options.scope ?? end.scope), error: handled };
  return follow(node, branch);
}

function branchAfter(node: CompiledNode, error: StepError): string | null {
  if (error.options.ends || node.onError === 'abort') return null;
  return node.onError === 'branch' ? 'error' : 'success';
}

/** `error` and `unknown` take only an edge that names them. */
function follow(node: CompiledNode, branch: string): CompiledNode | undefined {
  const named = node.next.get(branch);
  return named || branch === 'error' || branch === 'unknown' ? named : node.next.get(undefined);
}

/** Ends the walk for a reason that is no step's failure. */
function stop(end: WalkEnd, failure: StepError): WalkEnd {
  if (!failure.options.relayed) end.reasons.push(failure.message);
  end.failure = failure;
  return end;
}

/** One step, from its start until its record is complete. */
class RunningStep implements StepHost {
  readonly effects: StepEffects;
  private readonly step: Step;
  /** By element, so that the record's order does not depend on which finished first. */
  private readonly nested: WalkEnd[] = [];

  constructor(
    private readonly node: CompiledNode,
    private readonly options: WalkOptions,
  ) {
    this.step = {
      nodeId: node.id,
      type: node.type,
      status: 'SUCCEEDED',
      branch: null,
      output: null,
      error: null,
      logs: [],
      durationMs: 0,
    };
    if (options.within) this.step.within = options.within;
    this.effects = options.effects.beginStep(this.step, node.retry);
  }

  async walkNested(graph: Graph, scope: Scope, element: Element): Promise<WalkEnd> {
    const { index } = element;
    const { budget, within: outer } = this.options;
    const nodeId = outer ? `${outer.nodeId}/${this.node.id}` : this.node.id;
    const end = await walk(graph, scope, {
      effects: this.effects.forElement(element),
      budget,
      within: { nodeId, index },
    });
    this.nested[index] = end;
    return end;
  }

  /** Records the step. Gives back its result, or a failure if that was too large to record. */
  finish(result: Outcome | StepError, durationMs: number, end: WalkEnd): Outcome | StepError {
    const { step } = this;
    this.describe(result);
    const overBudget = this.options.budget.takeRecord(step, this.node.mostOutputBytes);
    if (overBudget) this.describe(overBudget);
    step.durationMs = Math.round(durationMs * 1000) / 1000;

    end.steps.push(step);
    for (const { steps, reasons } of this.nested) {
      end.steps.push(...steps);
      end.reasons.push(...reasons);
    }
    const recorded = overBudget ?? result;
    this.effects.end(recorded instanceof StepError ? recorded.errorClass : null);
    return recorded;
  }

  private describe(result: Outcome | StepError): void {
    const { step } = this;
    if (result instanceof StepError) {
      step.status = 'FAILED';
      step.branch = branchAfter(this.node, result);
      step.error = result.message;
      step.output = result.options.output ?? null;
      step.logs = result.options.logs ?? [];
    } else {
      step.branch = result.branch ?? 'success';
      step.output = result.output ?? null;
      if (result.logs) step.logs = result.logs;
      if (result.undecided !== undefined) step.logs = [result.undecided];
    }
  }
}
