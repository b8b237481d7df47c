import { derivedId } from '@penstock/service-kit';
import type { EffectStore } from '../../runs/store/effect-store';
import type { Run } from '../../runs/store/run';

// What a failed code run leaves for its replay lies among the effects of its lineage.

const LONGEST_HAZARD = 1000;

/** What the executor needs to know of a checkpoint, whose content only a worker reads. */
export interface CheckpointSummary {
  runId: string;
  canResume: boolean;
  /** Empty if a plain replay is safe. */
  hazard: string;
}

const keyOf = ({ spec }: Run, part: 'summary' | 'content') =>
  derivedId(spec.effects.context.byValue, `checkpoint ${part}`);

export async function saveCheckpoint(
  store: EffectStore,
  run: Run,
  { content, hazard }: { content: string; hazard: string },
): Promise<void> {
  const { lineage, keeps } = run.spec.effects;
  if (!keeps) return;
  const summary: CheckpointSummary = {
    runId: run.id,
    canResume: content !== '',
    hazard: hazard.slice(0, LONGEST_HAZARD),
  };
  // The summary comes last, since it is what lets a replay start.
  await store.keep(lineage, [
    [keyOf(run, 'content'), content],
    [keyOf(run, 'summary'), summary],
  ]);
}

export function checkpointSummaryOf(store: EffectStore, run: Run) {
  return store.recall<CheckpointSummary>(run.spec.effects.lineage, keyOf(run, 'summary'));
}

export function checkpointContentOf(store: EffectStore, run: Run) {
  return store.recall<string>(run.spec.effects.lineage, keyOf(run, 'content'));
}
