import { measureJson, mostBytesOf, type Json } from '@penstock/json';
import { formatBytes, type Limits } from '@penstock/validation';
import type { Step } from './result';
import { StepError } from './step-error';

const BARE_RECORD_BYTES = '[,,null,[]]'.length;

/** What a run may still spend. All its graphs, nested or not, draw on the same budget. */
export class Budget {
  private steps = 0;
  private recordBytes = 0;
  /** Records are measured only once they might reach the limit, which in most runs is never. */
  private readonly unmeasured: Json[] = [];
  private unmeasuredBytes = 0;

  constructor(private readonly limits: Limits) {}

  /** Counts a step, or gives the failure that ends the run in its place. */
  takeStep(): StepError | undefined {
    const { maxSteps } = this.limits;
    if (++this.steps <= maxSteps) return undefined;
    const message = `The run would take more than the limit of ${maxSteps} steps`;
    // Several elements of a `for-each` may meet the limit together. The first gives the reason.
    return new StepError('step_budget', message, {
      ends: 'run',
      reasons: this.steps > maxSteps + 1 ? [] : undefined,
    });
  }

  /** Counts what a step records, or gives the failure to record in its place. */
  takeRecord(step: Step, mostOutputBytes?: number): StepError | undefined {
    const { nodeId, output, error, logs } = step;
    const { maxRecordBytes } = this.limits;
    const record = [nodeId, output, error, logs];
    this.unmeasuredBytes +=
      (mostOutputBytes ?? mostBytesOf(output, maxRecordBytes)) +
      mostBytesOf(nodeId, maxRecordBytes) +
      (error === null && logs.length === 0 ? 0 : mostBytesOf([error, logs], maxRecordBytes)) +
      BARE_RECORD_BYTES;
    if (this.recordBytes + this.unmeasuredBytes <= maxRecordBytes) {
      this.unmeasured.push(record);
      return undefined;
    }
    for (const earlier of this.unmeasured.splice(0)) this.recordBytes += measureJson(earlier).bytes;
    this.unmeasuredBytes = 0;

    const left = maxRecordBytes - this.recordBytes;
    const { bytes } = measureJson(record, left);
    if (bytes <= left) {
      this.recordBytes += bytes;
      return undefined;
    }
    const message = `The run would record more than the limit of ${formatBytes(maxRecordBytes)}`;
    return new StepError('record_budget', message, { ends: 'run' });
  }
}
