import { ExactNumber, measureJson, mostBytesOf, type Json } from '@penstock/json';
import { formatBytes, type Limits } from '@penstock/validation';
import type { RuleViolation } from './result';
import { StepError } from './step-error';

const UNITS_PER_STEP = 10_000;
const VIOLATION_UNITS = 20;

/** Reading this many characters costs about as much as one simple operation. */
const CHARACTERS_PER_UNIT = 16;

/** `mostBytesOf` counts six bytes for a character. */
const MOST_BYTES_PER_UNIT = 6 * CHARACTERS_PER_UNIT;

/**
 * Bounds what a run's formulas and rules compute inside their steps. A unit is about one simple
 * operation, such as reading a path or adding two numbers. It counts work and not time, so a run
 * that is replayed ends in the same way.
 */
export class WorkMeter {
  private left: number;
  private violationBytes = 0;

  constructor(private readonly limits: Limits) {
    this.left = limits.maxSteps * UNITS_PER_STEP;
  }

  spend(units: number): void {
    if ((this.left -= units) >= 0) return;
    const limit = this.limits.maxSteps * UNITS_PER_STEP;
    const message = `The run's formulas and rules would take more than the limit of ${limit} operations`;
    throw new StepError('step_budget', message, { ends: 'run' });
  }

  /** A run's record has each violation, and its message again as a reason. A parent gets them all too. */
  spendOnViolation(violation: RuleViolation): void {
    this.spend(VIOLATION_UNITS);
    const limit = Math.floor(this.limits.maxRecordBytes / 4);
    if ((this.violationBytes += measureJson(violation).bytes) <= limit) return;
    const message = `The run's violations would be larger than the limit of ${formatBytes(limit)}`;
    throw new StepError('record_budget', message, { ends: 'run' });
  }

  /** Pays for going through a long text, or the digits of a long number. */
  spendOnText(value: Json | undefined): void {
    const text = value instanceof ExactNumber ? value.text : value;
    if (typeof text === 'string' && text.length > CHARACTERS_PER_UNIT) {
      this.spend(text.length / CHARACTERS_PER_UNIT);
    }
  }

  /** Pays for going through the whole of a value. */
  spendOnWhole(value: Json | undefined): void {
    if (typeof value !== 'object' || value === null) this.spendOnText(value);
    else this.spend(mostBytesOf(value, this.left * MOST_BYTES_PER_UNIT) / MOST_BYTES_PER_UNIT);
  }
}
