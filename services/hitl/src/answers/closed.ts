import {
  actionLabel,
  deadlineOf,
  failedPrecondition,
  specOf,
  standingOf,
  type Request,
} from '@penstock/api';
import { APPROVE, DENY, WIDGET_ACTION } from '@penstock/graph';
import { deadlinesOf } from '../requests/timing';

const LONGEST_QUOTE = 100;

/**
 * Refuses a request that has closed, and says who decided what. Its deadline holds from the very
 * moment, and not from when that is noticed.
 */
export function requireOpen(request: Request, now: Date): void {
  const { status } = request;
  const isLate = status === 'PENDING' && deadlinesOf(request).expire <= now.getTime();
  if (isLate || status === 'EXPIRED') {
    throw failedPrecondition(`This request is closed. Expired at ${deadlineOf(request)}.`);
  }
  if (status !== 'PENDING') {
    throw failedPrecondition(`This request is closed. ${standingOf(request)}${choiceIn(request)}.`);
  }
}

/** "Answered by" does not say what was chosen, as "Approved by" and "Denied by" do. */
function choiceIn(request: Request): string {
  const { actionId = '', text = '' } = request.answer ?? {};
  if ([APPROVE, DENY, WIDGET_ACTION].includes(actionId)) return '';
  const chosen = text || actionLabel(specOf(request), actionId);
  const quote = chosen.length > LONGEST_QUOTE ? `${chosen.slice(0, LONGEST_QUOTE)}…` : chosen;
  return quote && `: "${quote}"`;
}
