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
import type { Wishes } from '../../../runs/control/requested-actions';
import { HELD } from '../../../runs/store/metadata';
import { selectRuns } from '../../../runs/store/rows';
import { isKill, isStop, isWorkflowRun, type Run } from '../../../runs/store/run';
import type { Ledger } from '../../../runs/store/run-store';
import type { Change } from '../../../runs/store/transaction';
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

function settlementFor({ facts }: Run, policy: CodeChangePolicy) {
  return settlementOf(policy, {
    isWorkflow: isWorkflowRun(facts.code),
    isChild: facts.parent !== undefined,
  });
}

/** Does to each live run what a build's check has found. */
export class Settlement {
  constructor(private readonly parts: { ledger: Ledger; admission: Admission; wishes: Wishes }) {}

  async settle(call: MemberCall, request: ActivateBuildRequest, deploy: Deploy) {
    const { ledger } = this.parts;
    const mismatches = request.mismatches.filter(({ runId }) => isUuid(runId));
    const settled: Settled[] = [];
    for (let start = 0; start < mismatches.length; start += BATCH_RUNS) {
      const batch = mismatches.slice(start, start + BATCH_RUNS);
      const reasons = new Map(batch.map(({ runId, reason }) => [runId, reason]));
      const runs = await ledger.write(async (change) => {
        const done = await this.settleAll(change, reasons, deploy);
        const audited = done.map(({ publicReason, ...each }) => ({
          ...each,
          reason: publicReason,
        }));
        if (done.length > 0) change.auditAs(call, BUILD_SETTLED, request.build, { runs: audited });
        return done;
      });
      settled.push(...runs);
    }
    await ledger.write((change) => this.release(change, request.cleanRunIds, deploy));
    return settled;
  }

  private async settleAll(change: Change, reasons: Map<string, string>, deploy: Deploy) {
    const settled: Settled[] = [];
    for (const run of await change.lockLive([...reasons.keys()])) {
      // This also keeps a worker to its own organization's runs.
      const pipeline = deploy.served.find(({ id }) => id === run.pipelineId);
      if (!pipeline || isKill(run.wish)) continue;
      const asked = deploy.isOlder ? 'pause' : pipeline.code.onCodeChange;
      const { action, note } = settlementFor(run, asked);
      const found = reasons.get(run.id)?.slice(0, LONGEST_REASON) ?? '';
      const noted = (text: string) => [text, note].filter(Boolean).join('. ');
      const reason = noted(found);
      if (await this.apply(change, run, pipeline, { action, reason })) {
        const publicReason = noted(withoutNames(found));
        settled.push({ runId: run.id, pipeline: pipeline.key, action, reason, publicReason });
      }
    }
    return settled;
  }

  /** Says whether that changed anything. */
  private async apply(
    change: Change,
    run: Run,
    pipeline: CompiledCode,
    { action, reason }: Pick<Settled, 'action' | 'reason'>,
  ): Promise<boolean> {
    const { wishes, admission } = this.parts;
    const cause = { errorClass: HELD.mismatch, reason };
    // It cannot be told of its cancellation, and nobody wants it kept or restarted.
    if (isStop(run.wish)) wishes.make(change, run, 'drop');
    else if (action === 'pause') return wishes.holdForFix(change, run, reason);
    else {
      change.note(run, { fate: cause });
      wishes.make(change, run, 'kill');
    }
    if (action === 'restart' && run.wish === 'kill') {
      const anew = { pipeline, cause: `restart/${run.id}`, trace: NO_TRACE };
      await admission.admit(change, [await rerunOf(change, run, anew)]);
    }
    return true;
  }

  /** Runs that were kept for a fix go on, once a build can replay them. */
  private async release(change: Change, cleanRunIds: string[], { served }: Deploy): Promise<void> {
    const held = await selectRuns(
      change.sql,
      `id = any($1) and pipeline_id = any($2) and stage is not null and error_class = $3
       order by id for update`,
      [cleanRunIds.filter((id) => isUuid(id)), served.map(({ id }) => id), HELD.mismatch],
    );
    for (const run of held) if (!isStop(run.wish)) this.parts.wishes.make(change, run, 'resume');
  }
}
