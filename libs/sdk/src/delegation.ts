import { FAILURE_KEY } from '@penstock/restate';
import {
  CancelledError,
  TerminalError,
  type Context,
  type RestatePromise,
} from '@restatedev/restate-sdk';
import { hostOf, type Answer, type Order, type Platform } from './host';

/** What a helper has another run do, and what it makes of that run's end. */
export interface ChildSpec<T> {
  /** Called inside the step, so that nothing in the order is compared on replay. */
  order: () => Order;
  /** Gives the helper's result, or throws a `TerminalError`. */
  read: (answer: Answer) => T;
}

export function asStep<T>(
  ctx: Context,
  helper: string,
  childSpec: ChildSpec<T>,
): RestatePromise<T> {
  return hostOf(ctx, helper).delegate(
    helper,
    (platform) => platform.delegate(childSpec.order()),
    (answer) => childSpec.read(answer),
  );
}

export async function withinStep<T>(platform: Platform, childSpec: ChildSpec<T>): Promise<T> {
  return childSpec.read(await platform.waitDelegated(await platform.delegate(childSpec.order())));
}

/** A run that ends with this has the category as its `errorClass`. */
export function failure(category: string, message: string): TerminalError {
  return new TerminalError(message, { metadata: { [FAILURE_KEY]: category } });
}

/** Whether a step has failed for good. Anything else, a cancellation too, must be thrown on. */
export function isFailure(error: unknown): error is TerminalError {
  return error instanceof TerminalError && !(error instanceof CancelledError);
}

export function categoryOf(error: TerminalError): string | undefined {
  return error.metadata?.[FAILURE_KEY];
}

/** The category of what no retry and no other model would mend. */
export const BAD_CONFIGURATION = 'agent_config';
