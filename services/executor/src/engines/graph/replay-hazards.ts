import type { ReplayHazard } from '@penstock/api';
import { derivedId } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { keepEffects, type EffectStore } from '../../runs/store/effect-store';
import type { EffectFacts, Run } from '../../runs/store/run';

// A hazard is stored beside the results of its lineage, which a run shares with its children and
// its replays. So it applies to every replay that would reuse those results, and lasts as long.

const KINDS = ['effect-after-failure', 'unfinished-code'] as const;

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
    private readonly facts: EffectFacts,
  ) {}

  noteFailure(failedStep: string | undefined): void {
    this.first ??= failedStep;
  }

  noteEffect(laterStep: string): void {
    if (this.first === undefined) return;
    this.hazard ??= { kind: 'effect-after-failure', failedStep: this.first, laterStep };
  }

  /** Call it before an effect is attempted, so that a run which is then killed or lost is known. */
  async save(): Promise<void> {
    const { hazard, facts } = this;
    if (!hazard || !facts.keeps) return;
    const key = keyOf(facts.lineage, hazard.kind);
    await (this.saving ??= this.store.keep(facts.lineage, [[key, hazard]]));
  }
}

/** Records which of these ended runs are code that a graph called, and that stopped part way. */
export async function recordUnfinishedCode(sql: EntityManager, ended: Run[]): Promise<void> {
  for (const { facts, status, startedAt } of ended) {
    const { lineage, keeps } = facts.effects;
    if (!facts.code || !facts.parent || !keeps || !startedAt || status === 'SUCCEEDED') continue;
    const hazard: ReplayHazard = { kind: 'unfinished-code', pipeline: facts.pipelineKey };
    await keepEffects(sql, lineage, [[keyOf(lineage, hazard.kind), hazard]]);
  }
}
