import type { ReplayHazard } from '@penstock/api';
import { derivedId } from '@penstock/service-kit';
import type { EndHook } from '../../runs/ending/ending';
import { keepEffects, type EffectStore } from '../../runs/store/effect-store';
import type { EffectSpec } from '../../runs/store/run';

// A hazard is stored beside the results of its lineage, which a run shares with its children and
// its replays. So it applies to every replay that would reuse those results, and lasts as long.

const KINDS = ['effect-after-failure', 'failed-undo', 'unfinished-code'] as const;

const keyOf = (lineage: string, kind: ReplayHazard['kind']) => derivedId(lineage, `hazard ${kind}`);

export async function recordedHazard(store: EffectStore, lineage: string) {
  for (const kind of KINDS) {
    const hazard = await store.recall<ReplayHazard>(lineage, keyOf(lineage, kind));
    if (hazard) return hazard;
  }
  return undefined;
}

/** Notices when a graph's run does an effect after a failure that it has handled. */
export class HandledFailures {
  /** The first step whose failure this run, or a child of it, went on from. */
  first: string | undefined;
  private hazard: ReplayHazard | undefined;
  private saving: Promise<void> | undefined;

  constructor(
    private readonly store: EffectStore,
    private readonly spec: EffectSpec,
  ) {}

  noteFailure(failedStep: string | undefined): void {
    this.first ??= failedStep;
  }

  noteEffect(laterStep: string): void {
    if (this.first === undefined) return;
    this.hazard ??= { kind: 'effect-after-failure', failedStep: this.first, laterStep };
  }

  noteFailedUndo(step: string): void {
    this.hazard ??= { kind: 'failed-undo', step };
  }

  async saveFailedUndo(): Promise<void> {
    if (this.hazard?.kind === 'failed-undo') await this.save();
  }

  /** Call it before an effect is attempted, so that a run which is then killed or lost is known. */
  async save(): Promise<void> {
    const { hazard, spec } = this;
    if (!hazard || !spec.keeps) return;
    const key = keyOf(spec.lineage, hazard.kind);
    await (this.saving ??= this.store.keep(spec.lineage, [[key, hazard]]));
  }
}

/** Records which of these ended runs are code that a graph called, and that stopped part way. */
export const recordUnfinishedCode: EndHook = async ({ sql }, ends) => {
  for (const { run } of ends) {
    const { spec, status, startedAt } = run;
    const { lineage, keeps } = spec.effects;
    if (!spec.code || !spec.parent || !keeps || !startedAt || status === 'SUCCEEDED') continue;
    const hazard: ReplayHazard = { kind: 'unfinished-code', pipeline: spec.pipelineKey };
    await keepEffects(sql, lineage, [[keyOf(lineage, hazard.kind), hazard]]);
  }
};
