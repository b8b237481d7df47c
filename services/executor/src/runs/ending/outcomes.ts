import { measureJson, parseOwnJson } from '@penstock/json';
import { ERROR_CLASS_KEY } from '@penstock/restate';
import { derivedId } from '@penstock/service-kit';
import { CANCELLED_REASON } from '../../engines/graph/scheduler';
import { CANCELLED } from '../../gate/inline-effects';
import { readSerialized } from '../../shared/records/serialized';
import type { Recorded } from '../../shared/restate/client';
import type { EffectStore } from '../store/effect-store';
import { outcomeWithout, type Outcome, type Run, type RunIdentity } from '../store/run';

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

const LONGEST_REASON = 10_000;

/** What a handler returned. Output that is no JSON, by a serde of the author's own, is text. */
export function returnedOutcome(text: string): Outcome {
  const output = readSerialized(text, text);
  return { ...outcomeWithout('SUCCEEDED', '', ''), output, reasons: [], errorClass: null };
}

/** The outcome of a run that gave none: it threw, never started, was stopped, or has been lost. */
export function stoppedOutcome({ wish, notes }: Run, recorded?: Recorded): Outcome {
  const { message: failure = '', metadata } = recorded?.kind === 'failure' ? recorded : {};
  const thrown = metadata?.[ERROR_CLASS_KEY];
  const fate = notes?.fate;
  if (fate?.isFailure) return outcomeWithout('FAILED', fate.errorClass, fate.reason);
  if (wish === 'kill' || (!thrown && failure === 'killed' && wish !== 'drop')) {
    return outcomeWithout(
      'KILLED',
      fate?.errorClass ?? 'killed',
      fate?.reason ?? 'The run was killed',
    );
  }
  const isCancelled = thrown ? thrown === CANCELLED : /^cancel/i.test(failure);
  if (wish === 'cancel' || wish === 'drop' || isCancelled) {
    const { errorClass = CANCELLED, reason = CANCELLED_REASON } = fate ?? {};
    const outcome = outcomeWithout('CANCELLED', errorClass, reason);
    // Its compensation failed.
    if (thrown && !isCancelled) outcome.reasons.push(failure.slice(0, LONGEST_REASON));
    return outcome;
  }
  if (thrown) return outcomeWithout('FAILED', thrown, failure.slice(0, LONGEST_REASON));
  if (!failure) return outcomeWithout('FAILED', 'lost', 'Restate no longer has the run');
  const reason = `Restate ended the run: ${failure.slice(0, LONGEST_REASON)}`;
  return outcomeWithout('FAILED', 'lost', reason);
}
