import type { Json } from '@penstock/json';
import { formatBytes, type Limits } from '@penstock/validation';
import type { Scope } from './scope';

export interface StepErrorOptions {
  /** What the step produced before it failed. */
  output?: Json;
  logs?: string[];
  /** What the run goes on with, if its `onError` lets it. Only a saved HTTP reply sets this. */
  scope?: Scope;
  /**
   * What ends, whatever the node's `onError` says: the graph that holds the node, or the whole
   * run, however many `for-each` nodes lie around it.
   */
  ends?: 'graph' | 'run';
  /** This failure has already been given as a reason. */
  relayed?: boolean;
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
