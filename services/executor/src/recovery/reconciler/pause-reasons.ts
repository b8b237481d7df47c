import { differenceIn, JOURNAL_MISMATCH, MOVED_REQUEST } from '@penstock/restate';
import type { PauseFailure } from '@penstock/restate/tables';
import { PAUSE_CLASSES, type Cause } from '../../runs/store/metadata';

/** Restate's codes for a deployment that it cannot find or reach, or that turns it away. */
const UNREACHABLE = new Set(['RT0010', 'RT0011', 'RT0012', 'RT0023']);

const LONGEST_MESSAGE = 2000;

/** Why Restate has given up on a code run. */
export function pauseReasonFor(failure: PauseFailure): Cause {
  const { error_code: code, error_message: message, related_command_index: index } = failure;
  if (code === JOURNAL_MISMATCH) {
    const entry = index === undefined ? 'its journal' : `journal entry ${index}`;
    const reason = `The code cannot replay ${entry}: ${differenceIn(message)}`;
    return { errorClass: PAUSE_CLASSES.mismatch, reason };
  }
  if (message.includes(MOVED_REQUEST)) {
    return { errorClass: PAUSE_CLASSES.mismatch, reason: MOVED_REQUEST };
  }
  if (UNREACHABLE.has(failure.restate_doc_error_code ?? '')) {
    return { errorClass: PAUSE_CLASSES.unavailable, reason: 'No worker serves its pipeline' };
  }
  const reason = `Its retries ran out: ${message.slice(0, LONGEST_MESSAGE)}`;
  return { errorClass: PAUSE_CLASSES.exhausted, reason };
}
