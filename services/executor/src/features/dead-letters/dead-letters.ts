import { notFound, RUN_EVENTS, type ReplayPoint } from '@penstock/api';
import type { MemberCall } from '@penstock/service-kit';
import type { Admission } from '../../runs/admission/admission';
import { rerunOf } from '../../runs/admission/reruns';
import type { RunReader } from '../../runs/store/reader';
import { runsCausedBy } from '../../runs/store/rows';
import type { EffectFacts, Run } from '../../runs/store/run';
import type { Ledger } from '../../runs/store/run-store';
import type { Change } from '../../runs/store/transaction';
import { askerOf, isRefusal, type Catalog } from '../../shared/catalog/catalog';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import { refusalOf, type Refusal, type RefusalDependencies } from './refusals';
import { inheritPosition } from './store';

interface Parts extends RefusalDependencies {
  ledger: Ledger;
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
  constructor(private readonly parts: Parts) {}

  /** Starts the pipeline's current version on the same input, or says why it does not. */
  async replay(call: MemberCall, id: string, from: ReplayPoint | undefined): Promise<Replay> {
    const { ledger, reader, catalog } = this.parts;
    try {
      const found = await reader.get(call.caller.organizationId, id);
      if (found.deadLetter !== 'OPEN') {
        return await ledger.write((change) => settled(change, found));
      }
      const pipeline = await catalog.runnable(askerOf(call), found.pipelineId);
      const refusal = await refusalOf(this.parts, found, { pipeline, from, trace: call.trace });
      return (
        refusal ??
        (await ledger.write((change) => this.start(change, call, id, { pipeline, from })))
      );
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { refusal: error.message };
    }
  }

  /** Says whether it was open until now. */
  discard(call: MemberCall, id: string): Promise<boolean> {
    return this.parts.ledger.write(async (change) => {
      const old = await lock(change, id);
      if (old.deadLetter !== 'OPEN') return false;
      change.revise(old, RUN_EVENTS.settled, { deadLetter: 'DISCARDED' });
      change.audit(call, 'dead_letter.discarded', old);
      return true;
    });
  }

  private async start(
    change: Change,
    call: MemberCall,
    id: string,
    { pipeline, from }: { pipeline: CompiledPipeline; from: ReplayPoint | undefined },
  ): Promise<Replay> {
    const old = await lock(change, id);
    if (old.deadLetter !== 'OPEN') return settled(change, old);

    const anew = { pipeline, cause: causeOfReplay(id), trace: call.trace };
    const draft = await rerunOf(change, old, { ...anew, rerunBy: call.caller.actor });
    // Without the old run's effects, it has new keys and finds no results to reuse.
    const reuse = from !== 'start' && { effects: reusing(old.facts.effects, from) };
    const [rerun] = await this.parts.admission.admit(change, [
      { ...draft, ...reuse, unattended: true },
    ]);
    if (!rerun) throw new TypeError('An open dead letter already has a replay');
    await inheritPosition(change.sql, rerun.id, id);
    change.revise(old, RUN_EVENTS.settled, { deadLetter: 'REPLAYED' });
    change.audit(call, 'dead_letter.replayed', old, { rerunId: rerun.id, from: from ?? null });
    return { runId: rerun.id };
  }
}

const causeOfReplay = (id: string) => `replay/${id}`;

/** A plain replay has been found safe, so the only hazards of its lineage are those it records. */
function reusing(old: EffectFacts, from: 'failure' | undefined): EffectFacts {
  return { ...old, recalls: true, keeps: true, ...(!from && { recordsHazards: true }) };
}

/** The answer for a dead letter that someone has already replayed or discarded. */
async function settled({ sql }: Change, { id, organizationId, deadLetter }: Run): Promise<Replay> {
  if (deadLetter === 'DISCARDED') return { refusal: 'It was discarded.' };
  const [earlier] = await runsCausedBy(sql, organizationId, causeOfReplay(id));
  return { runId: earlier?.id, startedEarlier: true };
}

async function lock(change: Change, id: string): Promise<Run> {
  const [run] = await change.lock([id]);
  if (!run) throw notFound('dead letter', id);
  return run;
}
