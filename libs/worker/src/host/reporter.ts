import type { MessageInitShape } from '@bufbuild/protobuf';
import type { StepReportSchema } from '@penstock/api/gen/penstock/executor/v1/code_runs_pb';
import type { ExecutorClient, Report } from './executor-client';

/** A report ends with the step that takes it past this size. */
const REPORT_BYTES = 1024 * 1024;
/** After a replay, this few steps are told again, sooner than asking which have been. */
const FEW_STEPS = 4;
const FEW_BYTES = 16 * 1024;

export type StepNews = MessageInitShape<typeof StepReportSchema> & {
  index: number;
  output?: Uint8Array | undefined;
};

const decoder = new TextDecoder();

const bytesOf = (steps: StepNews[]) =>
  steps.reduce((sum, { output }) => sum + (output?.length ?? 0), 0);

/**
 * Gathers what one attempt at a run has to tell. What a crash keeps it from telling, the next
 * replay finds in the journal.
 */
export class Reporter {
  private steps: StepNews[] = [];
  private news: Omit<Report, '$typeName'> = {};
  private flushing: Promise<void> = Promise.resolve();

  constructor(
    private readonly executor: ExecutorClient,
    private readonly runId: string,
    /** An earlier attempt may have told of some steps already. */
    private mayRepeat: boolean,
  ) {}

  addStep(step: StepNews): void {
    this.steps.push(step);
  }

  add(news: typeof this.news): void {
    Object.assign(this.news, news);
  }

  /** Resolves once all that has been added is stored. */
  flush(): Promise<void> {
    if (!this.hasNews()) return this.flushing;
    this.flushing = this.flushing.then(() => this.send());
    this.executor.track(this.flushing);
    return this.flushing;
  }

  private hasNews(): boolean {
    return this.steps.length > 0 || Object.keys(this.news).length > 0;
  }

  private async send(): Promise<void> {
    const { executor, runId } = this;
    if (this.mayRepeat && (this.steps.length > FEW_STEPS || bytesOf(this.steps) > FEW_BYTES)) {
      const ended = await executor.report({ runId }, 0);
      const isTold = (index: number) => ended.filter((bound) => bound <= index).length % 2 === 1;
      this.steps = this.steps.filter(({ index }) => !isTold(index));
    }
    this.mayRepeat = false;

    while (this.hasNews()) {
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
      const news = this.steps.length === 0 ? this.news : {};
      if (this.steps.length === 0) this.news = {};
      await executor.report({ runId, steps, ...news }, bytesOf(taken));
    }
  }
}
