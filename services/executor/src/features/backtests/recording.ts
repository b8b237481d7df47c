import { stepTree, type RunDocument, type StepBranch, type StepDocument } from '@penstock/api';
import {
  recordedReply,
  StepError,
  summaryOf,
  violationsIn,
  type Action,
  type Callee,
  type Effects,
  type RequestCall,
  type Step,
  type StepEffects,
} from '@penstock/graph';
import { isJsonObject, printJson, type JsonObject } from '@penstock/json';

/** Stops a replay. It is no `StepError`, so no `onError` can handle it. */
export class Undecided extends Error {}

/** What came of an effect: a value, a failure, or a failure whose class history does not say. */
type Result = { value: JsonObject } | { failure: StepError } | { unknown: string };

/** Failures that follow an effect which worked, and so say nothing of what it gave. */
const OF_SAVING = new Set(['invalid_value', 'size_limit']);

export interface RecordingSurroundings {
  yieldTurn: Effects['yieldTurn'];
  /** A version of a graph that a gate has run inside itself. */
  calleeAt(pipeline: string, version: number): Promise<Callee | undefined>;
}

export function requestKey({ connection, shown }: RequestCall): string {
  return printJson([connection ?? null, shown.method, shown.url, shown.body ?? null]);
}

export function actionKey(action: Action): string {
  // Whether an order is found does not depend on the line that it is given.
  return printJson(action.kind === 'apply-order-status' ? { ...action, entry: null } : action);
}

/**
 * What a run asked of the outside, and what it got. History keeps only the second, so the first is
 * found by running the run's own version again, with each step given what it has on record.
 */
export class Recording {
  private readonly results = new Map<string, Result[]>();

  constructor(
    private readonly run: RunDocument,
    private readonly surroundings: RecordingSurroundings,
  ) {}

  /** The effects with which the run's own version is run again. */
  effects(branches = stepTree(this.run.steps)): Effects {
    let taken = 0;
    return {
      yieldTurn: this.surroundings.yieldTurn,
      beginStep: (step) => this.stepEffects(step, branches[taken++]),
    };
  }

  /** Repeats get the results in their order, and after those the last one again. */
  recall(key: string): JsonObject | undefined {
    const results = this.results.get(key) ?? [];
    const result = results.length > 1 ? results.shift() : results[0];
    if (!result) return undefined;
    if ('unknown' in result) throw new Undecided(result.unknown);
    if ('failure' in result) throw result.failure;
    return result.value;
  }

  private stepEffects({ nodeId }: Step, branch: StepBranch | undefined): StepEffects {
    if (branch?.step.nodeId !== nodeId) throw notReproduced();
    const { step, elements } = branch;
    return {
      forElement: ({ index }) => this.effects(elements.get(index) ?? []),
      request: async (call) => {
        const reply = recordedReply(call, step.output);
        const summary = reply && summaryOf(call, reply);
        if (summary && !step.logs.includes(summary) && !step.error?.startsWith(summary)) {
          throw notReproduced();
        }
        this.keep(
          requestKey(call),
          step,
          reply && isJsonObject(step.output) ? step.output : undefined,
        );
        return reply ?? Promise.reject(notReproduced());
      },
      act: async (action) => {
        const value = isJsonObject(step.output) ? step.output : {};
        // A quota that says no has answered, though its step fails.
        const hasAnswer =
          step.error === null || (action.kind === 'take-quota' && 'allowed' in value);
        return this.keep(actionKey(action), step, hasAnswer ? value : undefined);
      },
      callee: async (pipeline) => {
        const version = isJsonObject(step.output) ? step.output.version : undefined;
        if (typeof version !== 'number') return undefined;
        return (
          (await this.surroundings.calleeAt(pipeline, version)) ?? Promise.reject(notReproduced())
        );
      },
      end() {},
    };
  }

  private keep(key: string, step: StepDocument, value: JsonObject | undefined): JsonObject {
    const results = this.results.get(key) ?? [];
    this.results.set(key, results);
    if (value) {
      results.push({ value });
      return value;
    }
    // Only the failure that ended the run has its class on record.
    const errorClass = step.branch === null && !step.within ? this.run.errorClass : null;
    const failure = new StepError(errorClass ?? 'http', step.error ?? '', {
      output: step.output,
      violations: violationsIn(step.output),
    });
    const isKnown = errorClass !== null && !OF_SAVING.has(errorClass);
    const unknown = `"${step.nodeId}" has no answer on record: ${step.error}`;
    results.push(isKnown ? { failure } : { unknown });
    throw failure;
  }
}

export function notReproduced(): Undecided {
  return new Undecided(
    'The version that it ran no longer does what is on record, so the HTTP requests that it sent are not known. A variable may have changed',
  );
}
