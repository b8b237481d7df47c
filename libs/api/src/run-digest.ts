import { RunStatus } from './gen/penstock/common/v1/run_pb';
import type { RunDigest, StepTiming } from './gen/penstock/events/v1/events_pb';
import type { PlacedStep, RunDocument, StepDocument } from './run-document';
import { shadowOf, versionRunBy } from './run-values';
import { searchValuesOf, type NamedValue } from './search-values';
import { fullNodeId } from './step-tree';

/** History stores a run of up to this many characters as it comes, and summarizes a larger one. */
export const LARGEST_UNSUMMARIZED = 16 * 1024;

export type Timing = Pick<StepTiming, 'nodeId' | 'durationMs' | 'failed' | 'rejected'>;

export type Digest = Omit<RunDigest, '$typeName' | '$unknown' | 'steps' | 'values'> & {
  steps: Timing[];
  values: NamedValue[];
};

/** What history indexes and counts of a gate's or a test's run. */
export function runDigestOf(run: RunDocument): Digest {
  const errorClass = run.status === 'CANCELLED' ? 'cancelled' : run.errorClass;
  return {
    version: versionRunBy(run),
    shadowedBy: shadowOf(run),
    status: RunStatus[run.status],
    subjectType: run.subject?.type ?? '',
    subjectId: run.subject?.id ?? '',
    correlationId: run.correlationId ?? '',
    traceId: run.traceId ?? '',
    // Finer than the run's own times, which are whole milliseconds.
    durationMs: run.steps.reduce((sum, step) => sum + (step.within ? 0 : step.durationMs), 0),
    // A step that has failed and taken no branch is one that ended the run.
    steps: run.steps.map((step) => timingOf(step, step.branch === null ? errorClass : null)),
    errorClass: run.errorClass ?? '',
    values: searchValuesOf(run),
  };
}

/** What history counts of a durable run's step, which arrives before its run has ended. */
export function timingOfPlacedStep(step: PlacedStep): Timing {
  if (step.isCancelled) return timingOf(step, 'cancelled');
  return timingOf(step, step.isRejection ? 'rejected' : null);
}

/** As for a whole run, neither a rejection nor a cancellation counts as a failure. */
function timingOf(step: StepDocument, errorClass: string | null): Timing {
  const hasFailed = step.status === 'FAILED' && errorClass !== 'cancelled';
  return {
    nodeId: fullNodeId(step).toWellFormed(),
    durationMs: step.durationMs,
    failed: hasFailed && errorClass !== 'rejected',
    rejected: hasFailed && errorClass === 'rejected',
  };
}
