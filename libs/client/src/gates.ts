import {
  statusEntryDocument,
  Verdict,
  violationDocument,
  type RunGateResponse,
} from '@penstock/api';
import { parsePlain } from '@penstock/json';
import { present } from './calls';
import type { EmittedEvent, StatusEntry } from './events';

export interface RuleViolation {
  /** Which rule it is, such as `MIN_TOTAL`. */
  code: string;
  /** The part of the input that it is about, or null if the rule names none. */
  field: string | null;
  message: string;
  severity: 'error' | 'warning';
}

export interface GateResult<Output = unknown> {
  verdict: 'allowed' | 'rejected' | 'errored' | 'skipped';
  /** The run succeeded, or there was no graph to run. */
  passed: boolean;
  reasons: string[];
  /** The rules that the input breaks. A call that passes has only warnings. */
  violations: RuleViolation[];
  /**
   * An integer that a double cannot hold is a string of its digits here, and exact in `outputJson`.
   * An object or a list of it that is passed on in a payload has its numbers as they came.
   */
  output: Output;
  outputJson: string;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  /** Empty if it was skipped. */
  runId: string;
}

const VERDICTS = new Map<Verdict, GateResult['verdict']>([
  [Verdict.ALLOWED, 'allowed'],
  [Verdict.REJECTED, 'rejected'],
  [Verdict.SKIPPED, 'skipped'],
]);

export function gateResultOf<Output>(answer: RunGateResponse): GateResult<Output> {
  const run = present(answer.run);
  const verdict = VERDICTS.get(answer.verdict) ?? 'errored';
  return {
    verdict,
    passed: verdict === 'allowed' || verdict === 'skipped',
    reasons: run.reasons,
    violations: run.violations.map(violationDocument),
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller knows its graphs
    output: parsePlain(run.outputJson) as Output,
    outputJson: run.outputJson,
    statusEntries: run.statusEntries.map(statusEntryDocument),
    emittedEvents: run.emittedEvents.map(({ eventType, payloadJson }) => ({
      eventType,
      payloadJson,
    })),
    runId: run.id,
  };
}
