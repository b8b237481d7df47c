import { notFound, type ReplayPoint } from '@penstock/api';
import type { MemberCall } from '@penstock/service-kit';
import type { Admission } from '../../runs/admission/admission';
import { rerunOf } from '../../runs/admission/reruns';
import { inheritPosition } from '../../runs/store/bulk-updates';
import type { RunReader } from '../../runs/store/reader';
import { runsCausedBy } from '../../runs/store/rows';
import type { EffectSpec, Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import { askerOf, isRefusal, type Catalog } from '../../shared/catalog/catalog';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import { refusalOf, type Refusal, type RefusalDependencies } from './refusals';

interface DeadLettersDependencies extends RefusalDependencies {
  runStore: RunStore;
  reader: RunReader;
  catalog: Catalog;
  admission: Admission;
}

export interface Replay extends Partial<Refusal> {
  runId?: string | undefined;
  startedEarlier?: boolean;
}

/** Settles dead letters, each in a transaction of its own, since its input may be large. */
export class DeadLetters {
  constructor(private readonly deps: DeadLettersDependencies) {}

  /** Starts the pipeline's current version on the same input, or says why it does not. */
  async replay(call: MemberCall, id: string, from: ReplayPoint | undefined): Promise<Replay> {
    const { runStore, reader, catalog } = this.deps;
    try {
      const found = await reader.get(call.caller.organizationId, id);
      if (found.deadLetter !== 'OPEN') {
        return await runStore.write((transaction) => settled(transaction, found));
      }
      const pipeline = await catalog.runnable(askerOf(call), found.pipelineId);
      const refusal = await refusalOf(this.deps, found, { pipeline, from, trace: call.trace });
      return (
        refusal ??
        (await runStore.write((transaction) =>
          this.start(transaction, call, id, { pipeline, from }),
        ))
      );
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { refusal: error.message };
    }
  }

  /** Says whether it was open until now. */
  discard(call: MemberCall, id: string): Promise<boolean> {
    return this.deps.runStore.write(async (transaction) => {
      const old = await lock(transaction, id);
      if (old.deadLetter !== 'OPEN') return false;
      transaction.apply(old, { type: 'deadLetterSettled', as: 'DISCARDED' });
      transaction.audit(call, 'dead_letter.discarded', old);
      return true;
    });
  }

  private async start(
    transaction: RunTransaction,
    call: MemberCall,
    id: string,
    { pipeline, from }: { pipeline: CompiledPipeline; from: ReplayPoint | undefined },
  ): Promise<Replay> {
    const old = await lock(transaction, id);
    if (old.deadLetter !== 'OPEN') return settled(transaction, old);

    const anew = { pipeline, cause: causeOfReplay(id), trace: call.trace };
    const draft = await rerunOf(transaction, old, { ...anew, rerunBy: call.caller.actor });
    // Without the old run's effects, it has new keys and finds no results to reuse.
    const reuse = from !== 'start' && { effects: reusing(old.spec.effects, from) };
    const [rerun] = await this.deps.admission.admit(transaction, [
      { ...draft, ...reuse, unattended: true },
    ]);
    if (!rerun) throw new TypeError('An open dead letter already has a replay');
    await inheritPosition(transaction.sql, rerun.id, id);
    transaction.apply(old, { type: 'deadLetterSettled', as: 'REPLAYED' });
    transaction.audit(call, 'dead_letter.replayed', old, { rerunId: rerun.id, from: from ?? null });
    return { runId: rerun.id };
  }
}

const causeOfReplay = (id: string) => `replay/${id}`;

/** A plain replay has been found safe, so the only hazards of its lineage are those it records. */
function reusing(old: EffectSpec, from: 'failure' | undefined): EffectSpec {
  return { ...old, recalls: true, keeps: true, ...(!from && { recordsHazards: true }) };
}

/** The answer for a dead letter that someone has already replayed or discarded. */
async function settled(
  { sql }: RunTransaction,
  { id, organizationId, deadLetter }: Run,
): Promise<Replay> {
  if (deadLetter === 'DISCARDED') return { refusal: 'It was discarded.' };
  const [earlier] = await runsCausedBy(sql, organizationId, causeOfReplay(id));
  return { runId: earlier?.id, startedEarlier: true };
}

async function lock(transaction: RunTransaction, id: string): Promise<Run> {
  const [run] = await transaction.lock([id]);
  if (!run) throw notFound('dead letter', id);
  return run;
}
