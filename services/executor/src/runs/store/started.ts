import { RUN_EVENTS } from '@penstock/api';
import type { Run } from './run';
import type { Change } from './transaction';

/**
 * Notes that Restate has a locked run. A quick run can rest or end before its dispatcher has said
 * so, and then whoever comes first does.
 */
export function markStarted(change: Change, run: Run, invocationId: string): void {
  if (run.invocationId !== null) return;
  change.revise(run, RUN_EVENTS.started, { invocationId, stage: 'working', status: 'RUNNING' });
}
