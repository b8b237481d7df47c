import { measureJson, mostBytesOf } from '@penstock/json';
import { ERROR_CLASS_KEY } from '@penstock/restate';
import type { Recorded } from '@penstock/restate/client';
import { CANCELLED, CANCELLED_REASON } from '../../shared/records/cancellation';
import { outcomeWithout, type Outcome, type Run } from '../store/run';

/** Restate retries for ever an invocation whose output is over 32 MiB. */
export const LARGEST_RECORDED_BYTES = 8 * 1024 * 1024;

const SMALL_OUTCOME_BYTES = 32 * 1024;

/** The size of an outcome, or somewhat more for a small one. A huge one is not measured to the end. */
export function bytesOf(outcome: Outcome): number {
  const { output, reasons, violations = [], statusEntries, emittedEvents } = outcome;
  const content = [output, reasons, violations, statusEntries, emittedEvents];
  const most = mostBytesOf(content, SMALL_OUTCOME_BYTES);
  return most <= SMALL_OUTCOME_BYTES ? most : measureJson(content, LARGEST_RECORDED_BYTES).bytes;
}

const LONGEST_REASON = 10_000;

/** The outcome of a run that gave none: it threw, never started, was stopped, or has been lost. */
export function stoppedOutcome({ requestedAction, metadata }: Run, recorded?: Recorded): Outcome {
  const { message: failure = '', metadata: details } = recorded?.kind === 'failure' ? recorded : {};
  const thrown = details?.[ERROR_CLASS_KEY];
  const stopReason = metadata?.stopReason;
  if (stopReason?.isFailure) {
    return outcomeWithout('FAILED', stopReason.errorClass, stopReason.reason);
  }
  if (
    requestedAction === 'kill' ||
    (!thrown && failure === 'killed' && requestedAction !== 'drop')
  ) {
    return outcomeWithout(
      'KILLED',
      stopReason?.errorClass ?? 'killed',
      stopReason?.reason ?? 'The run was killed',
    );
  }
  const isCancelled = thrown ? thrown === CANCELLED : /^cancel/i.test(failure);
  if (requestedAction === 'cancel' || requestedAction === 'drop' || isCancelled) {
    const { errorClass = CANCELLED, reason = CANCELLED_REASON } = stopReason ?? {};
    const outcome = outcomeWithout('CANCELLED', errorClass, reason);
    // Its compensation failed.
    if (thrown && !isCancelled) outcome.reasons.push(failure.slice(0, LONGEST_REASON));
    return outcome;
  }
  if (thrown) return outcomeWithout('FAILED', thrown, failure.slice(0, LONGEST_REASON));
  if (!failure) return outcomeWithout('FAILED', 'lost', 'Restate no longer has the run');
  const reason = `Restate ended the run: ${failure.slice(0, LONGEST_REASON)}`;
  return outcomeWithout('FAILED', 'lost', reason);
}
