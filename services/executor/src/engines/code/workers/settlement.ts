import {
  BUILD_SETTLED,
  settlementOf,
  type ActivateBuildRequest,
  type CodeChangePolicy,
} from '@penstock/api';
import { withoutNames } from '@penstock/restate';
import { NO_TRACE, type MemberCall } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import type { Admission } from '../../../runs/admission/admission';
import { rerunOf } from '../../../runs/admission/reruns';
import type { RequestedActions } from '../../../runs/control/requested-actions';
import { inBatches } from '../../../runs/store/batches';
import { PAUSE_CLASSES } from '../../../runs/store/metadata';
import { selectRuns } from '../../../runs/store/rows';
import { isKill, isStop, isWorkflowRun, type Run } from '../../../runs/store/run';
import type { RunStore } from '../../../runs/store/run-store';
import { inputToRepeat } from '../../../runs/store/sealed';
import type { RunTransaction } from '../../../runs/store/transaction';
import type { Catalog } from '../../../shared/catalog/catalog';
import type { CompiledCode } from '../../../shared/catalog/compile';

/** So many runs share a transaction, and an entry in the audit log. */
const BATCH_RUNS = 1000;
const LONGEST_REASON = 1000;

interface Deploy {
  served: CompiledCode[];
  /** A newer build has served before. Then no run is ended, since that one may be back. */
  isOlder: boolean;
}

interface Settled {
  runId: string;
  pipeline: string;
  action: CodeChangePolicy;
  reason: string;
  /** For the audit log and the status surface, which get nothing of a run's data. */
  publicReason: string;
}

function settlementFor({ spec }: Run, policy: CodeChangePolicy) {
  return settlementOf(policy, {
    isWorkflow: isWorkflowRun(spec.code),
    isChild: spec.parent !== undefined,
  });
}

/**
 * Pauses, kills or restarts the live runs that a new build cannot replay, and resumes those that it
 * can.
 */
export class Settlement {
  constructor(
    private readonly deps: {
      runStore: RunStore;
      admission: Admission;
      catalog: Catalog;
      requestedActions: RequestedActions;
    },
  ) {}

  async settle(call: MemberCall, request: ActivateBuildRequest, deploy: Deploy) {
    const { runStore } = this.deps;
    const mismatches = request.mismatches.filter(({ runId }) => isUuid(runId));
    const settled: Settled[] = [];
    for (const batch of inBatches(mismatches, BATCH_RUNS)) {
      const reasons = new Map(batch.map(({ runId, reason }) => [runId, reason]));
      const runs = await runStore.write(async (transaction) => {
        const done = await this.settleAll(transaction, reasons, deploy);
        const audited = done.map(({ publicReason, ...each }) => ({
          ...each,
          reason: publicReason,
        }));
        if (done.length > 0) {
          transaction.auditAs(call, BUILD_SETTLED, request.build, { runs: audited });
        }
        return done;
      });
      settled.push(...runs);
    }
    await runStore.write((transaction) => this.release(transaction, request.cleanRunIds, deploy));
    return settled;
  }

  private async settleAll(
    transaction: RunTransaction,
    reasons: Map<string, string>,
    deploy: Deploy,
  ) {
    const settled: Settled[] = [];
    for (const run of await transaction.lockLive([...reasons.keys()])) {
      // This also keeps a worker to its own organization's runs.
      const pipeline = deploy.served.find(({ id }) => id === run.pipelineId);
      if (!pipeline || isKill(run.requestedAction)) continue;
      const asked = deploy.isOlder ? 'pause' : pipeline.code.onCodeChange;
      const { action, note } = settlementFor(run, asked);
      const found = reasons.get(run.id)?.slice(0, LONGEST_REASON) ?? '';
      const noted = (text: string) => [text, note].filter(Boolean).join('. ');
      const reason = noted(found);
      if (await this.apply(transaction, run, pipeline, { action, reason })) {
        const publicReason = noted(withoutNames(found));
        settled.push({ runId: run.id, pipeline: pipeline.key, action, reason, publicReason });
      }
    }
    return settled;
  }

  /** Says whether that changed anything. */
  private async apply(
    transaction: RunTransaction,
    run: Run,
    pipeline: CompiledCode,
    { action, reason }: Pick<Settled, 'action' | 'reason'>,
  ): Promise<boolean> {
    const { requestedActions, admission } = this.deps;
    const cause = { errorClass: PAUSE_CLASSES.mismatch, reason };
    // It cannot be told of its cancellation, and nobody wants it kept or restarted.
    if (isStop(run.requestedAction)) requestedActions.request(transaction, run, 'drop');
    else if (action === 'pause') return requestedActions.pauseForFix(transaction, run, reason);
    else requestedActions.stop(transaction, run, 'kill', cause);
    if (action === 'restart' && run.requestedAction === 'kill') {
      const anew = { pipeline, cause: `restart/${run.id}`, trace: NO_TRACE };
      const input = await inputToRepeat(transaction.sql, this.deps.catalog, run);
      await admission.admit(transaction, [rerunOf(run, input, anew)]);
    }
    return true;
  }

  /** Runs that were kept for a fix go on, once a build can replay them. */
  private async release(
    transaction: RunTransaction,
    cleanRunIds: string[],
    { served }: Deploy,
  ): Promise<void> {
    const paused = await selectRuns(
      transaction.sql,
      `id = any($1) and pipeline_id = any($2) and stage is not null and error_class = $3
       order by id for update`,
      [cleanRunIds.filter((id) => isUuid(id)), served.map(({ id }) => id), PAUSE_CLASSES.mismatch],
    );
    for (const run of paused) {
      if (!isStop(run.requestedAction)) {
        this.deps.requestedActions.request(transaction, run, 'resume');
      }
    }
  }
}
