import { StepError } from '@penstock/graph';

/** The error class of a run, or a step, that someone has stopped. */
export const CANCELLED = 'cancelled';

export const CANCELLED_REASON = 'The run was cancelled';

export function cancelled(): StepError {
  const message = 'The caller went away, or its deadline passed';
  return new StepError(CANCELLED, message, { ends: 'run' });
}
