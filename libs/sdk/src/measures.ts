import type { Context, RestatePromise } from '@restatedev/restate-sdk';
import { objectJson } from './events';
import { hostOf } from './host';

/** A business number that becomes known after a run, such as what was paid for an order. */
export interface Measure {
  name: string;
  value: number;
  /** A measure whose id has been recorded before changes nothing. */
  id?: string;
  /** What it is about. The default is this run's subject or, if it has none, this run. */
  subject?: { type: string; id: string | number };
  runId?: string;
}

/** What a scenario's exported `measure` is called with, `measureAfter` after the run has ended. */
export interface MeasuredRun<Input = unknown, Output = unknown> {
  runId: string;
  definitionHash: string;
  input: Input;
  /** It is `null` unless the run succeeded. */
  output: Output | null;
}

/** Records a measure once. Metrics, backtests and shadow reports add measures up. */
export function recordMeasure(ctx: Context, measure: Measure): RestatePromise<void> {
  return hostOf(ctx, 'recordMeasure').step('recordMeasure', (platform) =>
    platform.recordMeasure(objectJson(measure, 'The measure')),
  );
}
