import { ExactNumber, mostBytesOf, type Json } from '@penstock/json';
import type { Limits } from '@penstock/validation';
import { StepError } from './step-error';

const UNITS_PER_STEP = 10_000;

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

  constructor(private readonly limits: Limits) {
    this.left = limits.maxSteps * UNITS_PER_STEP;
  }

  spend(units: number): void {
    if ((this.left -= units) >= 0) return;
    const limit = this.limits.maxSteps * UNITS_PER_STEP;
    const message = `The run's formulas and rules would take more than the limit of ${limit} operations`;
    throw new StepError('step_budget', message, { ends: 'run' });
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
