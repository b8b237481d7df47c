import type { JsonObject } from '@penstock/json';
import type { WalkEnd } from '../interpreter/walk';
import { Drafts } from '../runtime/drafts';
import type { Scope } from '../runtime/scope';
import { StepError, type StepErrorOptions } from '../runtime/step-error';
import type { Outcome } from './node-type';

// What the nodes that run other graphs share: `for-each`, `parallel` and `call-pipeline`.

/** A scope for a nested graph. What that writes stays in it. */
export function viewOf(scope: Scope, data: JsonObject, addedBytes = 0): Scope {
  scope.drafts.release();
  return { ...scope, data, dataBytes: scope.dataBytes + addedBytes, drafts: new Drafts() };
}

/** What nested graphs leave to the graph around them, in their order. */
export function productsOf(ends: WalkEnd[]): Pick<Outcome, 'statusEntries' | 'emittedEvents'> {
  return {
    statusEntries: ends.flatMap((end) => end.statusEntries),
    emittedEvents: ends.flatMap((end) => end.emittedEvents),
  };
}

/**
 * Fails the step as the first of its graphs did, or as the one that ends the whole run. The run's
 * reasons have that graph's message already. `details` is given its index.
 */
export function failIfAnyDid(ends: WalkEnd[], details: (index: number) => StepErrorOptions): void {
  const endedRun = ends.findIndex((end) => end.failure?.options.ends === 'run');
  const index = endedRun === -1 ? ends.findIndex((end) => end.failure) : endedRun;
  const failure = ends[index]?.failure;
  if (!failure) return;
  throw new StepError(failure.errorClass, failure.message, {
    ...details(index),
    ends: endedRun === -1 ? undefined : 'run',
    reasons: [],
  });
}
