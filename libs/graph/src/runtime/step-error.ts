import type { Json } from '@penstock/json';
import { formatBytes, type Limits } from '@penstock/validation';
import type { RuleViolation } from './result';
import type { Scope } from './scope';

export interface StepErrorOptions {
  /** What the step produced before it failed. */
  output?: Json;
  logs?: string[];
  violations?: RuleViolation[];
  /** What the run's reasons get in the place of the message. It is empty if they have it already. */
  reasons?: string[];
  /** What the run goes on with, if its `onError` lets it. Only a saved reply sets this. */
  scope?: Scope;
  /**
   * What ends, whatever the node's `onError` says: the graph that holds the node, or the whole
   * run, however deeply that graph is nested.
   */
  ends?: 'graph' | 'run';
  /** The same step may work later, so a durable run tries it again. */
  retryable?: boolean;
}

/** A failure of one step, as opposed to a bug of ours. */
export class StepError extends Error {
  constructor(
    readonly errorClass: string,
    message: string,
    readonly options: StepErrorOptions = {},
  ) {
    super(message);
  }
}

/** No condition turns this into unknown, since the fault is the organization's and not the input's. */
export class UnsetVariable extends StepError {
  constructor(name: string) {
    super('missing_value', `$vars.${name} is missing`);
  }
}

const OF_A_VALUE = new Set(['missing_value', 'invalid_value', 'undecidable']);

/** Whether a failure says that a value is absent or of no use. */
export function isValueFault(error: unknown): error is StepError {
  return (
    error instanceof StepError &&
    OF_A_VALUE.has(error.errorClass) &&
    !(error instanceof UnsetVariable)
  );
}

/** Says in a failure's message which element of a list it is about. */
export function atElement(error: unknown, list: string, index: number): unknown {
  if (!(error instanceof StepError) || error instanceof UnsetVariable) return error;
  return new StepError(error.errorClass, `${list}[${index}]: ${error.message}`, error.options);
}

export function missingValue(path: string): StepError {
  return new StepError('missing_value', `${path} is missing`);
}

export function invalidValue(message: string): StepError {
  return new StepError('invalid_value', message);
}

export function tooLarge(what: string, limits: Limits): StepError {
  const limit = formatBytes(limits.maxPayloadBytes);
  return new StepError('size_limit', `${what} would be larger than the limit of ${limit}`);
}
