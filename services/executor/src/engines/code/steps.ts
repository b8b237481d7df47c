import {
  CODE_STEP_TYPES,
  StepStatus,
  type AttemptDocument,
  type PlacedStep,
  type StepReport,
} from '@penstock/api';
import { REUSED } from '../../runs/store/effect-store';
import { including, isIn, type RunMetadata } from '../../runs/store/metadata';
import { readSerialized } from '../../shared/records/serialized';

const LONGEST_NAME = 200;
const LONGEST_ERROR = 2000;
/** The failed attempts that a run's row holds, shared among the steps that are failing. */
const MOST_ATTEMPTS = 200;

/** The errors that a worker gives the step which a cancellation interrupts, and those that it leaves open. */
const CANCELLATIONS = new Set<string | undefined>(['Cancelled', 'The run was cancelled']);

export interface StepUpdate {
  step: PlacedStep;
  /** Set if it tells of an attempt that failed. */
  attempt?: AttemptDocument;
}

/**
 * What a run's row keeps of its steps. A worker keeps nothing from one replay to the next and may
 * report a step again, so this is where attempts add up, and where each step ends once.
 */
export class StepBook {
  private ended: number[];
  private readonly asking: string[] | undefined;
  private readonly attempts: Map<string, AttemptDocument[]>;

  constructor(
    metadata: RunMetadata | null,
    private readonly now: Date,
  ) {
    this.ended = metadata?.ended ?? [];
    this.asking = metadata?.asking;
    this.attempts = new Map(Object.entries(metadata?.attempts ?? {}));
  }

  get metadata(): RunMetadata {
    const asking = this.asking?.filter((index) => !isIn(this.ended, Number(index)));
    return { ended: this.ended, attempts: Object.fromEntries(this.attempts), asking };
  }

  /** Gives `undefined` for what it has heard before. */
  handle(report: StepReport): StepUpdate | undefined {
    const { index, status, error } = report;
    if (isIn(this.ended, index)) return undefined;
    if (status === StepStatus.SUCCEEDED || status === StepStatus.FAILED) return this.end(report);
    const earlier = this.attempts.get(String(index)) ?? [];
    if (error === undefined) return { step: this.stepOf(report, 'RUNNING', earlier) };

    const attempt = this.attemptOf(report);
    if (earlier.some(({ startedAt }) => startedAt === attempt.startedAt)) return undefined;
    // The first says when the step began.
    const most = Math.max(2, Math.floor(MOST_ATTEMPTS / (this.attempts.size + 1)));
    const attempts = [...earlier, attempt].toSpliced(1, Math.max(0, earlier.length + 1 - most));
    this.attempts.set(String(index), attempts);
    const shown = status === StepStatus.RETRYING ? 'RETRYING' : 'RUNNING';
    const output = readSerialized(report.outputJson, null);
    const step = { ...this.stepOf(report, shown, attempts), output, error: attempt.error };
    return { step, attempt };
  }

  private end(report: StepReport): StepUpdate {
    const { index, status, startedAtMs, outputJson, error } = report;
    const earlier = this.attempts.get(String(index)) ?? [];
    this.attempts.delete(String(index));
    this.ended = including(this.ended, index);

    // A failure in the journal has no times. Those came with its last attempt.
    const attempts = startedAtMs > 0 ? [...earlier, this.attemptOf(report)] : earlier;
    const step = this.stepOf(
      report,
      status === StepStatus.FAILED ? 'FAILED' : 'SUCCEEDED',
      attempts,
    );
    const last = attempts.at(-1);
    const lead = last ? Date.parse(last.startedAt) - Date.parse(step.startedAt ?? '') : 0;
    step.durationMs = Math.max(0, lead) + (last?.durationMs ?? 0);
    step.output = readSerialized(outputJson, null);
    step.error = error?.slice(0, LONGEST_ERROR) ?? null;
    // A step whose own code has thrown those words has reported them as an attempt.
    if (CANCELLATIONS.has(error) && earlier.at(-1)?.error !== error) step.isCancelled = true;
    return { step };
  }

  private attemptOf({ startedAtMs, durationMs, error }: StepReport): AttemptDocument {
    return {
      startedAt: this.timeOf(startedAtMs),
      durationMs: Number.isFinite(durationMs) ? durationMs : 0,
      error: error?.slice(0, LONGEST_ERROR) ?? null,
    };
  }

  private stepOf(report: StepReport, status: PlacedStep['status'], attempts: AttemptDocument[]) {
    const step: PlacedStep = {
      nodeId: report.name.slice(0, LONGEST_NAME).toWellFormed().replaceAll('\0', ' '),
      type: CODE_STEP_TYPES.find((type) => type === report.type) ?? 'run',
      status,
      branch: null,
      output: null,
      error: null,
      logs: report.reused ? [REUSED] : [],
      durationMs: 0,
      startedAt: attempts[0]?.startedAt ?? this.timeOf(report.startedAtMs),
      attempts,
      place: [report.index],
    };
    return step;
  }

  private timeOf(ms: number): string {
    return (ms > 0 && ms < 1e14 ? new Date(ms) : this.now).toISOString();
  }
}
