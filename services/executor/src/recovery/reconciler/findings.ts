import { isUnavailable, type RunStatusName } from '@penstock/api';
import type { ServiceContext } from '@penstock/service-kit';
import { inBatches } from '../../runs/store/batches';
import type { LiveRun } from './live-runs';

/** Each may load an outcome of several megabytes. */
const REPAIRED_AT_ONCE = 25;

export type Problem =
  /** The two disagree on whether it is live, or paused. */
  | 'status'
  /** Restate goes on with a run that has ended, or that Postgres has never heard of. */
  | 'stray'
  /** Restate is older than something that the run was sent. */
  | 'missed_control'
  | 'missed_answer'
  | 'missed_child'
  | 'missed_event'
  /** Postgres is older than what the run waits for, which can therefore never come. */
  | 'lost_request'
  | 'lost_child';

export interface Finding {
  problem: Problem;
  organizationId: string;
  runId: string;
  invocationId: string;
  /** Unset for an orphan. */
  status?: RunStatusName;
  restateStatus: string;
}

/** A finding, and what puts it right. Doing that twice does no harm. */
export interface Fault {
  finding: Finding;
  repair: () => Promise<unknown>;
}

export function findingOf(
  run: Pick<LiveRun, 'id' | 'organizationId' | 'invocationId' | 'status'>,
  problem: Problem,
  restateStatus: string,
): Finding {
  const { id: runId, organizationId, invocationId, status } = run;
  return { problem, organizationId, runId, invocationId, status, restateStatus };
}

/** An outage ends this. A fault that cannot be repaired for another cause holds up no other. */
export async function repairAll(log: ServiceContext['log'], faults: Fault[]): Promise<void> {
  const repairOne = async ({ finding: { problem, runId, invocationId }, repair }: Fault) => {
    const labels = { problem, run_id: runId, invocation_id: invocationId };
    try {
      await repair();
      if (problem !== 'status') {
        log.warn(labels, 'Repaired a run on which Postgres and Restate disagreed');
      }
    } catch (error) {
      if (isUnavailable(error)) throw error;
      log.error({ ...labels, err: error }, 'Could not reconcile a run');
    }
  };
  for (const batch of inBatches(faults, REPAIRED_AT_ONCE)) await Promise.all(batch.map(repairOne));
}
