import type { MessageInitShape } from '@bufbuild/protobuf';
import { RUN_EVENTS, type Progress, type ReceiptSchema, type RunReport } from '@penstock/api';
import { MOVED_REQUEST } from '@penstock/restate';
import { Batcher, type Spans } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import type { Admission } from '../../runs/admission/admission';
import type { RequestedActions } from '../../runs/control/requested-actions';
import type { OutcomeCollector } from '../../runs/ending/outcome-collector';
import { idleStatus } from '../../runs/store/metadata';
import { traceOf, type Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { stepEvents } from '../../runs/store/step-events';
import type { RunTransaction } from '../../runs/store/transaction';
import { writeStepSpans } from './spans';
import { StepBook, type StepUpdate } from './steps';

const LONGEST_FAILURE = 2000;
const LONGEST_SUMMARY = 10_000;

type Receipt = MessageInitShape<typeof ReceiptSchema>;

interface ReportsDependencies {
  runStore: RunStore;
  admission: Admission;
  outcomes: OutcomeCollector;
  requestedActions: RequestedActions;
  workerSpans: Spans;
}

interface Pending {
  organizationId: string;
  report: RunReport;
  receipt?: Receipt;
}

/** Turns workers' reports of their runs into history and spans. A repeated report adds nothing. */
export class Reports {
  private readonly batcher: Batcher<Pending[]>;

  constructor(private readonly deps: ReportsDependencies) {
    this.batcher = new Batcher((calls) =>
      deps.runStore.write((transaction) => this.storeAll(transaction, calls.flat())),
    );
  }

  async store(organizationId: string, reports: RunReport[]): Promise<Receipt[]> {
    const all = reports.map((report): Pending => ({ organizationId, report }));
    const bytes = reports
      .flatMap(({ steps }) => steps)
      .reduce((sum, { outputJson }) => sum + outputJson.length, 0);
    await this.batcher.add(all, bytes);
    return all.map(({ receipt }) => receipt ?? {});
  }

  private async storeAll(transaction: RunTransaction, all: Pending[]): Promise<void> {
    const locked = await transaction.lock(
      all.map(({ report }) => report.runId).filter((id) => isUuid(id)),
    );
    const runs = new Map(locked.map((run) => [run.id, run]));
    for (const pending of all) {
      const run = runs.get(pending.report.runId);
      if (!run?.spec.code || run.organizationId !== pending.organizationId) {
        pending.receipt = { notFound: true };
      }
      // Only the dispatcher is trusted to store a run's invocation id, and it has not yet.
      else if (run.stage !== null && run.invocationId === null) pending.receipt = { early: true };
      else pending.receipt = this.apply(transaction, run, pending.report);
    }
  }

  private apply(transaction: RunTransaction, run: Run, report: RunReport): Receipt {
    const book = new StepBook(run.metadata, transaction.now);
    const updates = report.steps.flatMap((step) => book.handle(step) ?? []);
    if (updates.length > 0) {
      transaction.annotate(run, book.metadata);
      this.emitSteps(transaction, run, updates);
      transaction.afterCommit.push(() => writeStepSpans(this.deps.workerSpans, run, updates));
    }
    // One that was stopped from outside still gets the steps that it took.
    if (run.stage !== null) this.follow(transaction, run, report, updates);
    return { ended: run.metadata?.ended };
  }

  private follow(
    transaction: RunTransaction,
    run: Run,
    report: RunReport,
    updates: StepUpdate[],
  ): void {
    const { progress, summary, resting, ending } = report;
    if (summary !== undefined) {
      transaction.annotate(run, { summary: summary.slice(0, LONGEST_SUMMARY).toWellFormed() });
    }
    if (progress) transaction.annotate(run, { progress: progressOf(progress, transaction.now) });

    const failure = failureOf(run, report, updates);
    // A request that has lost a race stays open while the run goes on.
    const isAsking = ({ step }: StepUpdate) => run.metadata?.asking?.includes(step.place.join());
    const isIdle = resting || (run.status === 'WAITING' && updates.every(isAsking));
    const status = failure !== null ? 'RETRYING' : isIdle ? idleStatus(run.metadata) : 'RUNNING';
    if (resting || failure !== null) transaction.apply(run, { type: 'suspended' });
    const hasEmitted = transaction.apply(run, { type: 'progressed', status, lastFailure: failure });
    if (progress && !hasEmitted) transaction.annotate(run, {}, RUN_EVENTS.progress);

    if (report.failure?.includes(MOVED_REQUEST)) this.stopRetrying(transaction, run);

    const { id, organizationId, invocationId } = run;
    if (!ending || !invocationId) return;
    const invoked = { id, organizationId, invocationId, engine: 'code' } as const;
    transaction.afterCommit.push(() => this.deps.outcomes.expect(invoked));
  }

  /** Restate knows nothing of this mismatch, and would try the run again for an hour. */
  private stopRetrying(transaction: RunTransaction, run: Run): void {
    const { requestedActions } = this.deps;
    // It cannot be told of its cancellation.
    if (run.requestedAction === 'cancel') requestedActions.request(transaction, run, 'drop');
    else if (run.requestedAction === null && run.status !== 'PAUSED') {
      requestedActions.pauseForFix(transaction, run, MOVED_REQUEST);
    }
  }

  private emitSteps(transaction: RunTransaction, run: Run, updates: StepUpdate[]): void {
    // A step's last attempt is emitted together with the step's end.
    const steps = updates.flatMap(({ step, attempt }) =>
      attempt && step.status === 'RUNNING' ? [] : step,
    );
    const events = stepEvents(run, steps, {
      at: transaction.now,
      idOf: () => this.deps.admission.newId(),
    });
    transaction.events.push(...events.map((event) => ({ event, trace: traceOf(run) })));
  }
}

/** Why the run is retrying, or null once it has got past that. */
function failureOf(run: Run, report: RunReport, updates: StepUpdate[]): string | null {
  const retried = updates.findLast(({ step }) => step.status === 'RETRYING')?.step;
  const isFailing = Object.keys(run.metadata?.attempts ?? {}).length > 0;
  if (retried && isFailing) return `${retried.nodeId}: ${retried.error}`.slice(0, LONGEST_FAILURE);
  if (isFailing) return run.lastFailure;
  if (report.failure) return report.failure.slice(0, LONGEST_FAILURE);
  return updates.length > 0 || report.resting || report.ending ? null : run.lastFailure;
}

function progressOf({ percentage, stage, message }: Progress, now: Date) {
  return {
    percentage:
      percentage !== undefined && percentage >= 0 && percentage <= 100 ? percentage : null,
    stage: stage?.slice(0, 200).toWellFormed() ?? null,
    message: message?.slice(0, 2000).toWellFormed() ?? null,
    at: now.toISOString(),
  };
}
