import { measureJson, parseOwnJson } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { EffectStore } from '../durable/effect-store';
import { CANCELLED_REASON } from '../durable/scheduler';
import { outcomeWithout, type Outcome, type RunIdentity, type Wish } from '../ledger/run';
import type { Recorded } from '../restate/client';
import { CANCELLED } from '../runs/inline-effects';

/** Restate retries for ever an invocation whose output is over 32 MiB. */
const LARGEST_RECORDED_BYTES = 8 * 1024 * 1024;

interface Pointer {
  keptAt: { lineage: string; key: string };
}

/** The size of an outcome. Past what Restate is given, it is not measured to the end. */
export function bytesOf({ output, reasons, statusEntries, emittedEvents }: Outcome): number {
  return measureJson([output, reasons, statusEntries, emittedEvents], LARGEST_RECORDED_BYTES).bytes;
}

/** What Restate is to record: the outcome or, if that is large, where it has been put. */
export async function recordable(store: EffectStore, run: RunIdentity, outcome: Outcome) {
  if (bytesOf(outcome) <= LARGEST_RECORDED_BYTES) return outcome;
  const keptAt = { lineage: run.facts.effects.lineage, key: derivedId(run.id, 'outcome') };
  await store.keep(keptAt.lineage, [[keptAt.key, outcome]]);
  return { keptAt } satisfies Pointer;
}

/** Gives `undefined` if it had been put aside, and has gone since the run has ended. */
export async function readOutcome(store: EffectStore, text: string): Promise<Outcome | undefined> {
  const output = parseOwnJson<Outcome | Pointer>(text);
  return 'keptAt' in output ? store.recall(output.keptAt.lineage, output.keptAt.key) : output;
}

/** The outcome of a run that gave none: it never started, was stopped, or Restate has lost it. */
export function stoppedOutcome(wish: Wish | null, recorded?: Recorded): Outcome {
  const failure = recorded?.kind === 'failure' ? recorded.message : '';
  if (wish === 'kill' || (failure === 'killed' && wish !== 'drop')) {
    return outcomeWithout('KILLED', 'killed', 'The run was killed');
  }
  if (wish === 'cancel' || wish === 'drop' || /^cancel/i.test(failure)) {
    return outcomeWithout('CANCELLED', CANCELLED, CANCELLED_REASON);
  }
  const reason = failure ? `Restate ended the run: ${failure}` : 'Restate no longer has the run';
  return outcomeWithout('FAILED', 'lost', reason);
}
