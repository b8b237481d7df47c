import { parseOwnJson } from '@penstock/json';
import { derivedId, type Redactor } from '@penstock/service-kit';
import { bytesOf, LARGEST_RECORDED_BYTES } from '../../runs/ending/outcomes';
import type { EffectStore } from '../../runs/store/effect-store';
import type { Outcome } from '../../runs/store/run';
import type { Handover } from './handover';

interface Pointer {
  keptAt: { lineage: string; key: string };
}

/** What Restate is to record: the outcome or, if that is large, where it has been put. */
export async function recordable(store: EffectStore, run: Handover, outcome: Outcome) {
  if (bytesOf(outcome) <= LARGEST_RECORDED_BYTES) return outcome;
  const keptAt = { lineage: run.spec.effects.lineage, key: derivedId(run.id, 'outcome') };
  await store.keep(keptAt.lineage, [[keptAt.key, outcome]], run.redactor);
  return { keptAt } satisfies Pointer;
}

/** Gives `undefined` if it had been put aside, and has gone since the run has ended. */
export async function readOutcome(
  store: EffectStore,
  text: string,
  redactor: Redactor | undefined,
): Promise<Outcome | undefined> {
  const output = parseOwnJson<Outcome | Pointer>(text);
  return 'keptAt' in output
    ? store.recall(output.keptAt.lineage, output.keptAt.key, redactor)
    : output;
}
