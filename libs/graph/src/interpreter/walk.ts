import type { Outcome, StepHost } from '../nodes/node-type';
import type { Budget } from '../runtime/budget';
import type { Effects, Element, StepEffects } from '../runtime/effects';
import type { EmittedEvent, RuleViolation, StatusEntry, Step } from '../runtime/result';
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
  violations: RuleViolation[];
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  /** What ended the walk, unless it succeeded. */
  failure: StepError | undefined;
}

/** A step that has succeeded, and whose node has an `undo`. */
export interface Undoable {
  nodeId: string;
  undo: CompiledNode;
  /** As the step left it. */
  scope: Scope;
  effects: StepEffects;
  within: Step['within'];
}

export interface WalkOptions {
  /** All the walks of a run add to this one list, in the order in which their steps end. */
  undoables: Undoable[];
  effects: Effects;
  budget: Budget;
  within?: Step['within'];
}

/** Follows a graph from its entry. It awaits only where a node does, or its turn is over. */
export async function walk(
  graph: Pick<Graph, 'entry'>,
  scope: Scope,
  options: WalkOptions,
): Promise<WalkEnd> {
  const { effects, budget } = options;
  const end: WalkEnd = {
    scope,
    steps: [],
    reasons: [],
    violations: [],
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
    if (node.undo && !(result instanceof StepError)) {
      const left = result.scope ?? end.scope;
      left.drafts.release();
      const { fullId: nodeId, undo } = node;
      options.undoables.push({
        nodeId,
        undo,
        scope: left,
        effects: running.effects,
        within: options.within,
      });
    }
    node =
      result instanceof StepError ? afterFailure(node, result, end) : advance(node, result, end);
  }
  return end;
}

function advance(node: CompiledNode, outcome: Outcome, end: WalkEnd): CompiledNode | undefined {
  end.scope.drafts.keep();
  if (outcome.scope) end.scope = outcome.scope;
  append(end.violations, outcome.violations);
  append(end.statusEntries, outcome.statusEntries);
  append(end.emittedEvents, outcome.emittedEvents);

  const { branch = 'success', refusal } = outcome;
  const next = refusal ? node.next.get(branch) : follow(node, branch);
  if (!next && refusal) stop(end, new StepError(refusal.errorClass, refusal.message));
  return next;
}

/** `push(...more)` would overflow the stack for the violations of a long list. */
function append<T>(list: T[], more: T[] | undefined): void {
  if (more) for (const each of more) list.push(each);
}

function noteFailure(end: WalkEnd, { message, options }: StepError): void {
  append(end.reasons, options.reasons ?? [message]);
  append(end.violations, options.violations);
}

function afterFailure(
  node: CompiledNode,
  error: StepError,
  end: WalkEnd,
): CompiledNode | undefined {
  noteFailure(end, error);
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

/** `error` takes only an edge that names it. */
function follow(node: CompiledNode, branch: string): CompiledNode | undefined {
  const named = node.next.get(branch);
  return named || branch === 'error' ? named : node.next.get(undefined);
}

/** Ends the walk for a reason that is no step's failure. */
function stop(end: WalkEnd, failure: StepError): WalkEnd {
  noteFailure(end, failure);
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
    this.effects = options.effects.beginStep(this.step, node.retry, node.undo !== undefined);
  }

  async walkNested(graph: Graph, scope: Scope, element: Element): Promise<WalkEnd> {
    const { index } = element;
    const { budget, undoables, within: outer } = this.options;
    const nodeId = outer ? `${outer.nodeId}/${this.node.id}` : this.node.id;
    const end = await walk(graph, scope, {
      effects: this.effects.forElement(element),
      budget,
      undoables,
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
    for (const { steps, reasons, violations } of this.nested) {
      append(end.steps, steps);
      append(end.reasons, reasons);
      append(end.violations, violations);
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
    }
  }
}
