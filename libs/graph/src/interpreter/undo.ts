import { Budget } from '../runtime/budget';
import { Drafts } from '../runtime/drafts';
import type { RunResult } from '../runtime/result';
import type { StepError } from '../runtime/step-error';
import { WorkMeter } from '../runtime/work';
import { walk, type Undoable } from './walk';

/**
 * Runs the undo of each step, newest first, and adds what those did to the result of the run that has
 * failed. Each has a budget of its own, since the run may have failed for having spent its own.
 */
export async function undoAll(
  undoables: Undoable[],
  failure: StepError,
  result: RunResult,
): Promise<void> {
  const error = { message: failure.message, class: failure.errorClass };
  for (const { nodeId, undo, scope, effects, within } of undoables.toReversed()) {
    if (!effects.forUndo) continue;
    const { limits } = scope.run;
    const run = { ...scope.run, work: new WorkMeter(limits) };
    const end = await walk(
      { entry: undo },
      { ...scope, run, error, drafts: new Drafts() },
      { effects: effects.forUndo(), budget: new Budget(limits), undoables: [] },
    );
    result.steps.push(...end.steps);
    result.statusEntries.push(...end.statusEntries);
    result.emittedEvents.push(...end.emittedEvents);
    if (end.failure) {
      const where = within ? `, at index ${within.index},` : '';
      result.reasons.push(`"${nodeId}"${where} has not been undone: ${end.failure.message}`);
    }
  }
}
