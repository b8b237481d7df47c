import type { MessageInitShape } from '@bufbuild/protobuf';
import { RUN_EVENTS, type Progress, type ReceiptSchema, type RunReport } from '@penstock/api';
import { MOVED_REQUEST } from '@penstock/restate';
import { Batcher, type Spans } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import type { Admission } from '../../runs/admission/admission';
import type { Wishes } from '../../runs/control/requested-actions';
import type { Ending } from '../../runs/ending/ending';
import { restingStatus } from '../../runs/store/metadata';
import { traceOf, type Run } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import { stepEvents } from '../../runs/store/step-events';
import type { Change } from '../../runs/store/transaction';
import { writeStepSpans } from './spans';
import { StepBook, type StepNews } from './steps';

const LONGEST_FAILURE = 2000;
const LONGEST_SUMMARY = 10_000;

type Receipt = MessageInitShape<typeof ReceiptSchema>;

interface Parts {
  ledger: Ledger;
  admission: Admission;
  ending: Ending;
  wishes: Wishes;
  workerSpans: Spans;
}

interface Pending {
  organizationId: string;
  report: RunReport;
  receipt?: Receipt;
}

/** Turns what workers say of their runs into history and spans, once however often it is said. */
export class Reports {
  private readonly batcher: Batcher<Pending[]>;

  constructor(private readonly parts: Parts) {
    this.batcher = new Batcher((calls) =>
      parts.ledger.write((change) => this.storeAll(change, calls.flat())),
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

  private async storeAll(change: Change, all: Pending[]): Promise<void> {
    const locked = await change.lock(
      all.map(({ report }) => report.runId).filter((id) => isUuid(id)),
    );
    const runs = new Map(locked.map((run) => [run.id, run]));
    for (const pending of all) {
      const run = runs.get(pending.report.runId);
      if (!run?.facts.code || run.organizationId !== pending.organizationId) {
        pending.receipt = { notFound: true };
      }
      // Which invocation it is, only the dispatcher can be trusted to say.
      else if (run.stage !== null && run.invocationId === null) pending.receipt = { early: true };
      else pending.receipt = this.apply(change, run, pending.report);
    }
  }

  private apply(change: Change, run: Run, report: RunReport): Receipt {
    const book = new StepBook(run.notes, change.now);
    const news = report.steps.flatMap((step) => book.hear(step) ?? []);
    if (news.length > 0) {
      change.note(run, book.notes);
      this.tellSteps(change, run, news);
      change.afterCommit.push(() => writeStepSpans(this.parts.workerSpans, run, news));
    }
    // One that was stopped from outside still gets the steps that it took.
    if (run.stage !== null) this.follow(change, run, report, news);
    return { ended: run.notes?.ended };
  }

  private follow(change: Change, run: Run, report: RunReport, news: StepNews[]): void {
    const { progress, summary, resting, ending } = report;
    if (summary !== undefined) {
      change.note(run, { summary: summary.slice(0, LONGEST_SUMMARY).toWellFormed() });
    }
    if (progress) change.note(run, { progress: progressOf(progress, change.now) });

    const failure = failureOf(run, report, news);
    // A request that has lost a race stays open while the run goes on.
    const isAsking = ({ step }: StepNews) => run.notes?.asking?.includes(step.place.join());
    const isIdle = resting || (run.status === 'WAITING' && news.every(isAsking));
    const status = failure !== null ? 'RETRYING' : isIdle ? restingStatus(run.notes) : 'RUNNING';
    if ((resting || failure !== null) && run.stage === 'working') {
      change.amend(run, { stage: 'resting' });
    }
    if (run.status !== 'PAUSED' && (status !== run.status || failure !== run.lastFailure)) {
      change.revise(run, RUN_EVENTS.progress, { status, lastFailure: failure });
    } else if (progress) change.revise(run, RUN_EVENTS.progress, {});

    if (report.failure?.includes(MOVED_REQUEST)) this.stopRetrying(change, run);

    const { id, organizationId, invocationId } = run;
    if (!ending || !invocationId) return;
    const invoked = { id, organizationId, invocationId, isCode: true };
    change.afterCommit.push(() => this.parts.ending.expect(invoked));
  }

  /** Restate knows nothing of this mismatch, and would try the run again for an hour. */
  private stopRetrying(change: Change, run: Run): void {
    const { wishes } = this.parts;
    // It cannot be told of its cancellation.
    if (run.wish === 'cancel') wishes.make(change, run, 'drop');
    else if (run.wish === null && run.status !== 'PAUSED') {
      wishes.holdForFix(change, run, MOVED_REQUEST);
    }
  }

  private tellSteps(change: Change, run: Run, news: StepNews[]): void {
    // An attempt that is the step's last is told with the step's end.
    const steps = news.flatMap(({ step, attempt }) =>
      attempt && step.status === 'RUNNING' ? [] : step,
    );
    const events = stepEvents(run, steps, {
      at: change.now,
      idOf: () => this.parts.admission.newId(),
    });
    change.news.push(...events.map((event) => ({ event, trace: traceOf(run) })));
  }
}

/** Why the run is retrying, or null once it has got past that. */
function failureOf(run: Run, report: RunReport, news: StepNews[]): string | null {
  const retried = news.findLast(({ step }) => step.status === 'RETRYING')?.step;
  const isFailing = Object.keys(run.notes?.attempts ?? {}).length > 0;
  if (retried && isFailing) return `${retried.nodeId}: ${retried.error}`.slice(0, LONGEST_FAILURE);
  if (isFailing) return run.lastFailure;
  if (report.failure) return report.failure.slice(0, LONGEST_FAILURE);
  return news.length > 0 || report.resting || report.ending ? null : run.lastFailure;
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
