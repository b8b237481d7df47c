import { failedPrecondition, unavailable } from '@penstock/api';
import { StepError } from '@penstock/graph';
import { EgressDenied } from '@penstock/service-kit';

/** Tells the caller of an API why a request that was sent for it has failed, and whether to try again. */
export function asApiError(error: unknown): never {
  if (error instanceof EgressDenied) throw failedPrecondition(`${error.message}.`);
  if (!(error instanceof StepError)) throw error;
  const isRetryable = error.options.retryable || error.errorClass === 'rate_limited';
  throw (isRetryable ? unavailable : failedPrecondition)(`${error.message}.`);
}
