import { RestatePromise, type Context } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { ambient, findHost } from './host';
import { fitting } from './values';

/** How far a run is. */
export interface Progress {
  /** From 0 to 100. */
  percentage?: number | undefined;
  /** The part of its work that it is in, in up to 200 characters. */
  stage?: string | undefined;
  /** For people, in up to 2,000 characters. */
  message?: string | undefined;
}

const progressRule = z.strictObject({
  percentage: z.number().min(0).max(100).optional(),
  stage: z.string().optional(),
  message: z.string().optional(),
});

/** @internal */
export function checkedProgress(progress: Progress): Progress {
  return fitting(progressRule, progress, 'The progress');
}

/**
 * Replaces the run's progress, and counts as a heartbeat. It is no step and is not journaled, so it
 * can be added or removed under waiting runs. A wrong shape throws. Outside a run it does nothing.
 */
export function reportProgress(ctx: Context, progress: Progress): RestatePromise<void> {
  const checked = checkedProgress(progress);
  findHost(ctx)?.setProgress(checked);
  return RestatePromise.resolve(undefined);
}

/**
 * Says in a line what the run has done. The last one is shown if the run succeeds. It is not
 * journaled, so call it outside `ctx.run`, where a replay comes by it again.
 */
export function reportRunSummary(text: string): void {
  ambient.getStore()?.host.setSummary(fitting(z.string(), text, 'The summary'));
}
