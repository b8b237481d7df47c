import type { MessageInitShape } from '@bufbuild/protobuf';
import type { StepReportSchema } from '@penstock/api/gen/penstock/executor/v1/code_runs_pb';
import type { ExecutorClient, Report } from './executor-client';
import type { RunRedaction } from './redaction';

/** A report ends with the step that takes it past this size. */
const REPORT_BYTES = 1024 * 1024;
/** After a replay, this few steps are told again, sooner than asking which have been. */
const FEW_STEPS = 4;
const FEW_BYTES = 16 * 1024;

export type StepUpdate = MessageInitShape<typeof StepReportSchema> & {
  index: number;
  output?: Uint8Array | undefined;
};

const decoder = new TextDecoder();

const bytesOf = (steps: StepUpdate[]) =>
  steps.reduce((sum, { output }) => sum + (output?.length ?? 0), 0);

/**
 * Gathers what one attempt at a run has to tell. What a crash keeps it from telling, the next
 * replay finds in the journal.
 */
export class Reporter {
  private steps: StepUpdate[] = [];
  private changes: Omit<Report, '$typeName'> = {};
  private flushing: Promise<void> = Promise.resolve();

  constructor(
    private readonly executor: ExecutorClient,
    private readonly runId: string,
    /** An earlier attempt may have told of some steps already. */
    private mayRepeat: boolean,
    private readonly redaction: RunRedaction,
  ) {}

  addStep(step: StepUpdate): void {
    const { redaction } = this;
    const output = step.output && redaction.output(step.output);
    this.steps.push({ ...step, name: redaction.stepName(step.name ?? ''), output });
  }

  add(changes: typeof this.changes): void {
    const redacted = (text: string | undefined) => text && this.redaction.text(text);
    const { summary, failure, progress } = changes;
    Object.assign(
      this.changes,
      changes,
      summary && { summary: redacted(summary) },
      failure && { failure: redacted(failure) },
      progress && {
        progress: {
          ...progress,
          stage: redacted(progress.stage),
          message: redacted(progress.message),
        },
      },
    );
  }

  /** Resolves once all that has been added is stored. */
  flush(): Promise<void> {
    if (!this.hasUnsent()) return this.flushing;
    this.flushing = this.flushing.then(() => this.send());
    this.executor.track(this.flushing);
    return this.flushing;
  }

  private hasUnsent(): boolean {
    return this.steps.length > 0 || Object.keys(this.changes).length > 0;
  }

  private async send(): Promise<void> {
    const { executor, runId } = this;
    if (this.mayRepeat && (this.steps.length > FEW_STEPS || bytesOf(this.steps) > FEW_BYTES)) {
      const ended = await executor.report({ runId }, 0);
      const isStored = (index: number) => ended.filter((bound) => bound <= index).length % 2 === 1;
      this.steps = this.steps.filter(({ index }) => !isStored(index));
    }
    this.mayRepeat = false;

    while (this.hasUnsent()) {
      let bytes = 0;
      const past = this.steps.findIndex(
        ({ output }) => (bytes += output?.length ?? 0) > REPORT_BYTES,
      );
      const taken = this.steps.splice(0, past === -1 ? Infinity : past + 1);
      const steps = taken.map(({ output, ...step }) => ({
        ...step,
        outputJson: decoder.decode(output),
      }));
      // The rest comes last, since it may say that the run is ending.
      const changes = this.steps.length === 0 ? this.changes : {};
      if (this.steps.length === 0) this.changes = {};
      await executor.report({ runId, steps, ...changes }, bytesOf(taken));
    }
  }
}
